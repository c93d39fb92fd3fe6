"""What a page should show."""

import re
from collections.abc import Sequence
from dataclasses import replace

from runner.checks import assertions as expect
from runner.checks.actions import Action, Navigate
from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison
from runner.checks.check import ClaimKind, Step
from runner.checks.target import Target
from runner.rules.parse_state import Meaning, ParseState, Phrasing, SourcedStep, Table
from runner.rules.patterns import Captures
from runner.rules.phrasings.page_actions import located, on_page

_STATES = {"greyed out": "disabled", "grayed out": "disabled", "ticked": "checked", "unticked": "unchecked"}
_COUNTED = {"item": "listitem", "list item": "listitem", "image": "img", "checkboxe": "checkbox"}
_OPPOSITES = {"enabled": "disabled", "disabled": "enabled", "checked": "unchecked", "unchecked": "checked"}
_CHANGING = re.compile(r"\b(?:(?:dis)?appears?|becomes?|changes?|updates?|opens?|closes?|goes|no longer|now|removed)\b")
_KEEPING = re.compile(r"\b(?:still|stays?|remains?|persists?)\b")


def _uses_page(step: Step) -> bool:
    return isinstance(step, Action) and not step.navigates and step.do != "emulate"


def _kind(steps: Sequence[Step], verb: str, positive: bool) -> ClaimKind:
    """The first thing that is said to show after an action is that action's effect."""
    opened = max((index for index, step in enumerate(steps) if step.do == "open"), default=-1)
    since = steps[opened + 1 :]
    if _KEEPING.search(verb):
        return "kept" if any(isinstance(step, Action) and step.do != "emulate" for step in since) else "state"
    last_action = next((step for step in reversed(since) if isinstance(step, Action)), None)
    if not last_action or not _uses_page(last_action):
        return "state"
    return "change" if _CHANGING.search(verb) or (positive and _uses_page(since[-1])) else "state"


def _claim(state: ParseState, found: Captures, step: Step, *, effect: bool = True) -> ParseState | None:
    if state.last.kind in ("request", "file", "ci") or (state.last.kind == "command" and not _serves(state)):
        return None
    placed = located(state, found["at"]) if "at" in found else on_page(state)
    if not placed:
        return None
    verb = " ".join(found.get(name, "") for name in ("adverbs", "not", "be", "shown", "gone", "becomes"))
    steps = [entry.step for entry in placed.last.steps]
    if steps[-1:] == [step]:
        return placed
    kind = _kind(steps, verb, effect)
    return placed.amend(placed.last.then(step, kind=kind).but(judged=True))


def _serves(state: ParseState) -> bool:
    return state.project.starts_server(state.last.command, state.folder)


def _visibility(state: ParseState, found: Captures) -> ParseState | None:
    shown = sum(name in found for name in ("not", "none", "gone")) % 2 == 0
    target: Target = found.get("target") or Target(name=found["exact"])
    if target.within and "within" in found:
        return None
    if target == Target(name=target.name, within=target.within):  # Text in a place, rather than an element.
        found, target = {"within": target.within, **found}, Target(name=target.name)
    if target.name.startswith(("/", "http")):
        return None
    step: Step
    if target == Target(name=target.name):
        step = expect.ExpectText(text=target.name, shown=shown, within=found.get("within"))
    else:
        inside = target.replace(within=found.get("within") or target.within)
        step = expect.ExpectElement(target=inside, state="visible" if shown else "hidden")
    claimed = _claim(state, found, step, effect=shown)
    rest = {name: value for name, value in found.items() if name != "target" and value}
    return claimed and claimed.but(again=lambda later, more: _visibility(later, {**rest, "exact": more}))


def _but_not(state: ParseState, found: Captures) -> ParseState | None:
    last = state.last.steps[-1].step if state.last.steps else None
    return _visibility(state, found) if isinstance(last, expect.ExpectText) and last.shown else None


def _each(state: ParseState, found: Captures) -> ParseState | None:
    claimed: ParseState | None = state
    for text in found["texts"]:
        claimed = claimed and _visibility(claimed, {**found, "exact": text})
    return claimed


