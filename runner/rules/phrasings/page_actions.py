"""What a person does in the browser, and where."""

import re

from runner.checks import actions as act
from runner.checks.check import Step
from runner.checks.target import Target
from runner.rules.parse_state import Meaning, ParseState, Phrasing, SourcedStep, Table, Topic, unchanged
from runner.rules.patterns import Captures
from runner.rules.programs import names

_KEY_NAMES = names("""Enter Escape Esc Tab Space Backspace Delete Home End Shift Alt Control Ctrl Meta Cmd PageUp
    PageDown ArrowUp ArrowDown ArrowLeft ArrowRight Up Down Left Right""")
_KEYS = {name.lower(): name for name in _KEY_NAMES} | {"return": "Enter"}
_CLICKS = {"double": "double-click", "right": "right-click", "hover": "hover", "focus": "focus", "scrol": "scroll to"}


def on_page(state: ParseState) -> ParseState:
    return state if state.last.kind == "page" else state.add(Topic("page"))


def do(state: ParseState, *steps: Step) -> ParseState:
    state = on_page(state)
    return state.amend(state.last.then(*steps)).but(again=None)


def at_first(state: ParseState, step: Step) -> ParseState:
    state = on_page(state)
    return state.amend(state.last.but(steps=(SourcedStep(step), *state.last.steps)))


def located(state: ParseState, route: str) -> ParseState | None:
    """A page that is named after what is done on it is still opened first."""
    opened = [entry.step.url for entry in on_page(state).last.steps if entry.step.do == "open"]
    if opened:
        return state if opened[-1] == route else None
    return at_first(state, act.Open(url=route))


def open_route(state: ParseState, found: Captures) -> ParseState | None:
    follows_a_route = state.link != "." and state.last.uses_a_page and state.last.steps[-1].step.do == "open"
    if "opens" not in found and (follows_a_route or state.told_to_run):
        return None  # A list of routes, or a chat command such as /help.
    opened = act.Open(url=found.get("route", "/"))
    return state if [entry.step for entry in state.last.steps[-1:]] == [opened] else do(state, opened)


def _on(state: ParseState, found: Captures) -> ParseState | None:
    route = found.get("route", "/")
    return do(state, act.Open(url=route)) if state.link else located(state, route)


def _click(state: ParseState, found: Captures) -> ParseState | None:
    how = next((how for start, how in _CLICKS.items() if found["clicks"].startswith(start)), "click")
    target = found.get("target") or Target(name=found["plain"])
    if "place" in found:
        if target.within:
            return None
        target = target.replace(within=found["place"])
    click = act.Click(target=target).replace(how=how)
    if "again" in found and click not in (*state.earlier_steps, *(entry.step for entry in state.last.steps)):
        return None
    return do(state, *[click] * (1 + ("twice" in found)))


def _field(found: Captures, role: str) -> Target:
    """With no name, it is the page's only field of its kind."""
    name = found.get("plain") or found.get("topics")
    target: Target = found.get("target") or (Target(name=name) if name else Target(role=role))
    return target


def _fill(state: ParseState, found: Captures) -> ParseState:
    return do(state, act.Fill(target=_field(found, "textbox"), value=found.get("value") or found.get("variable", "")))


def _fill_too(state: ParseState, found: Captures) -> ParseState | None:
    return _fill(state, found) if state.last.steps and state.last.steps[-1].step.do == "fill" else None


def _select(state: ParseState, found: Captures) -> ParseState:
    return do(state, act.Select(target=_field(found, "combobox"), option=found["value"]))


def _check(state: ParseState, found: Captures) -> ParseState | None:
    if found["target"].role not in ("", "checkbox", "radio") or state.last.kind in ("command", "request", "file"):
        return None
    return do(state, act.SetChecked(target=found["target"], checked=not found["ticks"].startswith("un")))


def _press(state: ParseState, found: Captures) -> ParseState | None:
    if found.get("text", "").lower() in ("delete", "home", "end", "up", "down") and "key" not in found:
        return None  # In quotes, these are more often buttons.
    parts = re.split(r" ?\+ ?", (found.get("text") or found["keys"]).lower())
    if not all(part in _KEYS or len(part) == 1 for part in parts):
        return None
    return do(state, act.Press(key="+".join(_KEYS.get(part, part) for part in parts), target=found.get("target")))


def _row(pattern: str, meaning: Meaning, example: str) -> Phrasing:
    return Phrasing(pattern, meaning, example, place="start")


def _goes(to: str) -> Meaning:
    return lambda state, _: do(state, act.Navigate(to="reload").replace(to=to))


PLACE = "([the] [page] <route> [page | route] | [the] (home page | homepage))"
_FIELD = "(<target=control> | [the] <plain> | [the] <topics> (field | input | box | dropdown))"
_VALUE = "(<value=exact> | <variable>)"

TABLE = Table(
    "In the browser: steps",
    "Name the route, and put what is on the screen in quotes. Steps alone are no tick, but the item below or the "
    "items nested under them go on from that page.",
    (
        _row(
            f"[<opens>] {PLACE} [in (a | the) browser] | <opens> the (app | site)",
            open_route,
            'Go to `/cart` and verify the page shows "Your cart"',
        ),
        Phrasing(
            "after <acting> | (start | run) [the] (dev server | app | server | site) [locally] (and | , | ;) [then]",
            unchanged,
            'After clicking "Add" on `/cart`, "1 item" appears',
            place="lead",
        ),
        Phrasing(f"(on | at | from) {PLACE}", _on, 'On `/cart`, "Total" is shown'),
        _row(
            f"(fill | fills | filled | filling) [in | out] {_FIELD} with {_VALUE}"
            f" | (type | typing | typed | enter | entering | entered) {_VALUE} [(in | into | as) {_FIELD}]"
            " | (clear | clearing) <target=control>",
            _fill,
            'On `/signup`, type "Ada" into the "Name" field → the "Join" button is enabled',
        ),
        Phrasing(
            f"<target=control> with {_VALUE} | {_VALUE} into <target=control>",
            _fill_too,
            'On `/signup`, fill "Name" with "Ada" and "City" with "Oslo", click "Join" → "Welcome" appears',
            after=("page",),
            place="start",
        ),
        _row(
            f"(select | selecting | selected | choose | choosing | pick) <value=exact>"
            f" [(in | from | as | for) ({_FIELD} | the (dropdown | select))]",
            _select,
            'On `/signup`, select "Pro" in "Plan" → "$9 a month" appears',
        ),
        _row("<ticks> <target=control>", _check, 'On `/todos`, check the checkbox next to "Milk" → "0 left" appears'),
        _row(
            "(press | pressing | pressed | hit) [the] (<text> | <keys>) [<key>] [(in | on) <target=control>]",
            _press,
            'On `/`, press Ctrl+K → the "Search" dialog opens',
        ),
        _row(
            "[in <place> [,]] <clicks> [on | over] (<target=control> | <plain>) [<again> | <twice>]",
            _click,
            'On `/cart`, click "Add" and confirm "1 item" appears',
        ),
        _row(
            "[after] [a] [page] (reload | reloading | reloaded | refresh | refreshing | hard refresh) [the page"
            " | page]",
            _goes("reload"),
            'On `/cart`, click "Add", reload, and verify "1 item" is still shown',
        ),
        _row(
            "(go | going | navigate) back",
            _goes("back"),
            'On `/`, click the "Cart" link, go back → the URL is `/`',
        ),
    ),
)
