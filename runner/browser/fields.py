"""Types into fields, picks options and uploads files, as a person does."""

from __future__ import annotations

import mimetypes
import re
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from runner.browser import dates, pointer, scripts
from runner.browser.context import PageContext
from runner.browser.failures import playwright_error
from runner.browser.locators import Control, find, usable
from runner.browser.settling import settle
from runner.checks import actions as act
from runner.checks.matching import has_phrase, tidy
from runner.checks.outcome import StepFailed
from runner.checks.target import Target
from runner.system.files import MAX_FILE_BYTES, inside
from runner.system.links import read_unlinked

if TYPE_CHECKING:
    from playwright.async_api import FilePayload

_MOST_KEYS = 100
"""Of a longer text, a person pastes the beginning."""
_ACCESS = f"(all) => all.map((one) => ({scripts.CALL_ON_ELEMENT})(one, ['accessTo']))"


async def click(context: PageContext, control: Control) -> None:
    press = control.locator.tap if context.profile.device else control.locator.click
    try:
        await press()
    except playwright_error() as error:
        # Playwright waits for it to stand still. A person clicks a button that bounces for ever.
        if "element is not stable" not in str(error) or re.search("intercepts pointer|performing", str(error)):
            raise
        await press(force=True)


async def fill(context: PageContext, control: Control, step: act.Fill) -> None:
    if control.tag == "select":
        await select(context, control, step.target, step.value)
    elif control.readonly and control.has_picker:
        raise StepFailed("stuck", f"{step.target} takes no typing: say what to click in its picker")
    elif control.has_stand_in:
        await click(context, control)
        await _type_over(context, step, is_empty=False)
    else:
        await _get_to(context, control, step.target)
        await _enter(context, control, step)


async def _get_to(context: PageContext, control: Control, target: Target) -> None:
    """Playwright gives the focus to a field through whatever lies over it. A person clicks there, and sees."""

    async def access() -> list[str]:
        async with context.responsive():
            found: list[str] = await control.locator.evaluate_all(_ACCESS)
        return found

    if not control.may_be_veiled or await access() != ["veiled"]:
        return
    await settle(context, thorough=True)
    if await access() == ["veiled"] and (centre := await pointer.centre_of(control)):
        await context.page.mouse.click(*centre)
        await settle(context)
    if await access() not in (["clear"], ["focused"]):
        raise StepFailed("stuck", f"something lies over {target}, and a click there does not reach it")


async def _enter(context: PageContext, control: Control, step: act.Fill) -> None:
    if control.type in dates.FIELD_TYPES:
        await control.locator.fill(dates.field_value(step.value, control.type, context.profile.locale))
        await context.page.keyboard.press("Shift")  # A page may wait for a key to come up.
    elif control.role == "group":
        await _type_into_parts(context, control, step)
    elif control.type in ("range", "color", "week") or not control.takes_keys:
        await control.locator.fill(step.value)
    else:
        known = len(context.traffic.exchanges)
        await control.locator.focus()
        if any(not one.writes for one in context.traffic.exchanges[known:]):
            await settle(context)  # A field may load its code or its suggestions only now, and would lose the keys.
        await _type_over(context, step, is_empty=control.is_empty)


async def _type_into_parts(context: PageContext, control: Control, step: act.Fill) -> None:
    """A date or a code may have a field for each part, and move the cursor on by itself."""
    parts = control.locator.locator("input:visible, [contenteditable=true]:visible")
    if not await parts.count():
        raise StepFailed("stuck", f"{step.target} has no field to type into")
    await parts.first.focus()
    await _type_over(context, step, is_empty=True)
    taken = await parts.evaluate_all("(all) => all.map((one) => one.value ?? one.textContent).join('')")
    if re.sub(r"\W", "", taken) != re.sub(r"\W", "", step.value):
        raise StepFailed("stuck", f'the parts of {step.target} did not take "{step.value}" in one go: name each')


