import subprocess
import sys

import pytest

from skillc import api


def test_the_api_loads_plans_builds_checks_and_routes(lib):
    lib.skill("rotate-keys", "Rotates expired signing keys.")
    lib.skill("plan-menu", "Plans a weekly dinner menu.")
    assert list(api.load(lib.root).skills) == ["plan-menu", "rotate-keys"]
    assert "skills/plan-menu/SKILL.md" in api.plan(lib / "skill-src").files
    assert api.check(lib.root).changes
    assert not api.build(lib.root).failed()
    assert api.check(lib.root).changes == []
    assert api.route("rotate the signing keys", lib.root).selected == "rotate-keys"
    lib.commit()
    lib.write("skill-src/plan-menu/SKILL.md", "broken")
    assert len(api.load(lib.root, rev="HEAD").skills) == 2
    with pytest.raises(api.Refusal) as refusal:
        api.load(lib.root)
    assert refusal.value.diagnostics[0].code == "E_NO_FRONTMATTER"


def test_the_api_neither_forks_nor_changes_the_umask(lib):
    for number in range(250):
        lib.skill(f"skill-{number}")
    script = "import os, skillc.api; os.umask(0o077); os.fork = os.umask = None; skillc.api.build()"
    subprocess.run([sys.executable, "-c", script], cwd=lib.root, check=True)
    assert [(lib / path).stat().st_mode & 0o777 for path in ("skills/skill-1", "build/index.md")] == [
        0o755,
        0o644,
    ]
