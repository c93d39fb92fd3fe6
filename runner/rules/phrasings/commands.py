"""Commands that the item spells out, and where they run."""

import re

from runner.checks.actions import Run
from runner.rules import spans
from runner.rules.draft import ASIDES, Draft, Phrasing, Said, Subject, Table
from runner.rules.patterns import Captures
from runner.rules.programs import ALONE, SEARCHES, UTILITIES, purposes

_LOOKS_OR_PREPARES = re.compile(
    r"git (?:status|log|show|checkout|switch|pull|fetch|clone|stash|grep|ls-files|diff(?!.*--(?:check|exit-code|quiet)))"
)


def add_command(draft: Draft, command: str, *, offered: bool = False) -> Draft | None:
    command = spans.as_command(command)
    likelihood = spans.likelihood(command, draft.project, draft.folder)
    if not likelihood:
        return None
    run = _tool(draft, command) if command in ALONE else Run(command=command, folder=draft.folder)
    program = spans.program_of(command)
    idle = program in UTILITIES - {"test", "[", "[[", "time", "timeout", "env"} or program in SEARCHES
    idle = (idle and not purposes(command.partition("&&")[2])) or _LOOKS_OR_PREPARES.match(command) is not None
    offered = not idle and (offered or likelihood == "surely" or draft.told_to_run or _checks(command))
    subject = Subject("command", (Said(run),), offered=offered)
    return _spelling_out(draft, subject) or draft.add(subject)


def _checks(command: str) -> bool:
    return bool(purposes(command)) and (" -" in command or "/" in command)


def _tool(draft: Draft, tool: str) -> Run:
    """A tool's bare name means the project's own way of running it."""
    for purpose in sorted(purposes(tool)) if ALONE[tool] != tool else ():
        if task := draft.project.task(purpose, draft.folder):
            script = " ".join([task.command, *draft.project.expand(task.command.split(), task.folder)])
            if tool in script.split():
                return task
    return Run(command=ALONE[tool], folder=draft.folder)


def _spelling_out(draft: Draft, given: Subject) -> Draft | None:
    """In "lint is clean (`make lint`)" the command is the task, and takes over what was said of it."""
    if not (draft.last.task and draft.link in ASIDES):
        return None
    named = 0
    while named < len(draft.subjects) and draft.subjects[-named - 1].task:
        named += 1
    does = purposes(given.command)
    tasks = draft.subjects[-named:]
    covered = [task for task in tasks if not does or does & purposes(task.task) or not purposes(task.task)]
    if not covered and named > 1:
        return None
    covered = covered or list(tasks)
    claims = tuple(said for task in covered for said in task.steps if said.step.do not in ("run", "expect_ci"))
    merged = covered[-1].but(kind="command", steps=given.steps + claims, task="", missing="", offered=given.offered)
    return draft.but(subjects=(*draft.subjects[:-named], *(task for task in tasks if task not in covered), merged))


def _command(draft: Draft, found: Captures) -> Draft | None:
    return add_command(draft, found.get("code") or found["unquoted"])


def _via(draft: Draft, found: Captures) -> Draft | None:
    return _command(draft.but(link="via"), found) if draft.last.task or draft.link else None


def folder_named(draft: Draft, name: str, *, surely: bool = False) -> str | None:
    name = name.removeprefix("./")
    if not re.fullmatch(r"\w[\w.@/-]*", name) or ".." in name:
        return None
    path = name.rstrip("/")
    folders = [found.rstrip("/") for found in draft.project.find(path) if found not in draft.project.files]
    if path in folders or len(folders) == 1:
        return path if path in folders else folders[0]
    return path if surely or ("/" in name and "." not in path.rpartition("/")[2]) else None


def _in_folder(draft: Draft, found: Captures) -> Draft | None:
    name = found.get("code") or found.get("word")
    folder = folder_named(draft, name, surely="called" in found) if name else ""
    if folder is None:
        return None
    if draft.last.kind != "command" or (draft.link and draft.link not in ASIDES and draft.last.judged):
        return draft.but(folder=folder) if draft.link else None
    return draft.amend_all(lambda subject: _moved(draft, subject, folder))


def _moved(draft: Draft, subject: Subject, folder: str) -> Subject:
    rest = tuple(said for said in subject.steps if said.step.do != "run")
    if subject.task:
        run = draft.project.task(subject.task, folder)
        missing = "" if run else f"no {subject.task} task was found in {folder or 'the project'}"
        return subject.but(steps=(Said(run), *rest) if run else rest, missing=missing)
    if subject.test or not subject.command or re.search(rf"(?<![\w-]){re.escape(folder)}(?![\w-])", subject.command):
        return subject
    return subject.but(steps=(Said(Run(command=subject.command, folder=folder)), *rest))


def _starts(draft: Draft, _: Captures) -> Draft | None:
    if not draft.project.starts_server(draft.last.command, draft.folder):
        return None
    return draft.expect()


_FOLDER = (
    "(in | from | inside | under | within) [the] ((<code> | <word>) [<called=folder_noun>]"
    " | [repo | repository | project | workspace] root)"
)

TABLE = Table(
    "Commands",
    "A command must succeed unless the item says otherwise. It is known by its program, or by its shape where the "
    "item says to run it or how it ends.",
    (
        Phrasing("<code>", _command, "`go vet ./...`", place="start"),
        Phrasing("<unquoted>", _command, "cargo test --workspace passes", place="start"),
        Phrasing(
            "[i | we] <run> [the command] [:]",
            lambda draft, _: draft.but(told_to_run=True),
            "Run `acme doctor`",
            place="lead",
        ),
        Phrasing(
            "[tested | built | <verify>] [locally] (via | with | using | by running | by | under | through) <code>",
            _via,
            "Unit tests pass with `tox -e py312`",
        ),
        Phrasing(_FOLDER, _in_folder, "In `web/`, `npm test` passes"),
        Phrasing(
            "[<adverb>]* (starts | start | started | boots | launches | starts up | comes up) [<well>]",
            _starts,
            "`npm run dev` starts",
            after=("command",),
        ),
    ),
)
