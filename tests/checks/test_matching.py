import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.checks.assertions import Comparison
from runner.checks.comparing import compare
from runner.checks.reading import Reading

OK, FALSE, DOUBT = "ok", "false", "unproven"


def outcomes(reading, phrase, **options):
    """Of the claim that the phrase is there, and of the claim that it is not."""
    reading = reading if isinstance(reading, Reading) else Reading(reading)
    claims = Comparison(contains=phrase), Comparison(lacks=phrase)
    return tuple(compare("it", reading, claim, **options).outcome for claim in claims)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("3,500 items", "3,500"),
        ("id,year\n1,2011\n", "2011"),
        ("[1,2,3]", "2"),
        ("Tea,2,20", "20"),
        ("Total:\n $30.", "Total: $30"),
        ("已经保存了", "保存"),
        ("acme-2.4.0", "2.4.0"),
        ("acme v2.4.0", "2.4.0"),
        ("listening on localhost:8080", "8080"),
        ('key = "sk_live_51Habc"', "sk_live_"),
        ("/orders/12", "/orders"),
        ("web: not ready\ndb: ready", "ready"),
        ("db: not ready", "not ready"),
        ("Hi \u2068Ada\u2069, pass\u00adword", "Hi Ada, password"),
        ("Cafe\u0301", "Café"),
    ],
)
def test_a_whole_value_is_there(text, phrase):
    assert outcomes(text, phrase) == (OK, FALSE)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("13 items", "3 items"),
        ("10 errors", "0 errors"),
        ("Total: $30.50", "$30"),
        ("1.3 items", "3 items"),
        ("Balance: -3", "3"),
        ("Inactive", "Active"),
        ("Owner: Nancy", "NaN"),
        ("3 portfolios", "iOS"),
        ("7,5000", "500"),
        ("all is well", "error"),
    ],
)
def test_another_number_or_word_is_not_there(text, phrase):
    assert outcomes(text, phrase) == (FALSE, OK)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("2.4.0-beta.1", "2.4.0"),
        ("1.0.0+build5", "1.0.0"),
        ("role: non-admin", "admin"),
        ("Balance: -$5.00", "$5.00"),
        ("The signature couldn't be verified", "verified"),
        ("3 pods are not yet ready", "ready"),
        ('"express-session": "1"', "express"),
        ("index.js.map", "index.js"),
        ("at 10:30", "10"),
        ("DEPRECATED: use --out", "deprecated"),
        ("accessToken=1", "token"),
        ("NaNkg", "NaN"),
        ("Hello undefinedundefined", "undefined"),
        ("ｓｅｃｒｅｔ", "secret"),
        ("it’s here", "it's"),
    ],
)
def test_part_of_a_value_or_another_spelling_is_in_doubt(text, phrase):
    assert outcomes(text, phrase) == (DOUBT, DOUBT)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [("4242424242424242", "4242"), ("192.168.1.1", "192.168"), ("7,500", "500"), ("1.203,50 €", "50 €")],
)
def test_digits_inside_a_longer_number_fail_a_presence_and_prove_no_absence(text, phrase):
    assert outcomes(text, phrase) == (FALSE, DOUBT)


def test_doubt_quotes_what_was_found():
    found = compare("the output", Reading("acme 2.4.0-beta.1 (linux)"), Comparison(contains="2.4.0"))
    assert found.detail.endswith('it has "2.4.0-beta.1"')


def test_doubt_quotes_nothing_of_a_private_value():
    found = compare("the cookie", Reading("sid=abc-123", private=True), Comparison(lacks="abc"))
    assert found.outcome == DOUBT and "123" not in found.detail


def test_prose_is_read_as_a_person_reads_it():
    assert outcomes(Reading("IT’S SAVED…", prose=True), "It's saved...") == (OK, FALSE)
    assert outcomes(Reading("Not saved", prose=True), "Saved") == (DOUBT, DOUBT)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [("welcome.title", "Welcome"), ("Step 2 / 4 done", "4 done"), ("{{ welcome }}", "Welcome"), ("Hi ${Ada}", "Ada")],
)
def test_part_of_a_variable_or_of_a_fraction_is_in_doubt_in_prose(text, phrase):
    assert outcomes(Reading(text, prose=True), phrase) == (DOUBT, DOUBT)


