"""Runs a plan of 12 items against the stand-ins for GitHub and the model, and keeps what a reviewer would see.

    python -m scripts.sample_report FOLDER

FOLDER gets the report, and the comment as Markdown, HTML and a picture. docs/comment.png is a copy of that picture.
The icons need an emoji font, such as Debian's fonts-noto-color-emoji.
"""

import base64
import re
import shutil
import sys
import tempfile
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options
from playwright.sync_api import sync_playwright

from bench.tools import chromium
from tests.agent.drafts import RELOAD, click, entry, fill, sees, step, visit
from tests.support.job import Job, plan
from tests.support.model import ScriptedModel, answer, approve
from tests.support.repository import CONFIG, free_port

SHOP = Path(__file__).with_name("sample")
RELOADING, OUTAGE = "The basket survives a reload", "When the payment service is down, checkout says to try again"
ITEMS = (
    "`python3 -m py_compile server.py` passes",
    "`./lint.sh` passes",
    '`GET /api/books` returns 200 with `{"count": 3}`',
    'On `/`, click the "Orders" link → the URL is `/orders`',
    'On `/checkout`, fill "Name" with "Ada", click "Pay" → "Thank you, Ada" is shown',
    RELOADING,
    OUTAGE,
    'Open `/orders` and verify the page shows "3 orders"',
    'On `/checkout`, check the "Gift" checkbox, click "Pay" → "Thank you" is shown',
    "The new header looks right on mobile",
    "Make sure nothing is broken",
    "After deploy, receipts arrive by email",
)
DRAFTS = (
    entry(1, RELOADING, visit(), click("Add", near="Persuasion"), RELOAD, sees("Basket: 1"), kind="kept"),
    entry(
        2,
        OUTAGE,
        visit("/checkout"),
        step("stub", request="POST /api/pay", status=503),
        fill("Name", "Ada"),
        click("Pay"),
        sees("try again"),
        kind="change",
    ),
)
STYLE = """
body { width: 860px; margin: 0; padding: 12px; font: 14px/1.5 system-ui, sans-serif; color: #1f2328; background: white }
header { padding: 8px 16px; border: 1px solid #d1d9e0; border-radius: 6px 6px 0 0; background: #f6f8fa }
main { padding: 4px 16px; border: 1px solid #d1d9e0; border-top: 0; border-radius: 0 0 6px 6px }
code, pre { font: 12px ui-monospace, monospace; background: #818b981f; border-radius: 6px; padding: .2em .4em }
pre { padding: 12px; overflow: hidden } pre code { background: none; padding: 0 }
li, li p, table { margin: 4px 0 } ul { padding-left: 2em } a { color: #0969da } img { max-width: 100% }
table { border-collapse: collapse } td, th { padding: 6px 13px; border: 1px solid #d1d9e0 }
"""


def reply(request: str) -> object:
    if "You review checks" in request:
        return approve(request)
    if "not the code's fault" in request:
        why = "the form has no field for a gift note" if "KeyError" in request else "it is not clear which orders count"
        return answer(finding="out of scope", summary=why)
    return answer(items=[draft | {"item": ITEMS.index(draft["claims"][0]["text"]) + 1} for draft in DRAFTS])


def run_plan(folder: Path) -> str:
    """Returns the comment."""
    page = (SHOP / "index.html").read_text()
    base = {
        CONFIG: f"server: {{command: python3 server.py, port: {free_port()}}}\ntimeouts: {{expect: 2}}\n"
        "fixers: [{when: lint, run: \"sed -i 's/ *$//' notes.txt\"}]\n",
        ".gitignore": "__pycache__\n",
        "server.py": (SHOP / "server.py").read_text(),
        "index.html": page.replace("background: #124e66; color: white", "background: #eee"),
        "lint.sh": "#!/bin/sh\nif grep -n ' $' notes.txt; then echo 'trailing space'; exit 1; fi\necho clean\n",
    }
    with tempfile.TemporaryDirectory() as root, Job(Path(root)) as job, ScriptedModel(reply) as model:
        job.open(plan(*ITEMS), {"index.html": page, "notes.txt": "Gift notes are next. \n"}, base)
        outcome = job.run("--pictures", "comment", *model.options)
        print(outcome.log)
        shutil.copytree(outcome.out, folder, dirs_exist_ok=True)
        return job.github.comments[0]["body"]


def draw(comment: str, folder: Path) -> None:
    def inlined(url: re.Match[str]) -> str:
        return f'src="data:image/png;base64,{base64.b64encode((folder / url[1]).read_bytes()).decode()}"'

    body = cmarkgfm.github_flavored_markdown_to_html(comment, options=Options.CMARK_OPT_UNSAFE)
    body = re.sub(r'src="\S+/(evidence/\S+)\?raw=true"', inlined, body)
    html = f"<!doctype html><meta charset=utf-8><style>{STYLE}</style><header><b>github-actions</b> commented</header>"
    (folder / "comment.md").write_text(comment)
    (folder / "comment.html").write_text(f"{html}<main>{body}</main>")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.goto((folder / "comment.html").as_uri())
        page.locator("body").screenshot(path=folder / "comment.png")
        page.locator("summary").click()
        page.locator("body").screenshot(path=folder / "comment-unfolded.png")
        page.goto((folder / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('img').forEach(one => one.loading = 'eager')")
        page.screenshot(path=folder / "report.png", full_page=True)


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    draw(run_plan(target), target)
