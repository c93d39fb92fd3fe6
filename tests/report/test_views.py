import re
from html.parser import HTMLParser
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml

from runner.checks.actions import Run
from runner.checks.check import Check
from runner.checks.observation import Observation
from runner.checks.picture import Picture
from runner.checks.results import Fix, Result, RunResults
from runner.commands.stored_results import read_results
from runner.report.comment import pictures_to_show, render_report
from runner.report.files import report_files

PIECES = [
    "`",
    "``",
    "```",
    "\n",
    " ",
    "\\",
    "@ann",
    "#12",
    "<img src=x>",
    "</details>",
    "![a](b)",
    "**",
    "_",
    "|",
    "~~",
]
HOSTILE = st.lists(st.sampled_from([*PIECES, "<!--", "# ", "- [x] ", "&lt;", "\r", "é"]), max_size=10).map("".join)


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.prose, self._in_code = [], "", False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        self.prose += " " if self._in_code else data


def failing(text, reason="no", **more):
    seen = (Observation(step=Run(command=text), output=reason),)
    return Result(text=text, status="fail", reason=reason, planned_by="rules", observations=seen, **more)


@given(HOSTILE, HOSTILE)
@settings(derandomize=True, max_examples=200, deadline=None, database=None)
def test_no_text_mentions_embeds_or_breaks_markup(text, reason):
    item = failing(
        f"a{text}", reason, parent=text, advice=f"a{text}", fix=Fix(summary=text, patch=reason, suggested=True)
    )
    page = Rendered(render_report(RunResults(items=(item,), notes=(text,))) + "\n\nThe end")
    assert set(page.tags) <= {"p", "ul", "li", "code", "pre", "strong", "blockquote", "details", "summary"}
    assert page.tags.count("strong") == 2
    assert not re.search(r"@\w|#\d", page.prose)
    assert page.prose.rstrip().endswith("The end")


def test_a_comment_that_would_be_too_long_keeps_the_failures():
    passed = [Result(text=f"fine {n} {'x' * 300}", status="pass") for n in range(400)]
    failed = [failing(f"broken {n}", "exit 1\n" + "noise\n" * 400) for n in range(100)]
    text = render_report(RunResults(items=(*passed, *failed)), limit=65_000)
    assert len(text) <= 65_000
    assert all(f"❌ broken {n} " in text for n in range(100))
    assert "400 pass" in text and "and 400 more" in text


def test_a_run_that_decided_nothing_says_so():
    assert "says nothing about the change" in render_report(RunResults(items=(Result(text="a", reason="manual"),)))


def test_the_files_hold_hostile_text_as_text(tmp_path):
    results = RunResults(pr=7, items=(failing("<script>a</script>", "\x1b[0m\x00<img src=x>"), Result(text="b")))
    files = report_files(results, "", tmp_path)
    assert "<script>a" not in files["report.html"] and "<img src=x>" not in files["report.html"]
    (suite,) = JUnitXml.fromstring(files["junit.xml"].encode())
    assert (suite.tests, suite.failures, suite.skipped) == (2, 1, 1)
    (tmp_path / "results.json").write_text(files["results.json"])
    assert read_results(tmp_path / "results.json") == results


def test_results_of_schema_1_stay_readable():
    results = read_results(Path(__file__).with_name("results-schema-1.json"))
    assert results.counts == {"pass": 4, "fixed": 0, "fail": 1, "skip": 2}
    assert all(item.check.steps for item in results.items if item.proved)


def pictured(number, status):
    pictures = [
        Picture(path=f"evidence/{number}-{step}.png", caption=f'a "|<b>` @ann {step}', step=step) for step in (0, 1)
    ]
    return failing(f"item {number} {'x' * 150}", pictures=pictures).replace(status=status)


def hosting(results):
    return {path: f"https://github.com/acme/shop/blob/{'0' * 40}/{path}?raw=true" for path in pictures_to_show(results)}


def test_a_failures_picture_is_open_and_whole_filmstrips_are_in_the_fold():
    results = RunResults(items=(pictured(1, "pass"), pictured(2, "fail")))
    above, _, fold = render_report(results, hosted=hosting(results)).partition("<details>")
    assert re.findall(r"evidence/(\S+)\.png", above) == ["2-1"]
    assert re.findall(r"evidence/(\S+)\.png", fold) == ["1-0", "1-1", "2-0", "2-1"]
    page = Rendered(above + "<details>" + fold)
    assert page.tags.count("img") == 5 and "b" not in page.tags and "@ann" not in page.prose


def test_pictures_that_are_not_hosted_are_a_link_to_the_runs_artifacts():
    text = render_report(RunResults(items=(pictured(1, "fail"),), run_url="https://github.com/a/b/actions/runs/1"))
    assert "[picture](https://github.com/a/b/actions/runs/1#artifacts)" in text and "<img" not in text


def test_two_hundred_items_with_pictures_fit_and_failures_keep_theirs():
    results = RunResults(items=tuple(pictured(n, "pass" if n % 10 else "fail") for n in range(200)))
    text = render_report(results, limit=60_000, hosted=hosting(results))
    assert len(text) <= 60_000 and all(f"item {n} " in text for n in range(200))
    assert all(f"evidence/{n}-1.png" in text for n in range(0, 200, 10))


def test_all_that_bears_on_a_verdict_is_shown_with_scripts_and_faults_marked(tmp_path):
    steps = [
        {"do": "stub", "request": "POST /pay", "status": 500},
        {"do": "expect", "value": {"of": "script", "script": "() => 1"}, "expected": 1, "claim": 0},
        {"do": "click", "target": {"name": "Retry"}},
    ]
    check = Check.model_validate({"claims": [{"text": "it copes"}], "steps": steps, "user": "admin"})
    seen = [Observation(step=check.steps[0]), Observation(step=check.steps[1], outcome="false", detail="it is 2")]
    results = RunResults(items=(Result(text="It copes", planned_by="model").judged(check, seen),))
    files = report_files(results, render_report(results), tmp_path)
    assert "· _injected fault_ · _script_" in files["summary.md"].partition("<details>")[0]
    for view in (files["summary.md"], files["report.html"]):
        assert all(part in view for part in ("as admin", "stub POST /pay with 500", "injected fault", "not reached"))


def test_a_control_names_the_action_that_it_was_taken_before():
    click, reload = {"do": "click", "target": {"name": "@all"}}, {"do": "navigate", "to": "reload"}
    steps = [{"do": "open"}, click, reload, {"do": "expect_text", "text": "1", "claim": 0}]
    check = Check.model_validate({"claims": [{"text": "it adds", "kind": "change"}], "steps": steps})
    seen = [Observation(step=step, before="false") for step in check.steps]
    comment = render_report(RunResults(items=(Result(text="It adds", planned_by="rules").judged(check, seen),)))
    assert '(it was not so before “click "@\u2060all"”)' in comment


def test_a_failure_leads_with_its_cause_and_a_fixed_item_says_how_it_failed(tmp_path):
    unfixed = failing("a", "fix out of scope: too large\nexit status 2", not_fixed="fix out of scope: too large")
    fix = Fix(summary="trim", failure="exit status 1\ntrailing space")
    fixed = Result(text="b", status="fixed", commits=("abc1234",), fix=fix)
    results = RunResults(items=(unfixed, fixed))
    for view in (render_report(results), report_files(results, "", tmp_path)["report.html"]):
        assert view.index("exit status 2") < view.index("too large") and "trailing space" in view
