"""Who looks at a page, and on what screen."""

import re

from runner.checks.actions import Emulate
from runner.rules.parse_state import ParseState, Phrasing, Table
from runner.rules.patterns import Captures
from runner.rules.phrasings.page_actions import at_first, do, on_page

_SIZE = re.compile(r"(\d{3,4}) ?(?:px)?(?: ?[x×] ?(\d{3,4}) ?(?:px)?)?")
_DEVICES = {"mobile": "phone", "phone": "phone", "phones": "phone", "tablet": "tablet", "tablets": "tablet"}
_SIZES = {"phone": (390, 844), "tablet": (820, 1180), "": (1280, 720)}
_ANYONE = ("user", "regular", "normal")

_VIEWPORT = "[viewport | width | view | screen | size | layout | breakpoint | wide]"
SCREEN = f"(<device> {_VIEWPORT} ['(' <size> {_VIEWPORT} ')' | [at | , | —] <size> {_VIEWPORT}] | <size> {_VIEWPORT})"


def screen(state: ParseState, found: Captures) -> ParseState | None:
    """ "On mobile" is a phone, with touch and its user agent. Resizing a window makes it no phone."""
    size = _SIZE.fullmatch(found.get("size", ""))
    if ("size" in found and not size) or state.last.kind not in ("page", "label", "unread"):
        return None
    device = _DEVICES.get(found.get("device", ""), "")
    step = Emulate().replace(device=device)
    if size:
        step = step.replace(width=int(size[1]), height=int(size[2] or 844))
    elif "resize" in found or not device:
        step = Emulate(width=_SIZES[device][0], height=_SIZES[device][1])
    if "resize" in found:
        return do(state, step.replace(device=""))
    earlier = [entry.step for topic in state.topics for entry in topic.steps if isinstance(entry.step, Emulate)]
    if any(each.device not in ("", step.device) for each in earlier):
        return None  # A phone does not turn back into a desktop.
    if state.link and state.link != "(" and state.last.judged:
        return do(state, step)
    if step in earlier[-1:]:
        return on_page(state)
    return None if any(entry.step.do == "emulate" for entry in state.last.steps) else at_first(state, step)


def _in_brackets(state: ParseState, found: Captures) -> ParseState | None:
    return screen(state, found) if state.link == "(" else None


def _as_user(state: ParseState, found: Captures) -> ParseState | None:
    name = (found.get("text") or found.get("topic", "")).lower()
    if name in ("documented", "intended", "described") or _has_begun(state):
        return None
    if known := known_user(state, {**found, "topic": name}):
        return known
    if state.user or state.signed_out:
        return None
    return on_page(state).but(user="" if name in _ANYONE else name, signed_in=state.signed_in or "signs_in" in found)


def known_user(state: ParseState, found: Captures) -> ParseState | None:
    """A user of the config, anyone who is signed in, or nobody. One Check has one of these."""
    login = state.project.config.login
    user = next((user for user in (login.users if login else ()) if user.lower() == found.get("topic", "").lower()), "")
    if _has_begun(state):
        return None
    if "signed_out" in found:
        return None if state.user or state.signed_in else on_page(state).but(signed_out=True)
    if state.signed_out or (user and state.user not in ("", user)):
        return None
    if user:
        return on_page(state).but(user=user)
    return on_page(state).but(signed_in=True) if "signed_in" in found else None


def _has_begun(state: ParseState) -> bool:
    """A user named after the clause that used the page is a second user."""
    return bool(state.link) and any(topic.kind == "page" and topic.judged for topic in state.topics)


TABLE = Table(
    "In the browser: screens and users",
    "A user's name is one of `login.users`.",
    (
        Phrasing(
            f"(on | at | in | with | using | <resize> [the (window | browser | viewport)] to) [a | the] {SCREEN}",
            screen,
            'On mobile, `/` shows the "Menu" button',
        ),
        Phrasing(f"{SCREEN} <closing>", _in_brackets, '`/` shows the "Menu" button (375px)', after=("page",)),
        Phrasing(
            "[when | while] [<signs_in>] as [a | an | the] (<signed_in> | <signed_out> | <text> | <topic>)"
            " [user | visitor]",
            _as_user,
            'As admin, open `/users` and verify it shows "Invite"',
        ),
        Phrasing(
            "(when | while) <signed_in> | [when | while] <signed_out=logged_out>",
            known_user,
            "When signed out, `/account` redirects to `/login`",
        ),
    ),
)
