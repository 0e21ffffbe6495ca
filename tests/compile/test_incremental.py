"""Incremental equals clean, over seeded random edits and Git operations."""

import random
import shutil
import subprocess
import time
from contextlib import suppress

import pytest

from support.library import Library

READERS = [("lint", "--json"), ("route", "--json", "pdf sheet job"), ("check", "--json", "--rev", "HEAD")]
NAMES = ["alpha", "beta", "gamma", "delta"]
INPUTS = ["skill-src", "packs", "skillc.yaml", ".gitignore", ".gitattributes"]
IGNORES = ["", "*.log\n", "b/\n", "*.log\n!x.log\n"]
ATTRIBUTES = ["", "/*/**/e.json filter=rot13\n"]
SETTINGS = [
    "",
    "name: demo\nversion: 1.0.0\n",
    "targets: [agents]\nprojectEvals: true\n",
    "targets: {claude: {listing: categories}, plugin: {path: out/skills, exclude: ['a*']}}\n",
    "variables: {word: two}\n",
]


def edit(lib, rng):
    name, other = rng.sample(NAMES, 2)
    existing = sorted(
        path for path in (lib / "skill-src").rglob("*") if path.is_file() and path.name != ".gitkeep"
    )
    folders = [path.parent for path in existing if path.name.startswith("SKILL.md")]
    folder = rng.choice(folders).relative_to(lib.root) if folders else None
    text = rng.choice(
        ["Plain.\n", "[s](../_shared/note.md)\n", f"[o](../{other}/SKILL.md)\n", "[r](a.md)\r\n"]
    )
    match rng.randrange(17):
        case 0 | 1 if name not in [path.name for path in folders]:
            lib.skill(rng.choice(["", "tools/"]) + name, body=text)
        case 2 if name not in [path.name for path in folders]:
            body = "{% include 'note.md' ignore missing %}{{ vars.get('word') }} {{ target }}\n"
            lib.write(f"skill-src/{name}/SKILL.md.j2", f"---\nname: {name}\ndescription: A: b\n---\n{body}")
        case 3 if existing:
            path = rng.choice(existing)
            lib.append(path, text if path.suffix in (".md", ".j2") else "# more\n")
        case 4 if existing:
            rng.choice(existing).chmod(rng.choice([0o644, 0o755]))
        case 5 if existing:
            path = rng.choice(existing)
            lib.remove(path.parent if path.name.startswith("SKILL.md") else path)
        case 6 if folder:
            lib.write(
                f"{folder}/{rng.choice(['a.md', 'b/c.md', 'b/y.log', 'evals/e.json', 'x.log'])}",
                text.encode(),
            )
        case 7 if folder:
            (lib / "skill-src/tools").mkdir(exist_ok=True)
            if not (place := lib / "skill-src" / rng.choice(["", "tools"]) / folder.name).exists():
                (lib / folder).rename(place)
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
        case 13:
            places = ["skill-src", "skill-src/tools", *([folder, f"{folder}/b"] if folder else [])]
            lib.write(f"{rng.choice(places)}/.gitignore", rng.choice(IGNORES))
        case 14:
            lib.write(".git/info/exclude", rng.choice(["", "/skill-src/**/y.log\n", "/skill-src/tools/\n"]))
        case 15:
            lib.write(f"skill-src/{rng.choice(['tools', name])}/x.log", "Ignored, perhaps.\n")
        case 16:
            lib.write(".gitattributes", rng.choice(ATTRIBUTES))
        case 12 if folder:
            if (lib / "packs").exists():
                lib.remove("packs")
            else:
                lib.write("packs/flow.yaml", {"atoms": [folder.name]})


def edit_text(lib, rng):
    """The kind of edit after which most of the library is not compiled again."""
    pages = sorted(path for path in (lib / "skill-src").rglob("*.md*") if path.is_file())
    for path in rng.sample(pages, min(len(pages), rng.randint(1, 2))):
        head, fence, body = path.read_bytes().rpartition(b"---\n")
        path.write_bytes(
            head + fence + rng.choice([b"Line\n", b"pdf sheet\n", b"Hidden\xe2\x80\xae\n"]) + body
        )