def _shows(state: ParseState, found: Captures) -> ParseState | None:
    if not ("page" in found or state.last.kind == "page" or state.earlier_steps):
        return None
    return _visibility(state, found)


def _state(state: ParseState, found: Captures) -> ParseState | None:
    wanted: str = _STATES.get(found["state"]) or found["state"]
    if "not" in found:
        wanted = _OPPOSITES.get(wanted, "")
    step = expect.ExpectElement(target=found["target"]).replace(state=wanted)
    return _claim(state, found, step, effect=False) if wanted else None


def _value(state: ParseState, found: Captures) -> ParseState | None:
    wanted = Comparison(contains=found["exact"]) if "contains" in found else Comparison(equals=found.get("exact", ""))
    filled = (entry.step.target for entry in reversed(state.last.steps) if entry.step.do == "fill")
    if not (target := found.get("target") or next(filled, None)):
        return None
    return _claim(state, found, expect.ExpectProperty(target=target, of="value", text=wanted), effect=False)


def _address(state: ParseState, found: Captures) -> ParseState | None:
    if "route" in found and "contains" not in found:
        route = re.sub(r"^https?://[^/]+", "", found["route"]) or "/"
        if "://" in found["route"] and not re.match(r"https?://(localhost|127\.0\.0\.1)\b", found["route"]):
            return None
        wanted = Comparison(equals=route)
    elif "contains" in found:
        wanted = Comparison(contains=found.get("route") or found["exact"])
    else:
        return None
    return _claim(state, found, expect.ExpectPage(of="url", text=wanted))


def _title(state: ParseState, found: Captures) -> ParseState | None:
    if not (state.link or state.last.kind == "page"):
        return None
    wanted = Comparison(contains=found["exact"]) if "contains" in found else Comparison(equals=found["exact"])
    return _claim(state, found, expect.ExpectPage(of="title", text=wanted), effect=False)


def _count(state: ParseState, found: Captures) -> ParseState | None:
    """Which elements are "items" is a guess, so another number of them is a skip."""
    kind = found.get("roles", "").removesuffix("s")
    if "selector" in found or kind == "row":
        target = Target(css=found.get("selector", "tr:has(td)"), containing=found.get("exact", ""))
    else:
        target = Target(role=_COUNTED.get(kind, kind), name=found.get("exact", ""))
    step = expect.ExpectCount(
        target=target.replace(within=found.get("within")), count=found["n"], guessed=kind == "item"
    )
    return _claim(state, found, step.replace(how=found.get("bound", "exactly")), effect=False)


def _loads(state: ParseState, found: Captures) -> ParseState | None:
    return _claim(state, found, expect.ExpectLoaded(), effect=False)


def _fits(state: ParseState, found: Captures) -> ParseState | None:
    return _claim(state, found, expect.ExpectFits(), effect=False)


def _after_reload(state: ParseState, _: Captures) -> ParseState | None:
    """Said after the claim, the reload still comes before it."""
    steps = state.last.steps
    if state.link or not steps or not isinstance(steps[-1].step, Assertion):
        return None
    reloaded = (*steps[:-1], SourcedStep(Navigate(to="reload")), replace(steps[-1], kind="kept"))
    return state.amend(state.last.but(steps=reloaded))


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, place="start")


