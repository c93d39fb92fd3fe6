"""The marks that a program leaves when it crashes or never starts, as opposed to answering."""

import re

_NEVER_STARTED = re.compile(
    r"[Mm]issing script|No rule to make target|No targets specified|ERR_PNPM_NO_SCRIPT|Command \S+ not found"
    r"|Script not found|does not contain recipe|: (?:line )?\d+: \S+: (?:command )?not found$|: cd: "
    r"|\*\*\* .* Error 12[67]$|^\S*python\S*: (?:can't open file|No module named)"
    r"|could not determine executable|no such command|no bin target"
    r"|could not find `Cargo.toml`|go.mod file not found|Could not read package.json|requireStack: \[\]"
    r"|^(?:ba)?sh: (?:\d+: )?(?:cannot open )?\S+: No such file|ERROR: file or directory not found"
    r"|: (?:line )?\d+: \S+: (?:No such file or directory|Permission denied)$|^(?:ba)?sh: \S+: command not found$",
    re.MULTILINE,
)
# Each gives the error's own words, without the lines of source that a trace quotes.
_CRASHES = (
    r"^Traceback \(most recent call last\):\n(?: .*\n)+(\S.*(?:\n\S.*)*)",  # Python
    r"^((?:Syntax|Indentation|Tab)Error: .*)",  # Python, before it starts
    r"^((?:error: )?(?:Uncaught )?\[?[\w.]*(?:Error|Exception)\b.*(?:\n.*){0,30}?)\n(?: {4}|\t)at ",  # JS, Java
    r"^(Assertion failed(?:: .*)?)$",  # console.assert, which does not end the program
    r"^((?:panic|fatal error): .*)\n(?:.*\n){1,5}goroutine \d",  # Go
    r"^thread '.*' (?:\(\d+\) )?panicked at (.*(?:\n.*)?)",  # Rust
    r"^(error: could not compile .*)",
    r"^(?:Exception in thread \".*?\"|Unhandled exception\.) (.*)",  # Java, .NET
    r"^\S+:\d+:in [`'].*?': (.* \([A-Z][\w:]*\))$",  # Ruby
    r"^(?:PHP )?(?:Fatal|Parse) error: (.*)",
    r"^\S+: (?:line )?\d+: ((?i:syntax error).*|\S+: (?:unbound variable|parameter not set)|.*[Bb]ad substitution)",
    r"^.*\b(Segmentation fault|core dumped|Fatal Python error.*|JavaScript heap out of memory)",
)
_CRASH = re.compile("|".join(_CRASHES), re.MULTILINE)
_THROWN_IN_NODE = re.compile(r"^(.*)\n(?:\(Use `node --trace-uncaught.*\n)?\nNode\.js v\d", re.MULTILINE)
_LONGEST_LINE = 500


def never_started(output: str) -> bool:
    """The shell, a task runner or an interpreter did not find what it was to run."""
    return _NEVER_STARTED.search(_short_lines(output)) is not None


def crash_in(output: str) -> str:
    """The message of the last error that ended in a stack trace. Empty if there is none."""
    text = _short_lines(output)
    messages = [found[found.lastindex or 0] for found in _CRASH.finditer(text)] or _THROWN_IN_NODE.findall(text)
    return (messages[-1].strip() or "an uncaught error") if messages else ""


def _short_lines(output: str) -> str:
    """A long line loses its last words whole, since the redactor might not know part of a secret."""
    lines = output.splitlines()
    return "".join(
        f"{each if len(each) <= _LONGEST_LINE else each[:_LONGEST_LINE].rpartition(' ')[0]}\n" for each in lines
    )