def operate(lib, rng):
    """One Git operation, on a tree that has just been built."""
    match rng.randrange(10):
        case 0 | 1:
            lib.commit(build=False)
        case 2:
            lib.git("restore", ".")
        case 3:
            lib.git("reset", "-q", "--hard")
        case 4:
            lib.git("clean", "-qfd", *rng.choice([[], ["-x"], ["skill-src"]]))
        case 5:
            lib.git("stash", *rng.choice([[], ["-u"]]))
        case 6:
            lib.git("reset", "-q", "--hard", "HEAD^", check=False)
        case 7:
            lib.commit(build=False)
            lib.git("checkout", "-qB", "side")
            lib.skill(f"side-{rng.randrange(10**6)}")
            lib.commit()
            lib.git("checkout", "-q", "main")
            lib.skill(f"main-{rng.randrange(10**6)}")
            lib.commit()
            lib.git("merge", "side", "--no-commit", check=False)
            lib.commit()


def clean_build(lib, folder):
    """The same sources, index and Git settings, with no output, cache or record of an earlier build."""
    fresh = Library(folder)
    wanted = {*INPUTS, ".git"}
    shutil.copytree(
        lib.root, folder, ignore=lambda top, names: {*names} - wanted if top == str(lib.root) else ()
    )
    return fresh, fresh.run("build", "--json", code=None)


def files(lib):
    return {path: file for path, file in lib.snapshot().items() if file != "empty folder"}


@pytest.mark.parametrize("seed", range(6))
def test_incremental_equals_clean(lib, tmp_path, seed):
    rng, successes, built = random.Random(seed), 0, False
    for direction in ("clean", "smudge"):
        lib.git("config", f"filter.rot13.{direction}", "tr A-Za-z N-ZA-Mn-za-m")
    lib.skill("alpha")
    lib.write("skillc.yaml", "")
    lib.write("skill-src/.gitkeep", "")
    lib.commit()
    for step in range(30):
        if built:
            operate(lib, rng)
        elif step:
            lib.git("reset", "-q", "--hard")
            lib.git("clean", "-qfd", *INPUTS)
        for _ in range(rng.randint(0, 3)):
            edit(lib, rng)
        fresh, clean = clean_build(lib, tmp_path / f"clean-{step}")
        before, incremental = files(lib), lib.run("build", "--json", code=None)
        # What Git ignores of the outputs depends on the rules that earlier builds copied there.
        said = [
            [d for d in one.json["diagnostics"] if d["code"] != "W_IGNORED_OUTPUT"]
            for one in (incremental, clean)
        ]
        assert (incremental.code, said[0]) == (clean.code, said[1]), f"at step {step}"
        built = clean.code == 0
        assert files(lib) == (files(fresh) if built else before), f"at step {step}"
        successes += built
        if built and step % 3 == 0:
            for command in READERS:
                lib.run(*command, code=None)
            edit_text(lib, rng)
            fresh, clean = clean_build(lib, tmp_path / f"edited-{step}")
            assert lib.run("build", code=None).code == clean.code == 0
            assert files(lib) == files(fresh), f"at step {step}"
            for command in READERS:
                assert lib.run(*command, code=None).out == fresh.run(*command, code=None).out, (step, command)
    assert successes > 10


@pytest.mark.parametrize("seed", range(2))
def test_a_long_lived_watch_equals_clean(lib, tmp_path, seed):
    rng, compared = random.Random(seed), 0
    lib.skill("alpha")
    lib.write("skillc.yaml", "")
    lib.write("skill-src/.gitkeep", "")
    lib.commit()
    with subprocess.Popen(["skillc", "watch", "--json"], cwd=lib.root, stdout=subprocess.DEVNULL) as watch:
        try:
            for step in range(30):
                if step % 5 == 4:
                    lib.commit(build=False) if step % 2 else lib.git("restore", ".")
                rng.choice([edit, edit_text])(lib, rng)
                lib.remove(".gitattributes") if (lib / ".gitattributes").exists() else None
                fresh, clean = clean_build(lib, tmp_path / f"clean-{step}")
                if clean.code:
                    lib.git("restore", "skill-src", "skillc.yaml")
                    lib.git("clean", "-qfd", *INPUTS)
                    fresh, _ = clean_build(lib, tmp_path / f"restored-{step}")
                deadline = time.monotonic() + 30
                while time.monotonic() < deadline:
                    with suppress(FileNotFoundError):  # it is writing
                        if files(lib) == files(fresh):
                            break
                    time.sleep(0.02)
                assert files(lib) == files(fresh), f"at step {step}"
                compared += not clean.code
        finally:
            watch.terminate()
    assert compared > 15
