"""Generates libraries of any size, shaped like public ones: bodies of about 8 KB, 2.6 files a skill."""

import json
import random
from itertools import accumulate
from pathlib import Path

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Prose:
    """Seeded nonsense, with the word frequencies and the Markdown of real skills."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.words = [
            "".join(self.random.choices(SYLLABLES, k=self.random.randint(1, 4))) for _ in range(20_000)
        ]
        self.weights = list(accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def sentence(self, length: int) -> str:
        return (
            " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length)).capitalize() + "."
        )

    def page(self, size: int) -> str:
        parts = []
        while sum(map(len, parts)) < size:
            parts += [f"## {self.sentence(3)[:-1]}", " ".join(self.sentence(14) for _ in range(4))]
            parts += ["\n".join(f"- **{self.sentence(2)}** {self.sentence(9)}" for _ in range(5))]
            parts += [f"```sh\n{self.sentence(8).lower()}\n{self.sentence(8).lower()}\n```"]
        return "\n\n".join(parts) + "\n"


def generate(folder: Path, skills: int, seed: int = 1) -> None:
    prose = Prose(seed)
    for number in range(skills):
        name = f"{prose.words[100 + number % 15_000]}-{number}"
        (skill := folder / name).mkdir(parents=True)
        links = ""
        if number % 5 < 2:
            (skill / "references").mkdir()
            for part in range(4):
                (skill / "references" / f"part-{part}.md").write_text(prose.page(7000))
                links += f"- [Part {part}](references/part-{part}.md)\n"
        description = f"{prose.sentence(18)} Use when {prose.sentence(20).lower()}"
        head = f"---\nname: {name}\ndescription: {description}\nlicense: MIT\n---\n"
        (skill / "SKILL.md").write_text(f"{head}\n# {name}\n\n{links}\n{prose.page(7500)}")


def add_assets(source: Path) -> None:
    """Give a third of the skills eight scripts and two pictures each."""
    prose = Prose(4)
    for entry in sorted(source.glob("*/SKILL.md"))[::3]:
        for folder in ("scripts", "assets"):
            (entry.parent / folder).mkdir(exist_ok=True)
        for number in range(8):
            text = "".join(f"# {line}\n" for line in prose.page(9000).splitlines())
            (entry.parent / f"scripts/step_{number}.py").write_text(text)
        for number in range(2):
            (entry.parent / f"assets/picture-{number}.png").write_bytes(prose.random.randbytes(57_000))


def share(library: Path, skills: int) -> None:
    """Make this many skills templates that include a partial and link to a shared file."""
    source = library / "skill-src"
    entries = [path for path in sorted(source.glob("*/SKILL.md")) if b"{%" not in path.read_bytes()]
    (source / "_shared").mkdir(exist_ok=True)
    (source / "_shared" / "safety.md").write_text("Ask before {{ skill.name }} changes anything.\n")
    (source / "_shared" / "style.md").write_text(Prose(2).page(3000))
    for entry in entries[:: max(len(entries) // skills, 1)][:skills]:
        text = entry.read_text()
        text = f"{{% raw %}}{text}{{% endraw %}}" if "{{" in text or "{#" in text else text
        entry.with_suffix(".md.j2").write_text(
            f'{text}\n{{% include "safety.md" %}}\nSee [style](../_shared/style.md).\n'
        )
        entry.unlink()


def enrich(library: Path) -> None:
    """Give every skill a contract and a category, every tenth a pack, and a fifth a template."""
    source, prose = library / "skill-src", Prose(3)
    names = [entry.parent.name for entry in sorted(source.glob("*/SKILL.md"))]
    groups = max(len(names) // 30, 2)
    nodes = [{"id": f"area-{n}", "description": prose.sentence(15)} for n in range(min(groups, 12))]
    nodes += [
        {"id": f"group-{n}", "parent": f"area-{n % 12}", "description": prose.sentence(15)}
        for n in range(groups)
    ]
    (source / "taxonomy.yaml").write_text(json.dumps({"nodes": nodes}, indent=1))
    for number, name in enumerate(names):
        (source / name / "skill.contract.yaml").write_text(
            f"version: 1.0.0\nsummary: {prose.sentence(12)}\noutcomes:\n  - {prose.sentence(6)}\n"
            "permissions:\n  filesystem: workspace-write\n  shell: unrestricted\n"
            f"taxonomy:\n  primaryCategory: group-{number % groups}\n"
            f"routing:\n  positiveTriggers:\n    - {prose.sentence(7)}\n    - {prose.sentence(7)}\n"
        )
    (library / "packs").mkdir(exist_ok=True)
    for number in range(0, len(names) - 3, 40):
        members = names[number : number + 4]
        pack = {"description": prose.sentence(12), "atoms": members}
        pack["ordering"] = [{"before": members[0], "after": name} for name in members[1:]]
        (library / "packs" / f"flow-{number}.yaml").write_text(json.dumps(pack, indent=1))
    share(library, max(len(names) // 5, 1))