async def _type_over(context: PageContext, step: act.Fill, *, is_empty: bool) -> None:
    keyboard = context.page.keyboard
    pasted = "" if step.by_key else step.value[:-_MOST_KEYS]
    async with context.responsive():
        if not is_empty:
            await keyboard.press("ControlOrMeta+a")
        if not step.value:
            await keyboard.press("Delete")
        # As keys, a line break might send the form, and a tab would leave the field.
        for part in filter(None, [pasted, *re.split(r"([\r\n\t]+)", step.value[len(pasted) :])]):
            await (keyboard.insert_text(part) if part is pasted or part[0] in "\r\n\t" else keyboard.type(part))
        if not step.value[-1:].isascii():  # Playwright has no key for it, and a page may wait for one to come up.
            await keyboard.press("Shift")


async def select(context: PageContext, control: Control, target: Target, option: str) -> None:
    if control.tag != "select":
        await _pick(context, control, target, option)
        return
    index = _option_index(context, target, option, control.options)
    if not control.has_stand_in:
        await _get_to(context, control, target)
        await control.locator.focus()
        await control.locator.select_option(index=index)
        return
    label = control.options[index][0]
    try:
        await _pick(context, control, target, label)
    except StepFailed as failed:  # The field has the option, so the widget may only be one that the runner cannot use.
        raise StepFailed(
            "unproven", f"the widget that stands in for {target} could not be used: {failed.detail}"
        ) from None


async def _pick(context: PageContext, control: Control, target: Target, option: str) -> None:
    """From a dropdown that the page draws itself."""
    if control.has_stand_in or control.role not in ("listbox", "radiogroup", "group"):
        await click(context, control)
        await settle(context)
    choice = await _offered(context, option)
    if not choice and control.tag == "input":
        await fill(context, control, act.Fill(target=target, value=option))
        await settle(context)
        choice = await _offered(context, option)
    await click(context, await usable(context, choice or Target(name=option), "use"))


async def _offered(context: PageContext, option: str) -> Target | None:
    for role in ("option", "radio", "menuitem", "listitem"):
        found = await find(context, Target(role=role, name=option), "use")
        if found.facts and (role != "listitem" or len(found.facts) == 1):
            return Target(role=role, name=option)
    return None


def _option_index(context: PageContext, target: Target, wanted: str, options: list[list[str]]) -> int:
    plain = tidy(wanted).strip()
    for test in (
        lambda label, value: label == plain,
        lambda label, value: plain.casefold() in (label.casefold(), value.casefold()),
        lambda label, value: has_phrase(label, plain, ignore_case=True),
    ):
        indexes = [index for index, (label, value) in enumerate(options) if test(label, value)]
        if len({options[index][0] for index in indexes}) > 1:
            raise StepFailed("stuck", f'"{wanted}" could be any of {len(indexes)} options of {target}')
        if indexes:
            return indexes[0]
    labels = ", ".join(context.quote(label, 30) for label, _ in options[:10])
    raise StepFailed("missing", f'{target} has no option "{wanted}", only {labels}')


async def set_checked(context: PageContext, control: Control, step: act.SetChecked) -> None:
    if control.checked is None:
        raise StepFailed("missing", f"{step.target} is a {control.role} element, which cannot be checked")
    if control.checked != step.checked:
        await click(context, control)


async def upload(context: PageContext, control: Control, step: act.Upload) -> None:
    content = _of_checkout(context.settings.checkout, step.file) if step.content is None else step.content.encode()
    kind = mimetypes.guess_type(step.file)[0] or "application/octet-stream"
    file: FilePayload = {"name": PurePath(step.file).name, "mimeType": kind, "buffer": content}
    if control.type == "file":
        await control.locator.set_input_files(file)
        return
    async with context.page.expect_file_chooser() as chooser:
        await click(context, control)
    await (await chooser.value).set_files(file)


def _of_checkout(root: Path, name: str) -> bytes:
    path, limit = inside(root, name), 10 * MAX_FILE_BYTES
    # The bytes go to the code under test, which could have made the project's folder itself a link.
    if path and path.is_relative_to(root) and ".git" not in path.parts:
        content = read_unlinked(path, limit + 1)
        if content is not None and len(content) <= limit:
            return content
    raise StepFailed("unproven", f"{name} is not a file of the checkout that can be uploaded")
