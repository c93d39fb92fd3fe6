"""What the author of an unproven item is told to do."""

import pytest

from runner.checks.results import Result
from tests.rules.sample import read


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [
        ('"Sold out" is not shown', 'On `/<route>`, "Sold out" is not shown'),
        ('The "Pay" button is disabled', 'On `/<route>`, the "Pay" button is disabled'),
        ("Open `/a`; the Billing Details tab is there", 'Open `/a`; the "Billing Details" tab is there'),
        ('Open `/cart` and click "Add"', 'Open `/cart` and click "Add" → "<text>" appears'),
        ("All 12 parser tests pass.", "All 12 parser tests pass (`<command>`)"),
        ("Run `cat notes.txt`", 'Run `cat notes.txt` → it prints "<text>"'),
    ],
)
def test_a_suggestion_adds_what_is_missing(text, suggestion, project):
    assert read(text, project).suggestion == suggestion


@pytest.mark.parametrize(
    "text",
    [
        'On `/a`, the "Save" button is disabled while the request is pending',
        'On `/cart`, click "Delete", accept the prompt that comes up → "Milk" disappears',
        'The `/cart` page hides the "Delete" button from viewers',
        "The cart survives a reload",
        "`make test` passes and the cache is warm afterwards",
        "CI caches the toolchain",
        "Added tests for the retry helper",
    ],
)
def test_without_a_faithful_wording_the_message_names_the_key(text, project):
    reading = read(text, project)
    reason = reading.advise(Result(text=text).skipped(reading.skip)).reason
    assert reading.suggestion == ""
    assert reason == f"{reading.skip}. Set `model-api-key` to have a model check it."


@pytest.mark.parametrize("text", ["`make test` passes", "`cargo publish` succeeds", "Manually check the colours"])
def test_no_advice_where_a_model_would_not_be_asked(text, project):
    assert read(text, project).advice == ""
