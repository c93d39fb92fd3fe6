"""What all assertions have in common."""

from typing import ClassVar

from runner.checks.step import BaseStep


class Assertion(BaseStep):
    lasting: ClassVar[bool] = True
    """It is about a state that can be sampled before an action too, not about what one action gave."""

    claim: int | None = None
    """The index of the claim that it proves. Without one it is a precondition, whose failure is a skip."""
    guessed: bool = False
    """The expected wording or element is a guess, so a miss is a skip and not a failure."""
    match_case: bool = False
    """Letter case is part of the claim."""
    transient: bool = False
    """About what comes and goes, such as a spinner. A presence need not last; what is to be absent may linger first."""
    within_seconds: float | None = None
    """It must hold this soon after the last action began, and is waited for that long."""
    for_seconds: float | None = None
    """Once it holds, it must go on holding for this long."""

    @property
    def is_absence(self) -> bool:
        """It would hold on an empty page, or of an empty output, too."""
        return False

    @property
    def needs_control(self) -> bool:
        """Its author chose how the value is read, so it proves nothing until it has been seen not to hold."""
        return False

    def __str__(self) -> str:
        qualifiers = [
            "in that letter case" if self.match_case else "",
            ("in the end" if self.is_absence else "if only for a moment") if self.transient else "",
            f"within {self.within_seconds:g} s" if self.within_seconds else "",
            f"for {self.for_seconds:g} s" if self.for_seconds else "",
        ]
        return ", ".join(filter(None, [super().__str__(), *qualifiers]))
