"""Actions as statements."""

import mimetypes
from pathlib import PurePath

from runner.browser.actions import key_name
from runner.browser.profile import Profile
from runner.checks import actions as act
from runner.checks import conditions
from runner.checks.target import Target
from runner.export.code import Code, Inexpressible, call, escape, form, name, regex
from runner.export.locators import Purpose, locator, visible
from runner.export.script import Script

_CLICKS = {"double-click": "dblclick", "right-click": "click", "scroll to": "scroll_into_view_if_needed"}


def write_action(script: Script, step: act.Action, matched: Target | None) -> None:
    if isinstance(step, act.Request):
        script.settle(step)
        sent = Code("request", "api").call(
            "fetch",
            step.url,
            method=step.method.upper() if step.method.upper() != "GET" else None,
            headers=_headers(step) or None,
            data=step.body or None,
            max_redirects=None if step.follow_redirects else 0,
        )
        script.response = script.declare("answer", sent.awaited)
    elif step.medium != "browser":
        raise Inexpressible("it runs a command")
    elif not _write_condition(script, step):
        _write_page_action(script, step, matched)
    if isinstance(step, act.Open):
        script.opened.append(script.seen(step))
    script.busy += [one for one in script.opened if step.medium != "browser" or one == script.seen(step)]


def request_pattern(request: str) -> Code:
    """For the "METHOD /path?query" by which `watch` names a request."""
    method, _, path = request.strip().rpartition(" ")
    rest = "$" if "?" in path else r"(\?|$)"
    return regex(f"^{escape(method.strip().upper()) or '.+?'} {'.*'.join(map(escape, path.split('*')))}{rest}")


def _headers(step: act.Request) -> dict[str, str]:
    if not step.body or any(header.lower() == "content-type" for header in step.headers):
        return step.headers
    is_json = step.body.lstrip().startswith(("{", "["))
    return step.headers | {"Content-Type": "application/json" if is_json else "application/x-www-form-urlencoded"}


def _write_condition(script: Script, step: act.Action) -> bool:
    page, seen = script.page(step), script.seen(step)
    match step:
        case conditions.Stub():
            answer = {"status": step.status, "body": step.body, "headers": {"content-type": step.content_type}}
            script.do(seen.call("intercept", request_pattern(step.request), answer))
        case conditions.FailRequests() | conditions.Hold():
            how = "hold" if isinstance(step, conditions.Hold) else "abort"
            script.do(seen.call("intercept", request_pattern(step.request), how))
        case conditions.Release():
            script.do(seen.call("release", *([request_pattern(step.request)] if step.request else [])))
        case conditions.Offline():
            script.settle(step)
            script.do(seen.call("set_offline", step.offline))
        case conditions.AdvanceClock():
            script.settle(step)
            script.do(page.then(name("clock")).call("run_for", step.seconds * 1000))
        case conditions.Wait():
            script.do(page.call("wait_for_timeout", step.seconds * 1000))
        case act.AnswerDialogs():
            script.add(seen.call("answer_dialogs", step.accept, *([step.text] if step.text else [])))
        case act.Emulate():  # A device is an option of the context.
            if step.width or step.height:
                script.do(page.call("set_viewport_size", Profile().emulating(step).viewport))
            if step.color_scheme:
                script.do(page.call("emulate_media", color_scheme=step.color_scheme))
        case _:
            return False
    return True


def _write_page_action(script: Script, step: act.Action, matched: Target | None) -> None:
    page = script.page(step)

    def element(target: Target, purpose: Purpose = "control") -> Code:
        return visible(locator(page, target, purpose, matched))

    match step:
        case act.Open():
            script.settle(step)  # Leaving a page cancels what it was still saving.
            if step.new_tab:
                script.add(form("{0} = {1}", "{0} = {1}", page, _context(page).call("new_page").awaited))
            script.do(page.call("goto", step.url))
        case act.Navigate():
            _write_navigation(script, step)
        case act.Click():
            button = "right" if step.how == "right-click" else None
            script.do(element(step.target).call(_CLICKS.get(step.how, step.how), button=button))
        case act.Fill() if step.by_key:
            script.do(element(step.target, "field").call("clear"))
            script.do(element(step.target, "field").call("press_sequentially", step.value))
        case act.Fill():
            script.do(element(step.target, "field").call("fill", step.value))
        case act.Select():
            target = Target(role="combobox") if step.target == Target() else step.target
            script.do(call("choose", element(target, "field"), step.option))
        case act.SetChecked():
            script.do(locator(page, step.target, "field", matched).call("check" if step.checked else "uncheck"))
        case act.Press():
            if not step.target:
                script.settle(step)  # No element is waited for, and the page may not listen yet.
            keyboard = element(step.target, "field") if step.target else page.then(name("keyboard"))
            script.do(keyboard.call("press", key_name(step.key)))
        case act.Type():
            script.settle(step)
            script.do(page.then(name("keyboard")).call("type", step.value))
        case act.Drag():
            script.do(element(step.target).call("drag_to", visible(locator(page, step.onto)), steps=8))
        case act.Upload():
            found = locator(page, step.target, "control" if matched else "field", matched)
            script.do(call("upload", found, _file(step)))
        case _:
            raise Inexpressible("Playwright has no such action")


def _write_navigation(script: Script, step: act.Navigate) -> None:
    page = script.page(step)
    script.settle(step)  # Leaving a page cancels what it was still saving.
    match step.to:
        case "reload" | "back" | "forward":
            script.do(page.call("reload" if step.to == "reload" else f"go_{step.to}"))
        case "next_tab":
            script.add(form("{0} = await {1}.newTab()", "{0} = {1}.new_tab()", page, script.seen(step)))
        case "first_tab":
            script.add(form("{0} = {0}.context().pages()[0]", "{0} = {0}.context.pages[0]", page))
        case "new_visitor":
            script.do(page.call("evaluate", "localStorage.clear(), sessionStorage.clear()"))
            script.do(_context(page).call("clear_cookies"))
            script.do(page.call("reload"))


def _context(page: Code) -> Code:
    return page.then(Code("context()", "context"))


def _file(step: act.Upload) -> object:
    if step.content is None:
        return step.file
    return {
        "name": PurePath(step.file).name,
        "mimeType": mimetypes.guess_type(step.file)[0] or "application/octet-stream",
        "buffer": form("Buffer.from({})", "{}.encode()", step.content),
    }
