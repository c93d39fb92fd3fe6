"""Absences need a witness, and errors count however late they come."""

import time

import pytest

from runner.checks import assertions as expect
from tests.browser.harness import click, lacks, shows, the, verdict, visit

PATIENT = {"expect": 3}


def page(on_load="", on_click=""):
    return f"""<h1>Stock</h1><p id=note></p><button id=save>Save</button><script>
        const say = (text) => () => {{ note.textContent = text }};
        const post = (url) => fetch(url, {{method: 'POST'}});
        save.onclick = () => {{ {on_click} }}; {on_load}</script>"""


@pytest.mark.parametrize(
    "script",
    [
        "fetch('/api/200?wait=0.4').then(say('Sync failed'))",
        "setTimeout(say('Sync failed'), 900)",
        "setTimeout(() => fetch('/api/200').then(() => setTimeout(say('Sync failed'), 100)), 100)",
        "say('Sync failed')(); setTimeout(say(''), 2000)",
    ],
)
def test_what_comes_late_or_leaves_by_itself_was_still_shown(rig, script):
    rig.configure(timeouts=PATIENT)
    assert verdict(rig.on(page(script), lacks("Sync failed"))) == 'fail: /page shows "Sync failed"'


@pytest.mark.parametrize(
    ("html", "step", "reason"),
    [
        ("<div id=root></div>", lacks("Sold out"), "/page is blank"),
        ("<p>Loading…</p>", lacks("Sold out"), "/page is still loading"),
        (page("fetch('/api/200?wait=9')"), lacks("Sold out"), "is still waiting for an answer"),
    ],
)
def test_an_absence_without_a_witness_is_no_proof(rig, html, step, reason):
    result = rig.on(html, step)
    assert result.status == "skip" and reason in result.reason


def test_an_absence_needs_its_container(rig):
    assert "is not on /page" in rig.on(page(), lacks("Sold out", within=the(role="dialog"))).reason


def test_streams_polls_and_clocks_do_not_keep_a_page_from_settling(rig):
    def stream(request):
        request.send(200, "data: hello\n\n", Content_Type="text/event-stream")
        time.sleep(9)

    rig.app.pages["/feed"] = stream
    script = """new EventSource('/feed'); fetch('/feed'); fetch('/api/200/poll?wait=9'); setInterval(() => {}, 50);
        (function tick() { note.textContent = Date.now(); setTimeout(tick, 10) })()"""
    assert verdict(rig.on(page(script), lacks("Sold out"))) == "pass"


def test_toasts_and_spinners_are_seen_in_their_time(rig):
    rig.configure(timeouts=PATIENT)
    script = "say('Saving…')(); post('/api/200?wait=0.4').then(say('Saved')).then(() => setTimeout(say(''), 1200))"
    steps = [click("Save"), shows("Saving…"), lacks("Error"), shows("Saved"), lacks("Saved")]
    assert verdict(rig.on(page(on_click=script), *steps)) == "pass"


def test_a_change_is_sampled_on_the_settled_page(rig):
    rig.configure(timeouts=PATIENT)
    result = rig.on(page("setTimeout(say('Saved'), 800)"), click("Save"), shows("Saved"), kind="change")
    assert "was already true before the action" in result.reason


@pytest.mark.parametrize(
    ("script", "claim", "expected"),
    [
        ("post('/api/500?wait=0.3')", "it saves", "fail: POST /api/500?wait=0.3 answered 500"),
        ("post('/api/500')", "an error is shown", "fail: POST /api/500 answered 500"),
        ("setTimeout(() => missing(), 900)", "it saves", "fail: uncaught ReferenceError: missing is not defined"),
        ("Promise.reject(new Error('lost'))", "it saves", "fail: uncaught Error: lost"),
        ("console.error('bad state')", "it saves", "fail: console error: bad state"),
        ("console.error('Install React DevTools'); console.warn('hm'); fetch('/favicon.ico')", "it saves", "pass"),
        ("console.error(`WebSocket connection to 'wss://chat.example/' failed`)", "it saves", "pass"),
        ("post('/api/422')", "it saves without errors", "fail: POST /api/422 answered 422"),
        ("post('/api/422').then(() => console.error('status code 422'))", "an invalid name is refused", "pass"),
        ("new Image().src = '/logo.png'", "an error is shown", "fail: GET /logo.png answered 404"),
    ],
)
def test_which_errors_fail_an_item(rig, script, claim, expected):
    rig.configure(timeouts=PATIENT, ignore_console=["React DevTools"])
    assert (
        verdict(rig.on(page(on_click=f"say('Done')(); {script}"), click("Save"), shows("Done"), claim=claim))
        == expected
    )


def test_a_status_that_the_check_expects_is_no_error(rig):
    expected = expect.ExpectEvent(event="request", status=503)
    assert verdict(rig.on(page(on_click="post('/api/503')"), click("Save"), expected)) == "pass"


def test_error_pages(rig):
    assert verdict(rig.run(visit("/nowhere"), lacks("Sold out"))) == "fail: /nowhere answered 404"
    assert verdict(rig.run(visit("/nowhere"), shows("Not found"))) == "pass"
    assert rig.on("<a href=/nowhere>Cart</a>", click("Cart"), lacks("Sold out")).status != "pass"
    assert rig.on("<div id=root></div>", expect.ExpectLoaded()).status == "fail"
