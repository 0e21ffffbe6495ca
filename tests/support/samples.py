"""Small libraries that several tests start from."""


def full_library(lib):
    """Two skills, with a contract, a category, a pack, a pattern and plugin manifests."""
    lib.write("skillc.yaml", "name: demo\n")
    lib.write(
        "skill-src/taxonomy.yaml", {"nodes": [{"id": "tools", "label": {"en": "Tools", "zh-CN": "工具"}}]}
    )
    contract = {
        "summary": {"en": "The first", "zh-CN": "第一个"},
        "taxonomy": {"primaryCategory": "tools"},
        "routing": {"confusableWith": ["beta"]},
    }
    lib.skill("alpha", body="Then use [beta](../tools/beta/SKILL.md).\n", contract=contract)
    lib.skill("tools/beta")
    lib.write(
        "packs/flow.yaml", {"atoms": ["alpha", "beta"], "ordering": [{"before": "beta", "after": "alpha"}]}
    )
    lesson = dict.fromkeys(("summary", "problem", "rootCause", "response"), "A hard-won lesson.")
    lib.write("knowledge/patterns/lesson.yaml", lesson | {"scope": {"skills": ["alpha"]}})


# Made up, and in two parts so that no scanner takes this file for a leak.
FAKE_TOKEN = "ghp" + "_k3Jq9ZrT7vLm2XcB8nWd5HsYp4GfAe6Uo1Ri"
