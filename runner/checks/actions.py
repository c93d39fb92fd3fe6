"""Steps that do something. Alone they prove nothing. `str(step)` says it in words, for reviewers."""

from typing import ClassVar, Literal

from runner.checks.step import BaseStep, Medium
from runner.checks.target import Target


class Action(BaseStep):
    navigates: ClassVar[bool] = False
    """It goes to a page, rather than using one."""
    arranges: ClassVar[bool] = False
    """It only sets the scene, so it is not the cause of a claimed change."""


class Run(Action):
    """Runs a bash command. Its exit status is judged only by an `expect_exit` that follows."""

    medium: ClassVar[Medium] = "command"
    do: Literal["run"] = "run"
    command: str
    folder: str = ""
    needs_server: bool = False
    """Start the app first. Its address is in $BASE_URL and $PORT."""
    serves: bool = False
    """It is a server that never exits: it ends with status 0 once it listens on a port, and is then stopped."""

    def describe(self) -> str:
        return f"{'start' if self.serves else 'run'} `{self.command}`" + (f" in {self.folder}" if self.folder else "")


class Probe(Action):
    """Runs a throwaway script that calls the project's code and prints the values that it gets. It must not crash."""

    medium: ClassVar[Medium] = "command"
    do: Literal["probe"] = "probe"
    language: Literal["python", "node", "bash"]
    script: str
    folder: str = ""
    needs_server: bool = False

    def describe(self) -> str:
        return f"run a {self.language} probe: `{self.script}`"


class Request(Action):
    """Sends an HTTP request to a path of the app. It has none of a browser's cookies."""

    medium: ClassVar[Medium] = "command"
    do: Literal["request"] = "request"
    url: str
    method: str = "GET"
    headers: dict[str, str] = {}
    body: str = ""
    follow_redirects: bool = False

    def describe(self) -> str:
        return f"send {self.method} {self.url}" + (f" with `{self.body}`" if self.body else "")


class Open(Action):
    """Goes to a route of the app. With `new_tab`, in another tab of the same actor."""

    navigates = True
    arranges = True
    do: Literal["open"] = "open"
    url: str = "/"
    new_tab: bool = False

    def describe(self) -> str:
        return f"open {self.url}" + (" in a new tab" if self.new_tab else "")


class Navigate(Action):
    """`new_visitor` loads the current page again with empty storage; `next_tab` turns to a tab that the page opened."""

    navigates = True
    arranges = True
    do: Literal["navigate"] = "navigate"
    to: Literal["reload", "back", "forward", "next_tab", "first_tab", "new_visitor"]

    def describe(self) -> str:
        return {
            "reload": "reload the page",
            "next_tab": "switch to the new tab",
            "first_tab": "switch to the first tab",
            "new_visitor": "load the page again with empty storage",
        }.get(self.to, f"go {self.to}")


class Emulate(Action):
    """Sets the viewport, the colour scheme, or a device with its touch and user agent. It may come before `open`."""

    do: Literal["emulate"] = "emulate"
    width: int | None = None
    height: int | None = None
    color_scheme: Literal["light", "dark", ""] = ""
    device: Literal["phone", "tablet", ""] = ""

    def describe(self) -> str:
        size = f"a {self.width}×{self.height or 'default'} viewport" if self.width else ""
        scheme = f"the {self.color_scheme} colour scheme" if self.color_scheme else ""
        return "use " + " and ".join(part for part in (self.device and f"a {self.device}", size, scheme) if part)


class Click(Action):
    """Uses the pointer as a person does, so the target must not be covered. It is scrolled to or hovered first."""

    do: Literal["click"] = "click"
    target: Target
    how: Literal["click", "double-click", "right-click", "hover", "focus", "scroll to"] = "click"

    def describe(self) -> str:
        return f"{self.how} {self.target}"


class Fill(Action):
    """Replaces a field's value. With `by_key`, the new one is typed a key at a time."""

    do: Literal["fill"] = "fill"
    target: Target
    value: str
    by_key: bool = False

    def describe(self) -> str:
        return f'fill {self.target} with "{self.value}"' + (", key by key" if self.by_key else "")


class Type(Action):
    """Types wherever the cursor is, and replaces nothing: for a code or rich-text editor, after a click in it."""

    do: Literal["type"] = "type"
    value: str

    def describe(self) -> str:
        return f'type "{self.value}"'


class Select(Action):
    """Chooses an option by its label. A dropdown that is not a native one is opened first."""

    do: Literal["select"] = "select"
    target: Target
    option: str

    def describe(self) -> str:
        return f'select "{self.option}" in {self.target}'


class SetChecked(Action):
    """Clicks a checkbox, radio button or switch, unless it is in that state already."""

    do: Literal["check"] = "check"
    target: Target
    checked: bool = True

    def describe(self) -> str:
        return f"{'check' if self.checked else 'uncheck'} {self.target}"


class Press(Action):
    """Presses a key, such as Enter or Control+K, on the target or wherever the focus is."""

    do: Literal["press"] = "press"
    key: str
    target: Target | None = None

    def describe(self) -> str:
        return f"press {self.key}" + (f" in {self.target}" if self.target else "")


class Drag(Action):
    """Drags the target with the mouse, and drops it on the middle of `onto`."""

    do: Literal["drag"] = "drag"
    target: Target
    onto: Target

    def describe(self) -> str:
        return f"drag {self.target} onto {self.onto}"


class Upload(Action):
    """Gives a file to a file input, or to the chooser that the target opens: `content`, or else `file` of the tree."""

    do: Literal["upload"] = "upload"
    target: Target
    file: str
    content: str | None = None

    def describe(self) -> str:
        holding = "" if self.content is None else f' holding "{self.content}"'
        return f"upload {self.file}{holding} through {self.target}"


class AnswerDialogs(Action):
    """Says how later alert, confirm and prompt dialogs are answered. They are accepted by default."""

    navigates = True
    arranges = True
    do: Literal["answer_dialogs"] = "answer_dialogs"
    accept: bool
    text: str = ""

    def describe(self) -> str:
        return f"{'accept' if self.accept else 'dismiss'} dialogs" + (f' with "{self.text}"' if self.text else "")
