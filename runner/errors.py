"""Exceptions mean that the runner itself could not work. A failed item is a value."""


class RunnerError(Exception):
    """Ends the command with status 3. The message says what to do next."""


class EnvironmentFault(Exception):
    """The machine or its set-up, not the code under test, keeps an item from running."""

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.advice = advice


class MissingTool(EnvironmentFault):
    """A program that a command calls is not installed."""