def test_a_claim_about_letter_case_is_decided_by_it():
    assert outcomes(Reading("SAVED", prose=True), "Saved", match_case=True) == (FALSE, OK)


def test_what_only_the_wide_reading_has_is_in_doubt():
    assert outcomes(Reading("Loading", wide=("Loading Your orders",)), "Your orders") == (DOUBT, DOUBT)


def test_part_of_a_text_can_show_only_a_presence():
    assert outcomes(Reading("a b", complete=False), "a") == (OK, FALSE)
    assert outcomes(Reading("a b", complete=False), "c") == (DOUBT, DOUBT)
    assert compare("it", Reading("a", complete=False), Comparison(equals="a")).outcome == DOUBT


@pytest.mark.parametrize(
    ("wanted", "outcome"),
    [({"a": {"b": 1}}, OK), ({"a": {"b": True}}, FALSE), ({"c": [1]}, FALSE), ({"d": None}, FALSE), ({}, FALSE)],
)
def test_a_json_object_matches_as_a_subset(wanted, outcome):
    reading = Reading('{"a": {"b": 1, "z": 2}, "c": [1, 2]}')
    assert compare("it", reading, Comparison(json_subset=wanted)).outcome == outcome


TEXTS = st.text("abAB019 .,-_/:$é\n\u200b", max_size=12)
WORDS = st.text("abcxyz_", min_size=1, max_size=8)
SEEDED = settings(derandomize=True, max_examples=300, deadline=None, database=None)


@SEEDED
@given(TEXTS, TEXTS, TEXTS, st.booleans(), st.booleans())
def test_a_claim_and_its_negation_are_never_both_proved(text, wide, phrase, prose, complete):
    assert outcomes(Reading(text, wide=(wide,), prose=prose, complete=complete), phrase) != (OK, OK)


@SEEDED
@given(TEXTS, WORDS, TEXTS, st.sampled_from([str, str.upper, str.title, "\u200d".join]))
def test_a_word_put_anywhere_in_any_case_is_never_proved_absent(before, word, after, respell):
    assert outcomes(before + respell(word) + after, word)[1] != OK


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("Inactive or active", "Active", (DOUBT, DOUBT)),
        ("is active", "Active", (DOUBT, DOUBT)),
        ("version 3.5", "version 3", (FALSE, OK)),
        ("3 items2", "3 items", (DOUBT, DOUBT)),
        ("go 日本語", "go 日本", (OK, FALSE)),
        ("7,500 or 500ms", "500", (DOUBT, DOUBT)),
    ],
)
def test_each_end_of_a_phrase_and_each_occurrence_counts(text, phrase, expected):
    assert outcomes(text, phrase) == expected


@pytest.mark.parametrize(("text", "found"), [("Title\nSAVED\nMore", OK), ("Title\nX SAVED\n", DOUBT)])
def test_in_prose_only_the_start_of_a_line_may_differ_in_case(text, found):
    assert outcomes(Reading(text, prose=True), "Saved")[0] == found


@pytest.mark.parametrize(
    ("text", "wanted", "outcome", "detail"),
    [
        ("a", Comparison(equals="a", matches="^a$"), OK, ""),
        ("a", Comparison(), DOUBT, "nothing is expected of it"),
        ("a", Comparison(lacks="a"), FALSE, 'it contains "a"'),
        (" ", Comparison(contains="a"), FALSE, "; it was empty"),
        ("sk_live", Comparison(lacks="live", contains="sk_live"), DOUBT, 'it has "sk_live"'),
        ("a", Comparison(matches="("), DOUBT, "it could not be compared: `(` is not a regular expression"),
    ],
)
def test_every_part_of_a_comparison_must_hold(text, wanted, outcome, detail):
    found = compare("it", Reading(text), wanted)
    assert found.outcome == outcome and detail in found.detail
