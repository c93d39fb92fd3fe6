"""What an HTTP response proves."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from runner.checks.assertion import Assertion
from runner.checks.assertions import Comparison, ExpectOutput, ExpectResponse
from runner.checks.comparing import claims_absence, compare
from runner.checks.matchers.includes import parse_json
from runner.checks.outcome import StepOutcome, refuted, unproven
from runner.checks.reading import Reading
from runner.checks.sources.response import Response as ResponseSource
from runner.checks.values import Expect
from runner.http.responses import Response, path_of


def compare_response(step: ExpectResponse, response: Response) -> StepOutcome:
    """Whether it is as the step says. `weigh_response` then tells whether that is a proof."""
    if not response.is_exact:
        return unproven("only `curl` shows a response's status and headers")
    if step.status is not None and step.status != response.status:
        return refuted(f"{response}, not {step.status}\n{response.excerpt()}".strip())
    parts = [
        *([_redirect(step.redirects_to, response)] if step.redirects_to else []),
        *([_json(response)] if step.is_json else []),
        *([_header(step, response)] if step.header else []),
        *([_body(step.text, response, step.match_case)] if step.text and not step.header else []),
    ]
    if not parts and step.status is None:
        return error_in(response) or StepOutcome()
    return min(parts, key=lambda part: (part.outcome != "false", part.outcome == "ok"), default=StepOutcome())


def weigh_response(
    found: StepOutcome, step: Assertion, response: Response, claimed: Sequence[Assertion]
) -> StepOutcome:
    """An error page or a login wall is evidence only where one of the `claimed` assertions expects it."""
    if any(_expects(each, response) for each in (step, *claimed)):
        return found
    if wall := _login_wall(response):
        return wall
    if found.outcome != "ok":
        return found
    is_about_status = isinstance(step, Expect) and getattr(step.value, "part", "") == "status"
    if is_about_absence(step) and response.status >= 300 and not is_about_status:
        return unproven(f"{response}, so what it lacks proves nothing")
    # Error pages repeat the address that was asked for, and carry the site's usual headers and menus.
    is_error = response.status in (404, 405) or response.status >= 500
    if is_error and not _gives_whole_answer(step):
        return unproven(f"{response}, and the item does not say that it should")
    if response.status >= 400 and isinstance(step, ExpectResponse) and step.is_json:
        return unproven(f"{response}: that is JSON, but an error")
    return found


def error_in(response: Response) -> StepOutcome | None:
    """None if the request succeeded."""
    if response.status >= 400 or response.login_redirect:
        return _login_wall(response) or refuted(f"{response}\n{response.excerpt()}".strip())
    return None


def is_about_absence(step: Assertion) -> bool:
    """It could hold, at least in part, because nothing happened."""
    if isinstance(step, Expect):
        return step.is_absence or step.negated or step.matcher in ("differs", "less")
    return step.is_absence or claims_absence(getattr(step, "text", None))


def spells_out_body(step: Assertion, response: Response) -> bool:
    """Not what `curl` prints beside the body, such as its status."""
    if isinstance(step, ExpectOutput):
        return _gives_whole_answer(step) and compare("the body", response.reading, step.text).outcome == "ok"
    if isinstance(step, Expect) and not isinstance(step.value, ResponseSource):
        return _gives_whole_answer(step) and bool(step.value.path)
    return _gives_whole_answer(step)


def _gives_whole_answer(step: Assertion) -> bool:
    """It spells out the body, or values in it, so no general page could satisfy it by chance."""
    match step:
        case ExpectOutput(text=Comparison() as text) | ExpectResponse(header="", text=Comparison() as text):
            return bool(text.equals) or text.json_subset is not None
        case Expect(matcher="equals" | "includes", negated=False, value=source) if not step.is_absence:
            return getattr(source, "part", "body") == "body" and not (source.pattern or source.take)
    return False


def _expects(step: Assertion, response: Response) -> bool:
    """Whether the step says that the answer is this redirect or error."""
    if response.status < 300:
        return False
    match step:
        case ExpectResponse():
            is_about_redirect = bool(step.redirects_to) or step.header.lower() == "location"
            return step.status == response.status or (is_about_redirect and _is_named_redirect(step, response))
        case Expect(value=ResponseSource(part="status")):
            holds = step.compare(Reading(response.status)).outcome == "ok"
            return holds and step.compare(Reading(200)).outcome == "false"
    return False


def _is_named_redirect(step: ExpectResponse, response: Response) -> bool:
    """A redirect to the login page, where another was expected, is a login wall."""
    return response.is_redirect and (not response.login_redirect or compare_response(step, response).outcome == "ok")


def _login_wall(response: Response) -> StepOutcome | None:
    if response.login_redirect:
        return StepOutcome("auth", f"{response.url} redirects to the login page, {response.login_redirect}")
    if response.asks_for_credentials:
        return StepOutcome("auth", f"{response}, and the request carried no credentials")
    return None


def _redirect(wanted: str, response: Response) -> StepOutcome:
    """A query that the item does not mention is free. The host is not."""
    if not response.is_redirect:
        if response.redirects:
            return unproven(f"{response.url} was followed through {', '.join(response.redirects)}; do not follow it")
        return refuted(f"{response}, which is no redirect")
    for place in map(unquote, (response.location, response.headers["location"])):
        without_fragment = place.partition("#")[0]
        forms = {form.rstrip("/") for form in (place, without_fragment, without_fragment.partition("?")[0])}
        if unquote(wanted).rstrip("/") in forms:
            return StepOutcome(detail=str(response))
    if path_of(wanted) == path_of(response.location) and wanted.startswith("/") != response.location.startswith("/"):
        return unproven(f"{response}: the path is that of {wanted}, but the host is another")
    return refuted(f"{response}, not to {wanted}")


def _json(response: Response) -> StepOutcome:
    if response.body is None or not response.whole:
        return unproven("not all of the response's body was kept, so it could not be read as JSON")
    kind = response.headers.get("content-type", "no content type")
    try:
        parse_json(response.body)
    except ValueError as error:
        return refuted(f"{response} with {kind}, and its body is not JSON: {error}\n{response.excerpt()}".strip())
    return StepOutcome() if "json" in kind.lower() else unproven(f"{response} with JSON, but declared as {kind}")


def _header(step: ExpectResponse, response: Response) -> StepOutcome:
    name = step.header.lower().strip(": ")
    if (value := response.headers.get(name)) is None:
        if step.text and step.text.is_absence:
            return StepOutcome(detail=f"it has no {step.header} header")
        return refuted(f"{response} without a {step.header} header")
    if step.text is None:
        return StepOutcome()
    subject, shown = f"the {step.header} header", "" if name == "set-cookie" else response.redact(value)[:300]
    reading = Reading(value, private=name == "set-cookie")
    if name == "content-type":
        reading = Reading(value, spellings=(value.partition(";")[0],))
    elif name == "location":
        place = response.location
        reading = Reading(value, spellings=(place, place.partition("?")[0], place.partition("?")[0].rstrip("/")))
    found = compare(subject, reading, step.text, match_case=step.match_case, shown=shown)
    if (
        name == "content-type"
        and found.outcome == "ok"
        and re.search(r"[/+]json\b", value)
        and response.body
        and response.whole
    ):
        return found if _json(response).outcome == "ok" else unproven(f"{response} with {value}, but not with JSON")
    is_list = name not in ("content-type", "location")
    if found.outcome == "ok" and is_list and step.text.contains and not _is_entry(step.text.contains, value):
        return unproven(f'{subject} has "{step.text.contains}" only as part of another value: {shown}'.strip(": "))
    if name == "location" and found.outcome == "ok" and not _names_host(step.text, response):
        return unproven(f"{response}, which is on another host")
    return found


def _is_entry(wanted: str, value: str) -> bool:
    """Whether it stands between a header's separators. `name=` may go on with a value, and a product with a version."""
    words = r"\s+".join(map(re.escape, wanted.split()))
    before = r"""(?<![^\s,;="'<])""" if wanted[0] not in "=;,." else ""
    after = r"""(?![^\s,;="'>/])(?!/\D)""" if wanted[-1] not in "=;,_/" else ""
    return re.search(before + words + after, value, re.IGNORECASE) is not None


def _names_host(wanted: Comparison, response: Response) -> bool:
    """A Location that leaves the app must be expected to: the route alone does not satisfy the comparison."""
    if response.location.startswith("/") or wanted.is_absence:
        return True
    route = "/" + "".join(response.location.split("/", 3)[3:])
    return compare("", Reading(route), wanted).outcome != "ok"


def _body(wanted: Comparison, response: Response, match_case: bool) -> StepOutcome:
    if response.body is None:
        return unproven("the command does not keep the response's body")
    subject = f"the body of {response.url} ({response.status})"
    return compare(subject, response.reading, wanted, match_case=match_case, shown=response.excerpt())
