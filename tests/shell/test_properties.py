"""On generated outputs, files and responses: a claim and its negation are never both ticked, nor is a falsified one."""

import json
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from runner.checks.assertions import Comparison, ExpectExit, ExpectFile, ExpectOutput, ExpectResponse, ExpectTests
from runner.checks.findings import Findings
from runner.checks.sources.output import Output
from runner.checks.values import Expect
from runner.config import Config
from runner.http.responses import Response
from runner.project.detect.facts import Project
from runner.shell.files import Files
from tests.shell.results import NOWHERE, judged, result
from tests.shell.test_summaries import CAPTURED

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
WORDS = st.sampled_from(["sk_live_", "deprecated", "Saved", "2.4.0", "admin", "größe", "not found"])
NOISE = st.lists(WORDS | st.sampled_from([" ", "\n", "-", "x", "\r\n", "\x1b[31m", '"', "\u200b"]), max_size=8).map(
    "".join
)
DISGUISES = st.sampled_from(
    [str, str.upper, "x{}y".format, "\x1b[1m{}\x1b[0m".format, lambda word: f"{word[:2]}\u200b{word[2:]}"]
)
NO_FILES = Files(NOWHERE, NOWHERE.root)


def ticked(last, step, files=NO_FILES):
    return judged(last, step, files=files).outcome == "ok"


@seeded
@given(WORDS, NOISE, NOISE, st.sampled_from([0, 1, 127]), st.sampled_from([16, 1 << 20]))
def test_output_never_both_has_and_lacks_a_text(word, stdout, stderr, code, limit):
    ran = result("./cli", stdout, stderr, code, limit=limit)
    has = [ExpectOutput(text=Comparison(contains=word)), Expect(value=Output(), matcher="contains", expected=word)]
    lacks = [ExpectOutput(text=Comparison(lacks=word)), has[1].replace(negated=True)]
    assert not (any(ticked(ran, step) for step in has) and any(ticked(ran, step) for step in lacks))
    assert not (ticked(ran, ExpectExit()) and ticked(ran, ExpectExit(outcome="failure")))


@seeded
@given(WORDS, DISGUISES, NOISE, st.booleans(), st.sampled_from([16, 1 << 20]))
def test_printing_a_text_in_any_form_unticks_its_absence(word, disguise, noise, on_stderr, limit):
    printed = f"{noise} {disguise(word)} {noise}".replace("GRÖSSE", "GRÖßE")
    ran = result("./cli", *(("fine", printed) if on_stderr else (printed, "")), limit=limit)
    assert not ticked(ran, ExpectOutput(text=Comparison(lacks=word)))
    assert not ticked(ran, ExpectOutput(text=Comparison(equals="")))


@seeded
@given(word=WORDS, text=NOISE)
def test_a_file_never_both_has_and_lacks_a_text(tmp_path_factory, word, text):
    root = tmp_path_factory.getbasetemp()
    (root / "generated.txt").write_text(text)
    files = Files(Project(root, [], Config(), ""), root)
    has, lacks = (ExpectFile(path="generated.txt", text=Comparison(**{how: word})) for how in ("contains", "lacks"))
    assert not (ticked(None, has, files) and ticked(None, lacks, files))
    assert not (word in text and ticked(None, lacks, files))


@seeded
@given(WORDS, NOISE, st.sampled_from([302, 401, 404, 500]))
def test_a_response_lacks_a_text_only_if_it_is_a_whole_success_without_it(word, noise, error):
    lacks, headers = ExpectResponse(text=Comparison(lacks=word)), {"content-type": "application/json"}
    clean = Response("/api", 200, headers, "{}")
    escaped = json.dumps({"note": f"{noise} {word}"}).replace("_", "\\u005f")
    assert ticked(clean, lacks)
    for changed in (replace(clean, body=escaped), replace(clean, status=error), replace(clean, whole=False)):
        assert not ticked(changed, lacks)


@seeded
@given(st.sampled_from(["pytest", "jest", "mocha", "cargo"]), st.data())
def test_a_run_that_ends_before_its_report_or_has_a_failure_is_never_ticked(tool, data):
    command, passing = f"{tool} test", CAPTURED[f"{tool}-passing"]
    end_of_tests = min(passing.find(mark) % len(passing) for mark in ("2 passed", "2 passing"))
    assert ticked(result(command, passing), ExpectExit())
    for output in (passing[: data.draw(st.integers(0, end_of_tests))], CAPTURED[f"{tool}-mixed"]):
        assert not any(ticked(result(command, output), step) for step in (ExpectExit(), ExpectTests()))


@seeded
@given(st.lists(st.sampled_from(["a.py:1: error: old", "", "Found 1 error", "b.js", "  1:2  error  semi"])), st.data())
def test_a_finding_that_is_added_anywhere_is_new(old, data):
    added = data.draw(st.sampled_from(["a.py:7: error: old", "would reformat a.py", "pay.go", "  9:9  error  semi"]))
    at = data.draw(st.integers(0, len(old)))
    now, before = Findings.of("\n".join([*old[:at], added, *old[at:]])), Findings.of("\n".join(old))
    assert list(now.new_since(before)) and not list(before.new_since(before))
