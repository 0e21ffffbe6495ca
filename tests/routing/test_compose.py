import pytest


@pytest.fixture
def packed(shop):
    shop.write(
        "packs/ship.yaml",
        {
            "description": "Takes a version from a failing build to the door.",
            "atoms": ["release-readiness", "changelog", "debugger"],
            "ordering": [
                {"before": name, "after": "release-readiness"} for name in ("debugger", "changelog")
            ],
            "acceptanceTests": ["dev"],
        },
    )
    return shop


def test_a_pack_comes_with_its_members_stages_and_permissions(packed):
    request = "write the changelog, check that the version is ready to release, and fill in the PDF form"
    (found,) = packed.run("compose", request, "--json").json["results"]
    assert (found["pack"], found["matched"]) == ("ship", ["changelog", "release-readiness"])
    assert (found["missing"], found["outside"]) == (["debugger"], ["pdf-forms"])
    assert found["stages"] == [["changelog", "debugger"], ["release-readiness"]]
    assert found["authority"]["permissions"] == {
        "network": "read",
        "filesystem": "read",
        "shell": "unrestricted",
    }
    assert (found["undeclared"], found["acceptanceTests"]) == (["changelog"], ["dev"])
    assert "stage 2: release-readiness" in packed.run("compose", request).out


@pytest.mark.parametrize(
    "request_text",
    [
        "explain this stack trace",
        "fill in the PDF form and 把文档翻译成英文",
        "find the crash and write the changelog, but don't use release-readiness",
    ],
)
def test_no_pack_is_made_up_or_forced(packed, request_text):
    found = packed.run("compose", request_text, "--json").json
    assert found["abstain"] and found["results"] == [] and found["skills"]


def test_knowledge_finds_active_patterns(shop):
    def pattern(record_id, text, **more):
        fields = dict.fromkeys(("summary", "problem", "rootCause", "response"), text)
        shop.write(f"knowledge/patterns/{record_id}.yaml", fields | more)

    def ids(*arguments):
        return [one["id"] for one in shop.run("knowledge", *arguments, "--json").json["patterns"]]

    pattern("old", "Timeouts hide crashes.", status="superseded")
    pattern("new", "Timeouts need a retry.", supersedes=["old"], scope={"skills": ["debugger"]})
    pattern("fonts", "Forms lose their fonts.")
    assert ids("list") == ["fonts", "new"]
    assert ids("list", "--skill", "debugger") == ids("search", "timeout") == ["new"]
    assert sorted(ids("search", "timeout", "--all")) == ["new", "old"]
    assert shop.run("knowledge", "show", "old", "--json").json["supersededBy"] == ["new"]
    assert "did you mean" in shop.run("knowledge", "show", "font", code=2).err
