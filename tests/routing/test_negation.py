import pytest

from skillc.explore.routing.negation import split_request


@pytest.mark.parametrize(
    "clause",
    [
        "this is not a vulnerability audit",
        "This isn't a vulnerability audit",
        "it’s not about any vulnerability",
        "this request is definitely not for a vulnerability scan",
        "that's not meant to be a vulnerability audit",
        "I'm not after a vulnerability audit",
        "it has nothing to do with a vulnerability",
        "no vulnerability audit needed",
        "a vulnerability audit is not what I want",
        "这不是 vulnerability 审计",
    ],
)
def test_saying_what_a_request_is_not_rules_that_out(clause):
    for request in (f"Review the naming; {clause}.", f"{clause}, review the naming"):
        wanted, refused = split_request(request)
        assert "review the naming" in wanted and "vulnerability" not in wanted
        assert "vulnerability" in refused[0]


@pytest.mark.parametrize(
    "report",
    [
        "this is not a valid PDF",
        "git says this is not a repository",
        "it is not deploying",
        "find code that is not needed",
        "the password is not required but the form asks for it",
    ],
)
def test_a_report_of_a_fault_is_what_the_request_is_about(report):
    assert split_request(report)[1] == []
