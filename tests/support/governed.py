"""A library with history, for tests of governance."""

import subprocess

from skillc.core.formats.yaml import dump_yaml, parse_yaml
from support.library import Library

SKILLS = {
    "pdf-merge": (
        "Merges several PDF documents into one file.",
        "Open each document, then append its pages.",
    ),
    "sql-tune": (
        "Speeds up slow database queries with indexes.",
        "Read the query plan before adding an index.",
    ),
    "mail-draft": ("Writes polite email replies to customers.", "Greet them, answer briefly, and sign off."),
}
HELD_OUT = [
    {"id": "pdf", "prompt": "please merge these two PDF documents for me", "expectedAtoms": ["pdf-merge"]},
    {"id": "sql", "prompt": "why are my database queries so slow today", "expectedAtoms": ["sql-tune"]},
    {
        "id": "mail",
        "prompt": "write a polite email to an upset customer",
        "expectedAtoms": ["mail-draft"],
        "mustNotRoute": ["sql-tune"],
    },
]
DEV = [
    {"id": "join", "prompt": "merge PDF files", "expectedAtoms": ["pdf-merge"]},
    {"id": "staple", "prompt": "staple scanned booklets", "expectedAtoms": ["pdf-merge"]},
]


class Governed(Library):
    def edit(self, name, **changes):
        description, body = SKILLS.get(name, (None, "Do the work."))
        self.skill(name, **{"description": description, "body": f"{body}\n", **changes})

    def load(self, path):
        return parse_yaml(self.read(path)).data

    def amend_record(self, path, **changes):
        """A hand edit; None removes a field."""
        data = self.load(path) | changes
        self.write(path, dump_yaml({key: value for key, value in data.items() if value is not None}).encode())

    def settings(self, **governance):
        self.write("skillc.yaml", {"governance": governance})

    def dataset(self, name, split, examples, **more):
        self.write(f"evals/datasets/{name}.yaml", {"split": split, "examples": examples, **more})

    def pattern(self, name):
        texts = dict.fromkeys(("summary", "problem", "rootCause", "response"), "Text.")
        self.write(
            f"knowledge/patterns/{name}.yaml", texts | {"evidence": [{"kind": "user-feedback", "ref": "r"}]}
        )

    def stage(self):
        self.run("build")
        self.git("add", "-A")

    def draft(self, record_id="p", *more, target="pdf-merge", authorship="human", **options):
        who = ("--author", "Ada", "--authorship", authorship)
        what = ("--target", target, "--observation", "It fell short.")
        return self.run("proposal", "new", record_id, *what, *who, *more, **options)

    def propose(self, *arguments, **options):
        """Stage what has changed, and draft a proposal for it."""
        self.stage()
        return self.draft(*arguments, **options)

    def decide(self, action, *more, record_id="p", by="Grace", code=0):
        return self.run(
            "proposal", action, record_id, "--by", by, "--reason", "Read it.", "--json", *more, code=code
        )

    def save(self):
        """Commit without building."""
        return self.commit(build=False)

    def amend(self):
        self.git("add", "-A")
        self.git("commit", "-q", "--amend", "--no-edit")

    def check(self, *arguments):
        result = self.run("proposal", "check", "--json", *arguments, code=None)
        assert result.code == (0 if result.json["ok"] else 1), result.text
        return result

    def violations(self, *arguments):
        return [code for code in self.check(*arguments).codes if code.startswith("E_")]

    def widen(self):
        self.edit("pdf-merge", front="allowed-tools: Bash")


def key_pair(folder, name):
    """The private key's path, and the public key."""
    path = folder / name
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", path], check=True)
    return path, path.with_suffix(".pub").read_text().strip()
