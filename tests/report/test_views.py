import re
from html.parser import HTMLParser
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options
from hypothesis import given, settings
from hypothesis import strategies as st
from junitparser import JUnitXml

from runner.checks.actions import Run
from runner.checks.observation import Observation
from runner.checks.results import Fix, Result, RunResults
from runner.commands.stored_results import read_results
from runner.report.comment import render_report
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
    assert "<script>" not in files["report.html"] and "<img src=x>" not in files["report.html"]
    (suite,) = JUnitXml.fromstring(files["junit.xml"].encode())
    assert (suite.tests, suite.failures, suite.skipped) == (2, 1, 1)
    (tmp_path / "results.json").write_text(files["results.json"])
    assert read_results(tmp_path / "results.json") == results


def test_results_of_schema_1_stay_readable():
    results = read_results(Path(__file__).with_name("results-schema-1.json"))
    assert results.counts == {"pass": 4, "fixed": 0, "fail": 1, "skip": 2}
    assert all(item.check.steps for item in results.items if item.proved)
