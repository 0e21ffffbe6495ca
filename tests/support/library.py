"""A library on disk, for a test to write, build and commit."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from textwrap import dedent

from support.cli import skillc


class Library:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, git=True):
        library = cls(root)
        (library.root / "skill-src").mkdir(parents=True)
        if git:
            library.git("init", "-q", "--template=")
        return library

    def __truediv__(self, path):
        return self.root / path

    def write(self, path, content, executable=False):
        """Text is dedented; a dict or list is written as JSON, which is also YAML."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict | list):
            content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        file.write_bytes(dedent(content).encode() if isinstance(content, str) else content)
        if executable:
            file.chmod(0o755)
        return file

    def append(self, path, text):
        with open(self.root / path, "ab") as stream:
            stream.write(text.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def json(self, path):
        return json.loads(self.read(path))

    def remove(self, path):
        file = self.root / path
        shutil.rmtree(file) if file.is_dir() and not file.is_symlink() else file.unlink()

    def skill(self, place, description=None, body="Do the work.\n", front="", contract=None):
        """`place` is its folder under skill-src/; `front` is more frontmatter lines."""
        name = place.rpartition("/")[2]
        description = json.dumps(description or f"Does the {name} job.", ensure_ascii=False)
        head = f"---\nname: {name}\ndescription: {description}\n{front}{chr(10) if front else ''}---\n"
        self.write(f"skill-src/{place}/SKILL.md", (head + dedent(body)).encode())
        if contract is not None:
            self.write(f"skill-src/{place}/skill.contract.yaml", contract)

    def run(self, *arguments, **options):
        return skillc(*arguments, **{"cwd": self.root, **options})

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *map(str, arguments)], cwd=self.root, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Change", build=True):
        """Build, commit everything, and return the commit's id."""
        if build:
            self.run("build")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def clone(self, root, *options):
        self.git("clone", "-q", *options, self.root, root)
        return Library(root)

    def snapshot(self, folder=""):
        """Every file, symlink and empty folder, outside .git and .skillc."""
        found = {}
        for current, folders, files in os.walk(self.root / folder):
            if not folders and not files:
                found[os.path.relpath(current, self.root)] = "empty folder"
            folders[:] = [name for name in folders if name not in (".git", ".skillc")]
            for path in (Path(current, name) for name in (*folders, *files)):
                key = path.relative_to(self.root).as_posix()
                if path.is_symlink():
                    found[key] = os.readlink(path)
                elif path.is_file():
                    found[key] = (path.read_bytes(), bool(path.stat().st_mode & 0o100))
        return found

    def backups(self):
        return [path.read_bytes() for path in (self.root / ".skillc/backups").rglob("*") if path.is_file()]
