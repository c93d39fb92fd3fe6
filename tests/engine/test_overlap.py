"""An item's page may outlast the start of the next item only where the app cannot tell."""

import contextlib
import time
from dataclasses import replace

import pytest
from PIL import Image

from runner.agent.change_info import ChangeInfo
from runner.checks.check import Check, Claim
from runner.engine.cache import CheckCache
from runner.engine.scheduler import PlanRunner
from runner.plan.item import Item
from runner.plan.parsing import parse_plan
from tests.browser.harness import shows, visit
from tests.support.job import plan


def hold_socket(request):
    request.accept_socket()
    request.push("hello")
    with contextlib.suppress(OSError):
        request.rfile.read(1)


def hold_stream(request):
    request.send(200, "data: hello\n\n", Content_Type="text/event-stream")
    time.sleep(2)


@pytest.mark.parametrize(
    ("html", "is_at_rest"),
    [
        ("Open", True),
        ("Open<script>fetch('/api/200').then((r) => r.json()); setInterval(Date, 60000)</script>", True),
        ("Closed", False),
        ("Open<script>new WebSocket(`ws://${location.host}/socket`)</script>", False),
        ("Open<script>new EventSource('/feed')</script>", False),
        ("Open<script>setInterval(() => fetch('/api/200').then((r) => r.json()), 400)</script>", False),
        ("Open<iframe src=/api/200></iframe>", False),
    ],
    ids=["still", "a clock", "failed", "socket", "stream", "poll", "frame"],
)
def test_only_a_passed_page_that_the_app_cannot_hear_makes_way_early(rig, html, is_at_rest):
    rig.app.pages |= {"/page": html, "/socket": hold_socket, "/feed": hold_stream}
    check = Check(claims=(Claim(text="open"),), steps=(visit("/page"), shows("Open").replace(claim=0)), literal=True)
    told = []
    result = rig.wait(rig.session.run(Item("open", 0), check, "rules", lambda: told.append(True)))
    assert (result.proved, bool(told)) == (html != "Closed", is_at_rest)


class Log(list):
    def started(self, text):
        pass

    def finished(self, result):
        self.append(result)


def test_results_come_in_order_and_each_with_the_picture_of_its_own_page(rig, monkeypatch):
    monkeypatch.setattr(rig.session, "settings", replace(rig.session.settings, pictures="report"))
    colours = {"red": (255, 0, 0), "lime": (0, 255, 0), "aqua": (0, 255, 255)}
    rig.app.pages |= {f"/{name}": f"<body bgcolor={name}>Painted" for name in colours}
    items = parse_plan(plan(*(f'`/{name}` shows "Painted"' for name in colours), "It all looks right")).items
    cache, log = CheckCache.load(None, rig.session.workspace.processes.redactor), Log()
    rig.wait(PlanRunner(rig.session, items, ChangeInfo(), cache, log).run(items))
    assert [result.status for result in log] == ["pass", "pass", "pass", "skip"]
    pictures = [Image.open(path).convert("RGB") for result in log for path in rig.evidence(result, ".png")]
    assert [picture.getpixel((600, 200)) for picture in pictures] == list(colours.values())
