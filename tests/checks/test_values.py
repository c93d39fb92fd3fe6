import asyncio

import pytest
from pydantic import ValidationError

from runner.checks.check import Check
from runner.checks.conditions import is_request
from runner.checks.reading import Reading
from runner.checks.values import Expect

ORDERS = '{"orders": [{"id": 7, "total": "$1,200.10"}, {"id": 9, "total": "$0.20"}], "next": null}'
CSV = 'name;city\r\nAda;"Oslo; Norway"\r\nBo;Rome\r\n'


def expecting(matcher, expected, part=None, **fields):
    value = {"of": "kept", "name": "it"} | (part or {})
    return Expect.model_validate({"value": value, "matcher": matcher, "expected": expected} | fields)


def judge(value, *arguments, **fields):
    reading = value if isinstance(value, Reading) else Reading(value)
    return asyncio.run(expecting(*arguments, **fields).judge({"it": reading}))


@pytest.mark.parametrize(
    ("value", "matcher", "true", "false"),
    [
        (" 3  unread\n", "equals", "3 unread", "3 Unread"),
        ("$1,200.50", "equals", 1200.5, 1200),
        (True, "equals", True, 1),
        (["a", 2], "equals", ["a", 2.0], ["a"]),
        ("light", "differs", "dark", "light"),
        (["Oslo, Norway", 7], "contains", "Oslo", "Rome"),
        ("id: 42", "matches", r"^id: \d+$", "^42"),
        (ORDERS, "includes", {"next": None}, {"next": 2}),
        ("-$5.00", "less", 0, -5),
        ("1.200,50 €", "greater", "1,200", 1201),
        (["$9", "$10", "$1,000"], "sorted", "ascending", "descending"),
        (["Mar 2, 2030", "Feb 10, 2030"], "sorted", "descending", "ascending"),
        (["Émile", "item 2", "Item 10"], "sorted", "ascending", "descending"),
        (["1.9.0", "1.10.0"], "sorted", "ascending", "descending"),
    ],
)
def test_a_matcher_and_its_negation_tell_true_from_false(value, matcher, true, false):
    assert [judge(value, matcher, expected).outcome for expected in (true, false)] == ["ok", "false"]
    assert [judge(value, matcher, expected, negated=True).outcome for expected in (true, false)] == ["false", "ok"]


def test_near_allows_its_tolerance_and_no_more():
    assert [judge(value, "near", 0.3, tolerance=0.1).outcome for value in (0.4, 0.41)] == ["ok", "false"]


def test_an_offset_is_added_to_what_is_expected():
    assert [judge(value, "equals", "3 items", offset=1).outcome for value in (4, 3)] == ["ok", "false"]


@pytest.mark.parametrize(
    ("value", "matcher", "expected"),
    [
        ("3 of 5", "less", 4),
        ("none", "greater", 0),
        (["a", "a"], "sorted", "ascending"),
        (["2 MB", "900 KB"], "sorted", "ascending"),
        ("text", "contains", " "),
        ("text", "matches", "("),
    ],
)
@pytest.mark.parametrize("negated", [False, True])
def test_what_cannot_be_compared_proves_nothing_either_way(value, matcher, expected, negated):
    assert judge(value, matcher, expected, negated=negated).outcome == "unproven"


@pytest.mark.parametrize(
    ("value", "part", "expected"),
    [
        (ORDERS, {"path": "$.orders[1].id"}, 9),
        (ORDERS, {"path": "$.orders[?@.id > 7].id"}, [9]),
        (ORDERS, {"path": "$.orders", "take": "length"}, 2),
        (ORDERS, {"path": "$.orders[*].total", "take": "sum"}, 1200.3),
        (CSV, {"csv": True, "path": "$[*].city"}, ["Oslo; Norway", "Rome"]),
        ("Order #A-17 placed", {"pattern": r"#(\S+)"}, "A-17"),
        ("Cart (12 items)", {"take": "number"}, 12),
        (["x", "y"], {"take": "last"}, "y"),
    ],
)
def test_a_part_of_a_value_is_compared(value, part, expected):
    assert judge(value, "equals", expected, part).outcome == "ok"
    assert judge(value, "differs", expected, part).outcome == "false"


@pytest.mark.parametrize(
    ("value", "part"),
    [
        (ORDERS, {"path": "$.order"}),
        ('{"mean": NaN}', {"path": "$.mean"}),
        ("<html>", {"path": "$[*]"}),
        ("no id", {"pattern": r"#\d+"}),
        (Reading("[1, 2", complete=False), {"take": "length"}),
    ],
)
def test_a_part_that_is_not_there_proves_no_absence(value, part):
    assert judge(value, "contains", "secret", part, negated=True).outcome != "ok"


def test_each_entry_must_match_and_the_reason_names_the_one_that_does_not():
    assert judge([1, 2], "less", 3, each=True).outcome == "ok"
    assert judge([1, 5], "less", 3, each=True).detail == "entry 2 of {{it}} is 5; expected that it is less than 3"


