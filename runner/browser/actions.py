"""Does to a page what a person would."""

from __future__ import annotations

import asyncio
import mimetypes
import re
import time
from pathlib import PurePath
from typing import TYPE_CHECKING

from runner.browser.context import DESKTOP
from runner.browser.failures import gist, playwright_error
from runner.browser.locators import POLL_SECONDS, Elements
from runner.browser.page_text import mentions
from runner.checks import actions as act
from runner.checks.matching import tidy
from runner.checks.outcome import StepFailed
from runner.checks.target import Target
from runner.system.files import MAX_FILE_BYTES, inside
from runner.system.links import read_unlinked

if TYPE_CHECKING:
    from playwright.async_api import FilePayload, Page

_KEYS = {
    "ctrl": "Control",
    "cmd": "ControlOrMeta",
    "command": "ControlOrMeta",
    "⌘": "ControlOrMeta",
    "option": "Alt",
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
    "spacebar": "Space",
    "controlormeta": "ControlOrMeta",
    **{f"page{way}": f"Page{way.title()}" for way in ("up", "down")},
    **{
        spelling: f"Arrow{way.title()}"
        for way in ("up", "down", "left", "right")
        for spelling in (way, f"arrow{way}", f"{way}arrow")
    },
}


class Hands:
    def __init__(self, elements: Elements) -> None:
        self.elements = elements
        self.window = elements.window

    async def do(self, step: act.Action) -> None:
        """Returns as soon as the action is done, which may be before the page has answered it."""
        try:
            await self._do(step)
        except playwright_error() as error:
            if "action done" in str(error) or "Download is starting" in str(error):
                return  # only the navigation that it caused is slow, and settling waits for that
            if halt := self._explain(step, error):
                await self.window.call("widths")  # a page that hangs is the better explanation
                raise halt from None
            raise

    async def _do(self, step: act.Action) -> None:
        match step:
            case act.Open():
                self.window.typed.clear()
                await self.window.goto(self.window.addresses.resolve(step.url))
            case act.Navigate():
                await self._navigate(step)
            case act.Emulate():
                await self._emulate(step)
            case act.AnswerDialogs():
                self.window.journal.answer = step
            case act.Click():
                await self._click(step)
            case act.Fill():
                await self._fill(step)
            case act.Select():
                await self._select(step.target, step.option)
            case act.SetChecked():
                await self._check(step)
            case act.Press():
                await self._press(step)
            case act.Drag():
                await self._drag(step)
            case act.Upload():
                await self._upload(step)
            case _:
                raise StepFailed("unproven", f"the browser cannot {step}")

    def _explain(self, step: act.Action, error: Exception) -> StepFailed | None:
        message, target = gist(error), getattr(step, "target", None)
        if step.navigates and message.startswith("Timeout"):
            return StepFailed("timeout", f"could not {step}: no answer in {self.window.timeouts.navigation:g} s")
        if message.startswith("net::"):
            return StepFailed("false", f"could not {step}: {message.partition(' ')[0]}")
        if covers := re.findall(r"- (<.*?>).* intercepts pointer events", str(error)):
            return StepFailed("missing", f"{target} is covered by {self.window.quote(covers[-1])}")
        if message.startswith("Timeout"):
            state = re.findall(r"element is (not \w+|outside of the viewport)", str(error))
            return StepFailed("missing", f"{target} is {state[-1] if state else 'not ready to be used'}")
        if re.search("Unknown key|Malformed value|Cannot type text|cannot be filled|is not an? <|strict mode", message):
            return StepFailed("stuck", f"{target or 'the page'} cannot be used like that: {message}")
        return None

    async def _navigate(self, step: act.Navigate) -> None:
        window, page = self.window, self.window.page
        if step.to in ("next_tab", "first_tab"):
            window.page = window.context.pages[0] if step.to == "first_tab" else await self._next_tab()
            await window.page.bring_to_front()
            return
        if step.to == "new_visitor":
            async with window.responsive():
                await page.evaluate("sessionStorage.clear()")
                url = page.url
                await page.goto("about:blank")  # or the page would write its state back as it unloads
                await window.context.set_storage_state({"cookies": [], "origins": []})
            await window.goto(url)
        else:
            move = {"reload": page.reload, "back": page.go_back, "forward": page.go_forward}[step.to]
            await move(wait_until="commit")
        if step.to != "back":  # on the way back the browser itself refills a form
            window.typed.clear()
        if not window.url:
            raise StepFailed("missing", "there is no page to go back to")

    async def _next_tab(self) -> Page:
        deadline = time.monotonic() + self.window.timeouts.expect
        while self.window.context.pages[-1] == self.window.page or self.window.context.pages[-1].url == "":
            if time.monotonic() > deadline:
                raise StepFailed("missing", "no new tab was opened")
            await asyncio.sleep(POLL_SECONDS)
        return self.window.context.pages[-1]

    async def _emulate(self, step: act.Emulate) -> None:
        page = self.window.page
        async with self.window.responsive():
            if step.width or step.height:
                width = step.width or DESKTOP["width"]
                await page.set_viewport_size({"width": width, "height": step.height or DESKTOP["height"]})
            if step.color_scheme:
                await page.emulate_media(color_scheme=step.color_scheme)

    async def _click(self, step: act.Click) -> None:
        element, _ = await self.elements.usable(step.target, "use", enabled=step.how.endswith("click"))
        match step.how:
            case "hover":
                await element.hover()
            case "focus":
                await element.focus()
            case "scroll to":
                await element.scroll_into_view_if_needed()
            case "double-click":
                await element.dblclick()
            case "right-click":
                await element.click(button="right")
            case _:
                await element.click()

    async def _check(self, step: act.SetChecked) -> None:
        element, control = await self.elements.usable(step.target, "check")
        if control["checked"] is None:
            raise StepFailed("missing", f"{step.target} is a {control['role']} element, which cannot be checked")
        if control["checked"] != step.checked:
            await element.click()

    async def _fill(self, step: act.Fill) -> None:
        element, control = await self.elements.usable(step.target, "fill")
        if control["tag"] == "select":
            return await self._select(step.target, step.value)
        self.window.typed.append(step.value)
        if step.by_key:
            await element.clear()
            return await element.press_sequentially(step.value, timeout=self.window.timeouts.navigation * 1000)
        return await element.fill(step.value)

    async def _select(self, target: Target, option: str) -> None:
        if target == Target():
            target = Target(role="combobox")
        element, control = await self.elements.usable(target, "select")
        self.window.typed.append(option)
        if control["tag"] == "select":
            await element.focus()
            await element.select_option(index=self._option(target, option, control["options"]))
            return
        if control["role"] not in ("listbox", "radiogroup", "group"):
            await element.click()
            await self.window.settle()
        offered = [Target(role=role, name=option) for role in ("option", "radio", "menuitem")]
        found = [one for one in offered if (await self.elements.read(one, "use")).facts]
        if not found and control["tag"] == "input":
            await self._fill(act.Fill(target=target, value=option))
        await self._click(act.Click(target=found[0] if found else Target(name=option)))

    def _option(self, target: Target, wanted: str, options: list[list[str]]) -> int:
        plain = tidy(wanted).strip()
        for test in (
            lambda label, value: label == plain,
            lambda label, value: plain.casefold() in (label.casefold(), value.casefold()),
            lambda label, value: mentions([label], plain),
        ):
            indexes = [index for index, (label, value) in enumerate(options) if test(label, value)]
            if len({options[index][0] for index in indexes}) > 1:
                raise StepFailed("stuck", f'"{wanted}" could be any of {len(indexes)} options of {target}')
            if indexes:
                return indexes[0]
        labels = ", ".join(self.window.quote(label, 30) for label, _ in options[:10])
        raise StepFailed("missing", f'{target} has no option "{wanted}", only {labels}')

    async def _press(self, step: act.Press) -> None:
        parts = [part.strip() for part in re.split(r"(?<=.)\+", step.key.strip())]
        names = [_KEYS.get(part.lower().replace(" ", ""), part) or "Space" for part in parts]
        if len(names) > 1 and len(names[-1]) == 1 and "shift" not in step.key.lower():
            names[-1] = names[-1].lower()  # "Ctrl+K" is written with a capital, and typed without
        key = "+".join(name.title() if len(name) > 1 and (name.islower() or name.isupper()) else name for name in names)
        if step.target:
            element, _ = await self.elements.usable(step.target, "use")
            await element.press(key)
        else:
            async with self.window.responsive():
                await self.window.page.keyboard.press(key)

    async def _drag(self, step: act.Drag) -> None:
        source, _ = await self.elements.usable(step.target, "")
        destination, _ = await self.elements.usable(step.onto, "", enabled=False)
        await source.drag_to(destination, steps=8)

    async def _upload(self, step: act.Upload) -> None:
        file = self._file(step)
        element, control = await self.elements.usable(step.target, "upload")
        if control["type"] == "file":
            await element.set_input_files(file)
            return
        async with self.window.page.expect_file_chooser() as chooser:
            await element.click()
        await (await chooser.value).set_files(file)

    def _file(self, step: act.Upload) -> FilePayload:
        content = self._of_checkout(step.file) if step.content is None else step.content.encode()
        kind = mimetypes.guess_type(step.file)[0] or "application/octet-stream"
        return {"name": PurePath(step.file).name, "mimeType": kind, "buffer": content}

    def _of_checkout(self, name: str) -> bytes:
        root, limit = self.window.addresses.site.root, 10 * MAX_FILE_BYTES
        path = inside(root, name)
        # The bytes go to the code under test, which could have made the project's folder itself a link.
        if path and path.is_relative_to(root) and ".git" not in path.parts:
            content = read_unlinked(path, limit + 1)
            if content is not None and len(content) <= limit:
                return content
        raise StepFailed("unproven", f"{name} is not a file of the checkout that can be uploaded")
