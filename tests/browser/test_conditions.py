"""Stubs, failures, held requests, being offline, and an actor's clock and locale."""

from runner.checks import actions as act
from runner.checks.check import Actor
from runner.checks.conditions import AdvanceClock, FailRequests, Hold, Offline, Release, Stub, Wait
from runner.checks.sources.requests import Requests
from runner.checks.values import Expect
from tests.browser.harness import Case, button, click, lacks, on_load, shows, state

SAVE = click("Save")
SAVING = button("""say('Loading…')(); save.disabled = true;
    post('/api/200').then((answer) => answer.ok ? answer.json() : Promise.reject(answer))
    .then((body) => say(`Saved ${body.id ?? ''}`)(), () => { console.error('no luck'); say('Try again')() })
    .then(() => save.disabled = false)""")
REQUEST = "POST /api/200"


def test_only_the_faults_that_the_check_injects_are_excused(rig):
    retry = shows("Try again")
    answered = Expect(value=Requests(request=REQUEST, path="$[0].response"), matcher="includes", expected={"id": 7})
    assert not rig.misjudged(
        stubbed=Case("pass", SAVING, Stub(request=REQUEST, body='{"id": 7}'), SAVE, shows("Saved 7"), answered),
        refused=Case("pass", SAVING, Stub(request=REQUEST, status=500), SAVE, retry, Release(), SAVE, shows("Saved")),
        dropped=Case("pass", SAVING, FailRequests(request="/api/*"), SAVE, retry),
        offline=Case("pass", SAVING, Offline(), SAVE, retry, Offline(offline=False), SAVE, shows("Saved")),
        unhandled=Case(
            "fail: uncaught TypeError", button("post('/api/200')"), FailRequests(request=REQUEST), SAVE, shows("Stock")
        ),
        another=Case(
            "fail: GET /api/503 answered 503",
            SAVING + "<script>fetch('/api/503')</script>",
            *(Stub(request=REQUEST, status=503), SAVE, retry),
        ),
        never_met=Case(
            "skip: … no request that matches /api/orders",
            SAVING,
            FailRequests(request="/api/orders"),
            SAVE,
            shows("Saved"),
        ),
    )


def test_a_page_can_be_read_while_its_request_is_held(rig):
    waiting = [Hold(request=REQUEST), SAVE, state("Save", "disabled"), lacks("Saved")]
    assert not rig.misjudged(held=Case("pass", SAVING, *waiting, Release(request=REQUEST), shows("Saved")))


def test_a_stub_cannot_supply_the_page_itself(rig):
    forged = Stub(request="/*/page", body="Welcome", content_type="text/html")
    assert not rig.misjudged(forged=Case("skip", "Shop", forged, act.Navigate(to="reload"), shows("Welcome")))


def test_time_and_place(rig):
    tokyo = {"ada": Actor(locale="de-DE", timezone="Asia/Tokyo", clock="2030-01-31T15:00:00Z")}
    countdown = on_load("let left = 90; setInterval(() => say(--left > 0 ? 'Open' : 'Expired')(), 10_000)")
    assert not rig.misjudged(
        actor=Case("pass", on_load("say(new Date().toLocaleDateString())()"), shows("1.2.2030"), actors=tokyo),
        nowhere=Case("skip", "Shop", shows("Shop"), actors={"ada": Actor(timezone="Mars/Olympus")}),
        advanced=Case(
            "pass", countdown, AdvanceClock(seconds=600), shows("Open"), AdvanceClock(seconds=300), shows("Expired")
        ),
        waited=Case("fail", button("say('Saved')(); setTimeout(say(''), 1000)"), SAVE, Wait(seconds=1), shows("Saved")),
    )