def test_the_reason_says_where_two_long_lists_part():
    numbers = list(range(200))
    assert judge(numbers, "equals", [*numbers[:150], -1]).detail.endswith("Entry 151 is 150, not -1")
    assert judge(numbers, "equals", numbers[:150]).detail.endswith("It has 200 entries, not 150")


def test_each_of_nothing_proves_nothing():
    assert judge([], "less", 3, each=True).outcome == "unproven"


@pytest.mark.parametrize(
    ("step", "is_absence"),
    [
        (expecting("contains", "x"), False),
        (expecting("contains", "x", negated=True), True),
        (expecting("equals", 0), True),
        (expecting("equals", 2), False),
        (expecting("less", 2), True),
        (expecting("greater", 0), False),
    ],
)
def test_an_absence_is_what_would_hold_of_nothing(step, is_absence):
    assert step.is_absence == is_absence


@pytest.mark.parametrize("step", [{"value": {"of": "aura"}}, {"value": {"of": "url"}, "matcher": "resembles"}])
def test_an_unknown_source_or_matcher_is_refused(step):
    with pytest.raises(ValidationError):
        Check.model_validate({"steps": [{"do": "expect"} | step]})


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("/api/orders/*", True),
        ("post /api/*", True),
        ("*?draft=1", True),
        ("GET /api/*", False),
        ("/api/orders", False),
    ],
)
def test_a_request_is_named_by_method_and_path(pattern, matches):
    assert is_request(pattern, "POST", "/api/orders/7?draft=1") == matches


@pytest.mark.parametrize(
    ("value", "matcher", "true", "false"),
    [
        ({"a": " x ", "b": 2}, "equals", {"b": 2.0, "a": "x"}, {"a": "x", "b": 3}),
        ({"a": 1}, "equals", {"a": "1"}, {"a": 1, "b": 1}),
        (["x  y"], "equals", ["x y"], ["x z"]),
        (0.1 + 0.2, "equals", 0.3, 0.3000000001),
        (Reading(["It’s"], prose=True), "equals", ["It's"], ["Its"]),
        ("It’s", "equals", "It’s", "It's"),
        ([2.0, {"a": 1}], "contains", {"a": 1.0}, 3),
        ({"rows": [{"id": 1, "n": 2}]}, "includes", {"rows": [{"id": 1}]}, {"rows": [{"id": 2}]}),
        ("head\nid: 42\nfoot", "matches", r"^id: \d+$", "^foot.+"),
        (["2 March 2030", "10 April 2030"], "sorted", "ascending", "descending"),
    ],
)
def test_structures_lines_and_typography_are_compared_throughout(value, matcher, true, false):
    assert [judge(value, matcher, expected).outcome for expected in (true, false)] == ["ok", "false"]


@pytest.mark.parametrize(
    ("reading", "matcher", "expected", "fields", "outcome", "words"),
    [
        ("<html>", "includes", {"a": 1}, {}, "false", "<html>"),
        (Reading(None), "matches", "null", {}, "false", ""),
        (Reading(None), "contains", "null", {}, "false", ""),
        (Reading("4", wide=("5",)), "equals", "5", {}, "unproven", 'have "5": it has "5"'),
        (Reading("4", wide=("6",)), "equals", "5", {}, "false", ""),
        (Reading("4", wide=("5",)), "equals", "5", {"negated": True}, "ok", 'it is "4"'),
        (Reading("", wide=("id 7",)), "matches", r"id \d", {"negated": True}, "unproven", 'it has "id 7"'),
        (["sk_live_51"], "contains", "live", {"negated": True}, "unproven", "sk_live_51"),
        (Reading(["a", "b"], wide=(["a", "a"],)), "equals", "a", {"each": True}, "unproven", "entry 2 of"),
        (Reading("Paid", prose=True), "contains", "paid", {"match_case": True}, "false", ""),
        ("x", "equals", "x", {"negated": True}, "false", "is not"),
        ("été", "less", 1, {}, "unproven", '"été" is not one number'),
        ("12", "sorted", "ascending", {}, "unproven", "too few different entries"),
        ([1, 2], "sorted", "up", {}, "unproven", "`ascending` or `descending`"),
        ("word " * 100, "equals", "x", {}, "false", 'word …"'),
    ],
)
def test_an_outcome_says_what_was_read(reading, matcher, expected, fields, outcome, words):
    found = judge(reading, matcher, expected, **fields)
    assert found.outcome == outcome and words in found.detail


@pytest.mark.parametrize(
    ("value", "matcher", "expected"),
    [("sid", "equals", "x"), ("sid", "differs", "x"), ("sid", "less", 1), (["sid"] * 6, "equals", ["x"] * 6)],
)
def test_no_reason_quotes_a_private_value(value, matcher, expected):
    assert "sid" not in judge(Reading(value, private=True), matcher, expected).detail
