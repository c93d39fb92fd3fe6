"""What holds for every wording."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.checks.actions import Open
from runner.checks.assertion import Assertion
from runner.checks.assertions import ExpectText
from runner.plan.item import Item
from runner.rules import parser
from runner.rules.patterns import Vocabulary, single
from runner.rules.phrasings import PHRASINGS
from runner.rules.reading import read_plan
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import tidy, tokenise
from tests.rules.sample import read, steps

EXAMPLES = [row.example for row in PHRASINGS]
CLAIMS = st.builds(
    "{} {} {}".format,
    st.sampled_from(["the export", "exports", "the cache", "dark mode", "it", "`parse_date`", "every row"]),
    st.sampled_from(["handles", "ignores", "no longer drops", "is sorted by", "survives", "matches"]),
    st.sampled_from(["leap years", "a restart", "the old format", "`None`", '"drafts"', "3 retries"]),
)
JOINTS = ["{0} and {1}", "{0}, {1}", "{0}; {1}", "{0}. {1}", "{0} — {1}", "{0} ({1})", "{1}, and {0}", "{1}: {0}"]


@pytest.mark.parametrize("row", PHRASINGS, ids=lambda row: row.example)
def test_an_example_is_complete_and_uses_its_row(row, project):
    assert read(row.example, project).complete
    assert VOCABULARY.occurs(row.pattern, tokenise(row.example))


@settings(derandomize=True, max_examples=250, deadline=None)
@given(st.sampled_from(EXAMPLES), CLAIMS, st.sampled_from(JOINTS))
def test_an_unknown_claim_never_leaves_an_item_complete(project, example, claim, joint):
    assert not read(joint.format(example, claim), project).complete


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(EXAMPLES), CLAIMS)
def test_nor_does_one_in_a_sub_bullet(project, example, claim):
    assert not read_plan([Item(example, details=(claim,))], project)[0].complete


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(sorted({word for text in EXAMPLES for word in text.split()})) | st.text(max_size=4)))
def test_any_text_is_read_and_every_claim_has_an_assertion(project, words):
    (reading,) = read_plan([Item(" ".join(words))], project)
    assert reading.complete or reading.skip
    if reading.check:
        proved = {step.claim for step in reading.check.steps if isinstance(step, Assertion)}
        assert proved == set(range(len(reading.check.claims)))


@pytest.mark.parametrize("piece", ["`make lint`, ", "all the ", '"a", ', "`", "( ", "a-", "**", "[x](", "verify "])
def test_work_grows_no_faster_than_the_item(piece, project, monkeypatch):
    attempts, matches = [], VOCABULARY.matches
    monkeypatch.setattr(VOCABULARY, "matches", lambda *given: attempts.append(1) or matches(*given))

    def work(times):
        attempts.clear()
        read_plan([Item(piece * times)], project)
        return len(attempts)

    assert work(80) <= 5 * work(20)


def test_an_overlong_item_is_not_read(project):
    assert read("`make lint`, " * parser.MAX_TOKENS, project).check is None


@pytest.mark.parametrize(
    "typed",
    [
        "\\`make test\\` — 2 passed",
        "\ufeff`make test`\u00a0–  2   PASSED ✅",
        "**`make test`** -> **2 passed**",
        "<code>make test</code>：2 passed。",
        "`$ make test` (2/2)",
    ],
)
def test_typography_changes_nothing(typed, project):
    assert steps(read(typed, project)) == steps(read("`make test` — 2 passed", project)) != []


@pytest.mark.parametrize("quoted", ["“Café 東京”", "'Café 東京'", "«Café 東京»", "**Café 東京**", "`Café 東京`"])
def test_any_quotes_will_do(quoted, project):
    assert steps(read(f"`/` shows {quoted}", project)) == [Open(), ExpectText(text="Café 東京")]


def test_the_notation():
    vocabulary = Vocabulary({"n": single(lambda token: token.kind == "number" or None), "ok": "pass | is green"})
    tokens = tokenise(tidy("All 3 (new) tests, is green"))
    (found,) = vocabulary.matches("[all] <n> '(' new ')' (tests | ,)* <result=ok>", tokens)
    assert found == (len(tokens), {"n": True, "result": "is green"})
    assert not vocabulary.matches("all <ok>", tokens)
    with pytest.raises(ValueError, match="unbalanced"):
        vocabulary.matches("all ) tests", tokens)
