import json

import pytest


def route(lib, request, *options):
    return lib.run("route", request, "--json", *options).json


@pytest.mark.parametrize(
    ("request_text", "skill"),
    [
        ("fill in this PDF form", "pdf-forms"),
        ("don't use release-readiness, explain this trace", "debugger"),
        ("explain this trace; this is not a release readiness check", "debugger"),
        ("a bug that does not reproduce", "debugger"),
        ("no need for a changelog, is the version ready?", "release-readiness"),
        ("请把这份文档翻译成英文", "translator"),
        ("不要翻译，帮我分析这个表格的数据", "spreadsheet"),
        ("ＦＩＬＬ　ＩＮ　ＰＤＦ　ＦＯＲＭＳ", "pdf-forms"),
    ],
)
def test_a_request_reaches_its_skill(shop, request_text, skill):
    found = route(shop, request_text)
    assert (found["abstain"], found["results"][0]["name"]) == (False, skill)


def test_it_says_why(shop):
    found = route(shop, "is the release ready, or does the changelog block it?")
    assert found["categories"][0]["name"] == "code"
    fields = {match["term"]: match["fields"] for match in found["results"][0]["matches"]}
    assert fields["release"] == ["name", "description"]
    assert found["rival"]["name"] == "changelog"
    assert (
        "rival: changelog" in shop.run("route", "is the release ready, or does the changelog block it?").out
    )


def test_an_abstention_still_has_results(shop):
    found = route(shop, "book a table for dinner")
    assert found["abstain"] and len(found["results"]) == 5
    assert "No skill fits" in shop.run("route", "book a table for dinner").out


def test_what_a_skill_is_not_for_counts_against_it(shop):
    results = route(shop, "read scanned images in a PDF")["results"]
    (penalties,) = (one["penalties"] for one in results if one["name"] == "pdf-forms")
    assert [one["kind"] for one in penalties] == ["excluded"]


def test_stuffing_does_not_win(shop):
    shop.skill("greedy", "pdf form fill " * 30)
    shop.skill("lister", "pdf forms fill bug crash trace release version changelog commits tag blockers")
    assert route(shop, "fill in a pdf form")["selected"] == "pdf-forms"
    assert route(shop, "crash with a stack trace")["selected"] == "debugger"


def test_bodies_and_triggers_are_read_and_an_edit_is_seen(shop):
    assert route(shop, "kubernetes")["results"][0]["score"] == 0
    shop.append("skill-src/code/debugger/SKILL.md", "It knows Kubernetes pods.\n")
    assert route(shop, "kubernetes")["results"][0]["name"] == "debugger"
    shop.write(
        "skill-src/code/changelog/skill.contract.yaml", {"routing": {"positiveTriggers": ["whatsnew"]}}
    )
    assert route(shop, "whatsnew")["selected"] == "changelog"


def test_patterns_and_evaluation_prompts_are_never_indexed(shop):
    lesson = dict.fromkeys(("summary", "problem", "rootCause", "response"), "Zebra giraffe.")
    shop.write("knowledge/patterns/zebra.yaml", lesson | {"scope": {"skills": ["debugger"]}})
    shop.write("evals/datasets/dev.yaml", {"examples": [{"prompt": "zebra", "expectedAtoms": ["debugger"]}]})
    shop.write("skill-src/code/debugger/eval_queries.json", [{"query": "zebra", "should_trigger": True}])
    assert {one["score"] for one in route(shop, "zebra giraffe")["results"]} == {0}


def test_a_batch_gets_a_line_for_each_query(shop):
    lines = '\ufeff{"id": 7, "query": "fill a pdf form"}\r\n\r\n{"query": ""}\r\n'
    answers = [json.loads(line) for line in shop.run("route", "--batch", "-", stdin=lines).out.splitlines()]
    assert [(one.get("id"), one["selected"]) for one in answers] == [(7, "pdf-forms"), (None, None)]
    refused = shop.run("route", "--batch", "-", stdin='{"query": "a"}\n{"prompt": "b"}\n', code=2)
    assert "line 2" in refused.err and not refused.out


def test_a_build_pays_nothing_for_the_router(shop):
    shop.run("build")
    assert not list((shop / ".skillc/cache").glob("router*"))


def test_an_empty_library_abstains(lib):
    assert route(lib, "anything")["abstain"]
    assert lib.run("compose", "anything", "--json").json["abstain"]


def test_a_model_folder_without_a_model_is_named(shop, tmp_path):
    assert "tokenizer.json" in shop.run("route", "pdf", "--model", tmp_path, code=2).err


def test_lint_warns_about_skills_that_cannot_be_told_apart(shop):
    shop.skill("code/notes", "Writes the changelog from the commits since the last tag.")
    found = [one for one in shop.run("lint", "--json").json["diagnostics"] if one["code"] == "W_LOOKALIKE"]
    assert len(found) == 1 and "changelog" in found[0]["message"]
