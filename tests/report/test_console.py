import os
import sys

from runner.report.console import Console
from runner.system.redaction import Redactor


def test_a_reader_that_has_left_does_not_end_the_run(monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        console = Console(Redactor(), in_actions=False)
        console.print("first")
        console.data("second")
