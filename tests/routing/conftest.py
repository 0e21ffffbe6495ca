import pytest


@pytest.fixture
def shop(lib):
    """A small library whose skills a router can tell apart."""
    lib.write(
        "skill-src/taxonomy.yaml",
        {
            "nodes": [
                {"id": "code", "description": "Building and shipping software."},
                {"id": "office", "description": "Documents and languages."},
            ]
        },
    )
    lib.skill(
        "code/debugger",
        "Finds the cause of a bug, crash or stack trace, even one that is hard to reproduce.",
        contract={"permissions": {"shell": "allowlisted", "filesystem": "read"}},
    )
    lib.skill(
        "code/release-readiness",
        "Checks whether a version is ready to release, and lists the blockers.",
        contract={"permissions": {"shell": "unrestricted", "network": "read"}},
    )
    lib.skill("code/changelog", "Writes the changelog from the commits since the last tag.")
    lib.skill("office/pdf-forms", "Fills in PDF forms. Not for scanned images.")
    lib.skill("office/translator", "把文档翻译成英文或中文，保留原有格式。")
    lib.skill("office/spreadsheet", "分析表格数据，生成图表和透视表。")
    return lib
