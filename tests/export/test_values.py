"""The exported helpers read a value as the run does, or fail where it fails."""

import asyncio
import csv
import io
import json
import re
import subprocess

import pytest

from runner.checks.check import Check
from runner.checks.outcome import StepFailed
from runner.checks.reading import Reading
from runner.checks.sources.kept import Kept
from runner.checks.values import Read
from runner.export.code import literal
from runner.export.script import Script, Value
from runner.export.values import read
from runner.report.templates import render

FAILS = "it fails"
TEAM = json.dumps(
    {
        "people": [
            {"id": 1, "name": "Al", "age": 30, "boss": None, "pets": [{"name": "Rex"}]},
            {"id": 2, "name": "Bo", "age": "41", "pets": []},
            {"id": 3, "age": 52, "boss": {"id": 1}},
        ]
    }
)
PATHS = [
    "$.people[-1].boss.id",
    "$.people[0].boss",
    "$.people[1].boss",
    "$.people[7]",
    "$.people.length",
    "$.people[*].name",
    "$.people[*].pets[*].name",
    "$.people[1:].id",
    "$.people[:-1].id",
    "$..name",
    "$.people[?@.age > 35].id",
    "$.people[?@.boss].id",
    "$.people[?!@.name || @.boss == null].id",
    "$.people[?@.name != 'Al' && @.boss.id == 1].age",
]
CASES = [
    *((TEAM, {"path": path}) for path in PATHS),
    (TEAM, {"path": "$.people[?@.id == 9].id", "take": "first"}),
    (TEAM, {"path": "$.people[2]", "take": "length"}),
    ('who,said\r\nAl,"one, ""two""\r\nthree"\r\n\r\nBo,\r\nCy', {"csv": True}),
    ("sku;price\nA-1;1,50\nB-2;2,25\n", {"csv": True, "path": "$[*].price", "take": "sum"}),
    ("no digits", {"take": "number"}),
    ("Order 12", {"pattern": r"Invoice (\d+)"}),
]


def in_the_run(text, how):
    class Fixed(Kept):
        async def read(self, reader):
            return Reading(text)

    try:
        return asyncio.run(Fixed(name="text", **how).get(None)).value
    except StepFailed:
        return FAILS


def exported(text, how):
    source = Kept(name="text", **how)
    script = Script(Check(), kept={"text": Value(literal(text), "text")})
    return read(script, Read(name="part", value=source), source).code


def helpers(language):
    return render(f"export/{language}/values.j2", uses=lambda *_: True, code="", page_functions={})


def in_python(codes):
    names = {"csv": csv, "io": io, "json": json, "re": re}
    exec(helpers("python"), names)
    for code in codes:
        try:
            yield eval(code.py, names)
        except (AssertionError, ValueError):
            yield FAILS


def in_javascript(codes):
    readers = ", ".join(f"() => {code.js}" for code in codes)
    attempt = f"(reader) => {{ try {{ return reader(); }} catch {{ return '{FAILS}'; }} }}"
    program = f"{helpers('javascript')}\nconsole.log(JSON.stringify([{readers}].map({attempt})));"
    return json.loads(subprocess.check_output(["node", "-"], input=program.encode()))


@pytest.mark.parametrize("evaluate", [in_python, in_javascript])
def test_paths_csv_patterns_and_numbers_give_what_they_gave_in_the_run(evaluate):
    assert list(evaluate([exported(*case) for case in CASES])) == [in_the_run(*case) for case in CASES]
