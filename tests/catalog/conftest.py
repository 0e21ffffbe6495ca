import pytest
from identify.vendor.licenses import LICENSES

from support.library import Library


@pytest.fixture
def texts():
    """Licence texts by SPDX id, filled in as a project would."""
    return {
        name: text.replace("[year]", "2026").replace("[fullname]", "Acme, Inc.") for name, text in LICENSES
    }


@pytest.fixture
def upstream(tmp_path, lib, texts):
    """An MIT repository with two skills, which `lib` lists as the source `acme`."""
    repository = Library.create(tmp_path / "upstream")
    repository.write("LICENSE", texts["MIT"])
    repository.skill("pdf", "Extracts tables from PDF files.", front="metadata:\n  author: Acme")
    repository.write("skill-src/pdf/run.sh", "touch ran\n", executable=True)
    repository.skill("mail", "Drafts replies to email.", "The confidential method.\n", "license: Proprietary")
    repository.commit(build=False)
    lib.write("knowledge/catalog/sources.yaml", "sources:\n  - {id: acme, repository: ../upstream}\n")
    return repository


@pytest.fixture
def entries(lib):
    """The entries that match some words, by name."""
    return lambda text: {e["name"]: e for e in lib.run("catalog", "search", text, "--json").json["results"]}
