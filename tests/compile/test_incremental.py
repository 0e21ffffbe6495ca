"""Incremental equals clean, over seeded random edits."""

import random
import shutil

import pytest

from support.library import Library

NAMES = ["alpha", "beta", "gamma", "delta"]
INPUTS = ["skill-src", "packs", "skillc.yaml", ".gitignore"]
SETTINGS = [
    "",
    "name: demo\nversion: 1.0.0\n",
    "targets: [agents]\nprojectEvals: true\n",
    "targets: {claude: {listing: categories}, plugin: {path: out/skills, exclude: ['a*']}}\n",
    "variables: {word: two}\n",
]


def edit(lib, rng):
    name, other = rng.sample(NAMES, 2)
    existing = sorted(path for path in (lib / "skill-src").rglob("*") if path.is_file())
    folders = [path.parent for path in existing if path.name.startswith("SKILL.md")]
    folder = rng.choice(folders).relative_to(lib.root) if folders else None
    text = rng.choice(
        ["Plain.\n", "[s](../_shared/note.md)\n", f"[o](../{other}/SKILL.md)\n", "[r](a.md)\r\n"]
    )
    match rng.randrange(13):
        case 0 | 1 if name not in [path.name for path in folders]:
            lib.skill(rng.choice(["", "tools/"]) + name, body=text)
        case 2 if name not in [path.name for path in folders]:
            body = "{% include 'note.md' ignore missing %}{{ vars.get('word') }} {{ target }}\n"
            lib.write(f"skill-src/{name}/SKILL.md.j2", f"---\nname: {name}\ndescription: A: b\n---\n{body}")
        case 3 if existing:
            path = rng.choice(existing)
            lib.append(path, "# more\n" if path.suffix == ".yaml" else text)
        case 4 if existing:
            rng.choice(existing).chmod(rng.choice([0o644, 0o755]))
        case 5 if existing:
            path = rng.choice(existing)
            lib.remove(path.parent if path.name.startswith("SKILL.md") else path)
        case 6 if folder:
            lib.write(f"{folder}/{rng.choice(['a.md', 'b/c.md', 'evals/e.json', 'x.log'])}", text.encode())
        case 7 if folder:
            (lib / "skill-src/tools").mkdir(exist_ok=True)
            (lib / folder).rename(lib / "skill-src" / rng.choice(["", "tools"]) / folder.name)
        case 8:
            lib.write("skill-src/_shared/note.md", f"Note {rng.random()}\n")
        case 9:
            lib.write("skillc.yaml", rng.choice(SETTINGS))
        case 10:
            lib.write(
                "skill-src/taxonomy.yaml",
                {"nodes": [{"id": "tools", "label": {rng.choice(["en", "zh-CN"]): "T"}}]},
            )
        case 11:
            lib.write(".gitignore", rng.choice(["", "/skill-src/**/*.log\n"]))
        case 12 if folder:
            if (lib / "packs").exists():
                lib.remove("packs")
            else:
                lib.write("packs/flow.yaml", {"atoms": [folder.name]})


@pytest.mark.parametrize("seed", range(4))
def test_incremental_equals_clean(tmp_path, seed):
    rng, lib, successes = random.Random(seed), Library.create(tmp_path / "library", git=False), 0
    lib.skill("alpha")
    for step in range(40):
        for _ in range(rng.randint(1, 3)):
            edit(lib, rng)
        fresh = Library(tmp_path / f"clean-{step}")
        shutil.copytree(
            lib.root,
            fresh.root,
            ignore=lambda top, names: {*names} - {*INPUTS} if top == str(lib.root) else (),
        )
        before = lib.snapshot()
        incremental, clean = lib.run("build", "--json", code=None), fresh.run("build", "--json", code=None)
        assert (incremental.code, incremental.json["diagnostics"]) == (clean.code, clean.json["diagnostics"])
        assert lib.snapshot() == (fresh.snapshot() if clean.code == 0 else before), f"at step {step}"
        successes += clean.code == 0
    assert successes > 10
