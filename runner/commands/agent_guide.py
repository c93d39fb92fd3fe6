"""The section that `init` offers for a repository's instructions to coding agents."""

from pathlib import Path

from runner.errors import RunnerError
from runner.report.templates import render
from runner.system.files import inside

_FILES = ("AGENTS.md", "CLAUDE.md")


def add_agent_guide(top: Path) -> list[str]:
    """Appends it to each such file, or starts AGENTS.md. Returns a line on what became of each."""
    said = []
    for name in [name for name in _FILES if (top / name).exists()] or _FILES[:1]:
        if not (path := inside(top, name)):
            raise RunnerError(f"{name} is a link that leaves the repository. Make it a file.")
        try:
            text = path.read_bytes() if path.exists() else b""
            if b"\0" in text:
                raise RunnerError(f"{name} is not UTF-8. Save it as that, and run `init` again.")
            # CLAUDE.md is often a link to AGENTS.md, or imports it.
            if b"pr-test-runner run" in text or b"@AGENTS.md" in text:
                said.append(f"Kept {name}, which has the section on test plans")
                continue
            newline = "\r\n" if b"\r\n" in text else "\n"
            gap = "" if not text else "\n" if text.endswith(b"\n") else "\n\n"
            with path.open("a", encoding="utf-8", newline=newline) as file:
                file.write(gap + render("init/agents.md.j2"))
        except OSError as error:
            raise RunnerError(f"Cannot write {name}: {error.strerror}.") from error
        said.append(f"Added a section on test plans to {name}")
    return said