def _tail(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    """A phrasing that makes sense only once there is a page."""

    def if_on_a_page(state: ParseState, found: Captures) -> ParseState | None:
        on_one = state.last.kind == "page" or (state.earlier_steps and not state.topics)
        return meaning(state, found) if on_one else None

    return Phrasing(pattern, if_on_a_page, example)


_THING = "(<target> | [the | a | an] [<notice>] <exact> [<notice>])"
_INSIDE = "(in | inside | within | under) (<within=place> | <within=target>)"
_SO_MANY = "[<bound>] <n> (<selector> [elements | element] | [<exact>] <roles>)"
_AT = "[(on | at) <at=route>]"
_BE = "(<be> [<adverbs>] [<not=negation>] | <not> be | <not=is_not>)"
_IS = f"[<adverbs>] [<not> | {_BE}]"
_WHERE = f"[on the page | {_INSIDE}]"
_LOCATION = "[the] [page | browser] (url | address | path) [<adverbs>]"

TABLE = Table(
    "In the browser: expectations",
    "What an action is said to bring about must have been false before it, and what is said to stay must have been "
    "true. An uncaught error, a console error or a 5xx response fails the item.",
    (
        Phrasing(
            f"[it | <page> | you | [the] user | we] [<adverbs>] [<not>] <shows> [<none>] {_THING} {_WHERE}",
            _shows,
            '`/cart` does not show "Sold out"',
        ),
        _row(
            f"[<none>] {_THING} {_AT} {_IS} (<shown> | <gone>) [on the page | {_INSIDE} | from <within=place>]"
            f" | in <within=place> [,] [<none>] {_THING} {_IS} (<shown> | <gone>)"
            f" | {_THING} [<adverbs>] {_BE} (in | inside) <within=place>",
            _visibility,
            'On `/cart`, click "Remove" → "1 item" disappears',
        ),
        _row(f"<texts> {_IS} (<shown> | <gone>) {_WHERE}", _each, 'On `/`, "Cart" and "Help" are visible'),
        _tail(f"(but | and) <not=negation> {_THING}", _but_not, '`/cart` shows "Total" but not "Tax"'),
        _tail(
            f"(expect | wait for) {_THING} [to <be> <shown> | to <shown>]", _visibility, 'Open `/` and expect "Shop"'
        ),
        _row(f"there [<adverbs>] {_BE} [<none>] {_THING} {_WHERE}", _visibility, 'On `/cart`, there is a "Pay" button'),
        _row(
            f"<within=place> {_AT} [<adverbs>] [<not>] <shows> [<none>] {_THING}",
            _visibility,
            'On `/inbox`, the sidebar reads "3 unread"',
        ),
        _row(
            f"<target> {_AT} [<adverbs>] ({_BE} | <becomes>) <state>",
            _state,
            'The "Pay" button on `/cart` is disabled',
        ),
        _row(
            f"<target> {_AT} [<adverbs>] ((has | have) [the] value <exact> | <be> (empty | cleared))"
            " | (the value of <target> | its value) is <exact>"
            " | <target=field> [<adverbs>] (<contains> | shows | show | reads | read | <be>) <exact>",
            _value,
            'On `/profile`, the "Name" field has the value "Ada"',
        ),
        _tail(
            f"{_LOCATION} (<be> | <becomes> | <contains>) (<route> | <exact>)"
            " | [it | you | <page> | [the] user] [<adverbs>] [<be> | get | gets] <arrives> <route>",
            _address,
            'On `/`, click the "Cart" link → the URL is `/cart`',
        ),
        Phrasing(
            "([the] [page | tab | document | browser tab] title [of <at=route>] [<adverbs>]"
            " (<be> | <becomes> | reads | <contains>) | [it | <page>] has the [page] title) <exact>",
            _title,
            'Open `/` and verify the page title is "Corner Shop"',
        ),
        _tail(
            f"[it | <page> | there | <within=place>] [<adverbs>] (<shows> | <be>) {_SO_MANY}"
            f" | {_SO_MANY} [<adverbs>] [<be>] <shown> [in <within=place>]",
            _count,
            '`/cart` shows 2 "Remove" buttons',
        ),
        _row(
            "[there are] no [browser] (console | js | javascript) errors (on | at) <at=route>",
            _loads,
            "No console errors on `/cart`",
        ),
        _tail(
            "[it | <page>] [<adverbs>] (loads | load | loaded | renders | render | opens) [<well>]"
            " | [with | has | shows | there are] (<none> | without [any]) [browser] [console | js | javascript] errors"
            " [in [the] [browser] console] | [the] console (is clean | (has | shows) no errors)",
            _loads,
            "`/profile` loads without console errors",
        ),
        _tail(
            "[with | has | there is] (no | without) horizontal (scroll | scrolling | scrollbar | overflow)",
            _fits,
            "On mobile, `/cart` has no horizontal scroll",
        ),
        _tail(
            "(after | across) [a] [page] (reload | refresh | reloading)",
            _after_reload,
            'On `/cart`, click "Add" → "1 item" is shown after a reload',
        ),
    ),
)
