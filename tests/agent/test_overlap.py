"""What goes on while a model is thinking. Each test would hang if its two sides took turns."""

import asyncio
import threading

import pytest

from runner.agent import first_pages
from runner.agent.first_pages import FirstPages
from runner.engine import resolve
from runner.rules.reading import ParsedItem
from tests.agent.drafts import entry, sees, visit
from tests.agent.test_engine import SLUGS, author, slugging
from tests.support.model import answer, approve, call

HEADING = "The heading says Notes"


@pytest.fixture
def let_start(notes, tmp_path, monkeypatch):
    """The app does not start until this is called."""
    monkeypatch.setattr(first_pages, "_SECONDS_FOR_THE_APP", 0)
    gate = tmp_path / "may-start"
    notes.server["command"] = f"until [ -e {gate} ]; do sleep 0.02; done; {notes.server['command']}"
    return gate.touch


def test_a_draft_waits_for_a_slow_app_only_when_it_asks_for_a_page(notes, let_start):
    def asks_for_the_page(_):
        let_start()
        return call("look", pages=[{"url": "/"}])

    draft = answer(items=[entry(1, HEADING, visit(), sees("Notes"))])
    with author(call("look", read=["slug.py"]), asks_for_the_page, draft) as model:
        ran = notes.run([HEADING], model, ParsedItem("browser"))
    assert ran.statuses == ["pass"] and ran.usage.calls == 4
    assert "Pages that are not ready yet" in model.texts[0]
    assert [text.count('heading "Notes"') for text in model.texts[:3]] == [0, 0, 1]


@pytest.mark.parametrize("turn", [call("look", read=["slug.py"]), answer(items=[])], ids=["look", "objection"])
def test_a_late_page_comes_unasked_with_the_next_turn(notes, let_start, monkeypatch, turn):
    visited = threading.Event()

    async def visit_once_asked(_scratch, _check):
        await asyncio.to_thread(asked.wait, 60)
        visited.set()
        return "the late page"

    def once_visited(_):
        asked.set()
        assert visited.wait(60)
        return turn

    asked = threading.Event()
    monkeypatch.setattr(resolve.Scratch, "visit", visit_once_asked)
    with author(once_visited, answer(items=[{"item": 1, "skip": "person"}])) as model:
        notes.run([HEADING], model, ParsedItem("browser"))
    assert [text.count("the late page") for text in model.texts] == [0, 1]


def test_once_the_app_has_answered_the_draft_waits_for_its_other_pages():
    async def visit_page(route):
        await asyncio.sleep(0.05 * (route != "/"))
        return route

    async def shown():
        return await FirstPages(["/", "/cart"], visit_page).in_a_moment()

    assert asyncio.run(shown()) == ["/", "/cart"]


def test_the_drafts_of_a_long_plan_are_asked_for_side_by_side(notes, monkeypatch):
    monkeypatch.setattr(resolve, "_ITEMS_IN_A_DRAFT", 1)
    both = threading.Barrier(2, timeout=60)

    def draft(_):
        both.wait()
        return answer(items=[{"item": number, "skip": "person"} for number in (1, 2)])

    with author(draft) as model:
        assert notes.run(["It feels calm", "It looks tidy"], model).reasons == ["manual verification"] * 2


def test_one_item_is_explored_while_another_is_reviewed(notes):
    both, reviews = threading.Barrier(2, timeout=60), []

    def review(request):
        reviews.append(request)
        if len(reviews) == 1:
            both.wait()
        return approve(request)

    def explore(_):
        both.wait()
        return answer(items=[slugging(2)])

    with author(answer(items=[slugging(), entry(2, SLUGS, explore=True)]), explore, proves=review) as model:
        ran = notes.run([SLUGS, f"{SLUGS}."], model)
    assert ran.statuses == ["pass", "pass"] and ran.usage.calls == 4
