"""Where a command runs, and with which variables and flags."""

import re

from runner.checks.actions import Run
from runner.project.detect.definitions import files_defining
from runner.project.detect.facts import Project
from runner.project.detect.files import contains, parent
from runner.project.detect.programs import MANIFESTS
from runner.project.detect.tasks import java_tool
from runner.rules.parse_state import ASIDES, ParseState, Phrasing, Table, Topic
from runner.rules.patterns import MAX_REPEATS, Captures
from runner.rules.programs import ALONE, LANGUAGES, languages_run_by, purposes

_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "Makefile", "pom.xml", "mix.exs")
_SAMPLES = re.compile(r"(?:^|/)_*(?:fixtures?|testdata|vendor|third_party|templates?)_*(?:/|$)")
"""The projects in these are data, and often named after the feature that they are for."""
_GRADLE_TASKS = {"detekt": "detekt", "ktlint": "ktlintCheck"}


def run_here(state: ParseState, command: str) -> Run:
    """Under "Backend", a target or a script that only the root has is still the root's."""
    project, folder, words = state.project, state.folder, command.split()
    if folder and state.folder_is_a_guess:
        paths = [word.removeprefix("./") for word in words if "/" in word]
        is_the_roots = any(project.first("", path) and not project.first(folder, path) for path in paths)
        is_foreign = any(not project.first(folder, *MANIFESTS[each]) for each in languages_run_by(command))
        if is_the_roots or is_foreign or (project.expand(words) and not project.expand(words, folder)):
            return Run(command=command)
    return _run_in(command, folder) if folder else Run(command=command, folder=_home(project, command))


def _home(project: Project, command: str) -> str:
    """In a repository of several projects, people leave out the `cd` to the only one where a check can work."""
    languages, words = languages_run_by(command), command.split()
    is_placed = re.search(r"[;&|\n]| (?:-C|-F|-w|-r|--(?:prefix|dir|cwd|filter|manifest-path|project))\b", command)
    if len(languages) != 1 or is_placed or not purposes(command) - {"install"}:
        return ""
    language, paths = languages.pop(), [word.partition("::")[0].removesuffix("...") for word in words[1:]]
    paths = [path for path in paths if re.fullmatch(r"[\w.]+/[\w./-]*", path) and path != "./"]
    if any(project.first("", path) for path in paths):
        return ""
    if by_name := re.fullmatch(r"go test(?: -[\w=]+)* -run[ =]['\"^]*(Test\w+)\S*(?: -[\w=]+)*", command):
        packages = {parent(file) for file in files_defining(project, by_name[1])}
        return packages.pop() if len(packages) == 1 else ""
    if not paths and (language == "python" or project.first("", *MANIFESTS[language], "go.work")):
        return ""
    folders = project.folders_with(*MANIFESTS[language])
    homes = [folder for folder in folders if all(project.first(folder, path) for path in paths)]
    outermost = [home for home in homes if not any(contains(other, home) for other in homes if other != home)]
    return outermost[0] if len(homes if paths else outermost) == 1 else ""


def _run_in(command: str, folder: str) -> Run:
    """A command that names the folder is written to be run from outside it."""
    names_it = re.search(rf"(?<![\w-]){re.escape(folder)}(?![\w-])", command)
    return Run(command=command, folder="" if names_it else folder)


def tool_run(state: ParseState, tool: str) -> Run:
    """A tool's bare name means the project's own way of running it."""
    for purpose in (*sorted(purposes(tool) - {"build"} or purposes(tool)), "e2e") if tool != "make" else ():
        task = state.project.task(purpose, state.folder)
        script = state.script(task)
        if task and tool in script.split():
            if len(languages_run_by(script)) < 2:
                return task
            # The task could fail for the sake of another language.
            own = [state.project.task(purpose, state.folder, language) for language in languages_run_by(tool)]
            if own and own[0] and tool in state.script(own[0]).split():
                return own[0]
    if tool in _GRADLE_TASKS and state.project.nearest(state.folder, "gradlew"):
        return Run(command=f"{java_tool(state.project, state.folder)[0]} {_GRADLE_TASKS[tool]}", folder=state.folder)
    return Run(command=ALONE[tool], folder=state.folder)


def with_variables(run: Run, *assignments: str) -> Run:
    if not assignments:
        return run
    is_compound = re.search(r"[;&|\n(]", run.command)
    given = " ".join(assignments)
    return run.replace(command=f"export {given}; {run.command}" if is_compound else f"{given} {run.command}")


def folder_named(state: ParseState, name: str, *, surely: bool = False) -> str | None:
    name = name.removeprefix("./").removesuffix("/...")
    if not state.project.first("", name) and (package := state.project.packages.get(name)):
        return package
    if not re.fullmatch(r"\w[\w.@/-]*", name) or ".." in name:
        return None
    path = name.rstrip("/")
    folders = [found for found in state.project.find(path) if found not in state.project.files]
    folders = [folder for folder in folders if "/" in path or not _SAMPLES.search(parent(folder))]
    projects = [folder for folder in folders if state.project.first(folder, *_MANIFESTS)]
    projects = projects or [at for package, at in state.project.packages.items() if package.endswith(f"/{path}")]
    if path in folders or len(folders) == 1 or len(projects) == 1:
        return path if path in folders else folders[0] if len(folders) == 1 else projects[0]
    return path if surely or ("/" in name and "." not in path.rpartition("/")[2]) else None


def _project_in(state: ParseState, name: str, languages: set[str]) -> str | None:
    """A crate and a package may share a name."""
    manifests = [manifest for language in languages for manifest in MANIFESTS[language]]
    folders = [folder for folder in state.project.find(name) if state.project.first(folder, *manifests)]
    return folders[0] if len(folders) == 1 else None


def project_named(state: ParseState, name: str) -> str | None:
    """The folder of that name, if it is a project of its own."""
    folder = folder_named(state, name.lower())
    return folder if folder and state.project.first(folder, *_MANIFESTS) else None


def _in_folder(state: ParseState, found: Captures) -> ParseState | None:
    name = found.get("code") or found.get("word")
    if not name:
        folder: str | None = ""
    elif "word" in found and "/" not in name and "called" not in found:
        folder = project_named(state, name)  # "In production" is no folder, even where there is one of that name.
    else:
        folder = folder_named(state, name, surely="called" in found)
    if folder is None:
        return None
    if state.last.kind != "command" or (state.link and state.link not in ASIDES and state.last.judged):
        return state.but(folder=folder, folder_is_a_guess=False) if state.link else None
    return state.amend_all(lambda topic: _moved(state, topic, folder))


def in_each(state: ParseState, found: Captures) -> ParseState | None:
    names = found.get("texts") or [found["code"]]
    languages = languages_run_by(state.last.command)
    folders = [folder for name in names if (folder := folder_named(state, name) or _project_in(state, name, languages))]
    group, last = state.sharing_a_verdict(), state.last
    if last.task in ("test", "unit") and not last.about and len(group) == 1 and last.count is not None:
        run = state.project.tests_in([name.removesuffix("/...").rstrip("/") for name in names])
        return state.amend(last.running(run).but(task="")) if run else None  # The count is of them all.
    is_placed = found.get("in") or all(_works_in(state, topic, folder) for topic in group for folder in folders)
    return _spread(state, folders) if len(folders) == len(names) and is_placed else None


def _in_both(state: ParseState, found: Captures) -> ParseState | None:
    names = found["names"]
    if len(names) == 1 and names[0].lower() in LANGUAGES:
        return None
    return in_each(state, {"texts": names}) if all(project_named(state, name) for name in names) else None


def _in_every_module(state: ParseState, _: Captures) -> ParseState | None:
    """A Go command stops at the next module."""
    modules = state.project.folders_with("go.mod")
    is_go = all(languages_run_by(topic.command) == {"go"} and not topic.task for topic in state.sharing_a_verdict())
    return _spread(state, modules) if is_go and 1 < len(modules) <= MAX_REPEATS else None


def _works_in(state: ParseState, topic: Topic, folder: str) -> bool:
    """After "on" or "for", a folder may also be what the command is given, rather than where it runs."""
    project = state.project
    if topic.tool and languages_run_by(topic.tool) != {"go"}:
        return bool(project.first(folder, *_MANIFESTS))
    if topic.task or project.expand(topic.command.split(), topic.run.folder if topic.run else ""):
        return bool(project.task(topic.task, folder) if topic.task else project.expand(topic.command.split(), folder))
    if languages_run_by(topic.command) == {"go"}:
        return bool(project.nearest(folder, "go.mod")) and "/" not in topic.command.replace("./...", "")
    is_narrowed = re.search(r"/| (?:-p|--package|--workspace|--all|--filter)(?![\w-])", topic.command)
    return bool(topic.purposes and project.first(folder, *_MANIFESTS)) and not is_narrowed


def _spread(state: ParseState, folders: list[str]) -> ParseState | None:
    group = state.sharing_a_verdict()
    if any(topic.test or (topic.count is not None and len(folders) > 1) for topic in group):
        return None
    moved = (_moved(state, topic, folder).but(shared_by=0) for folder in folders for topic in group)
    return state.but(topics=(*state.dropping(len(group)).topics, *moved))


def _with_flags(state: ParseState, found: Captures) -> ParseState | None:
    """Behind a task runner, the flags would be the runner's own."""
    run = state.last.run
    if not run or state.awaiting() > 1 or state.link:
        return None
    if "often" not in found and f" {found['flags']} " in f"{run.command} ":
        return state
    if re.search(r"[;&|\n]| -- ", run.command):
        return None
    if "often" in found:  # Only flags that repeat the tests bear that out.
        repeats = re.search(r"(?:count|repeat[\w-]*)[= ](\d+)", found["flags"])
        times = found.get("n") or int(found.get("times", "2x")[:-1])
        if not repeats or int(repeats[1]) < times:
            return None
    if f" {found['flags']} " in f"{run.command} ":
        return state
    if state.project.expand(run.command.split(), run.folder):
        return None
    is_for_rustc = " clippy" in run.command and re.match("-[DWA] ", found["flags"])
    command = f"{run.command}{' --' * bool(is_for_rustc)} {found['flags']}"
    if verb := re.match(r"go (?:build|vet|test)\b", run.command):  # After a package, Go takes a flag for another.
        command = f"{verb[0]} {found['flags']}{run.command[verb.end() :]}"
    return state.amend(state.last.running(run.replace(command=command)))


def _moved(state: ParseState, topic: Topic, folder: str) -> Topic:
    if topic.task and topic.about:
        return topic.running(None, f"the item gives no command for “{topic.about}” in {folder or 'the project'}")
    if topic.task:
        run = state.project.task(topic.task, folder)
        run = run or (state.project.tests_in([folder]) if topic.task in ("test", "unit") else None)
        return topic.running(run, f"no {topic.task} task was found in {folder or 'the project'}")
    if topic.tool:
        return topic.running(tool_run(state.but(folder=folder), topic.tool))
    return topic if topic.test or not topic.command else topic.running(_run_in(topic.command, folder))


def _with_variable(state: ParseState, found: Captures) -> ParseState | None:
    assignments = [found[name] for name in ("assignment", "second") if name in found]
    are_alternatives = len({assignment.partition("=")[0] for assignment in assignments}) < len(assignments)
    if state.last.kind != "command":
        is_first = state.link and all(topic.kind == "label" for topic in state.topics) and not are_alternatives
        return state.but(variables=(*state.variables, *assignments)) if is_first else None
    last = state.last
    if not last.run or state.awaiting() > 1 or state.link not in ("", "("):
        return None
    if not are_alternatives:
        return state.amend(last.running(with_variables(last.run, *assignments)))
    first, second = (last.running(with_variables(last.run, assignment)) for assignment in assignments)
    return state.amend(first).add(second) if last.judged else None


TABLE = Table(
    "Folders, variables and flags",
    "One folder, or variables, may also come before the command.",
    (
        Phrasing(
            "[run] (in | from | inside | under | within | at) [the] "
            "((<code> | <word>) [<called=folder_noun> | package | crate | app | workspace]"
            " | [repo | repository | project | workspace] root)",
            _in_folder,
            "In `web/`, `npm test` passes",
        ),
        Phrasing(
            "(<in> | across | for | on) [both] [the] (<texts> | <code>) [modules | module | packages | package"
            " | crates | crate]",
            in_each,
            "`npm test` passes in `web` and `mobile`",
            after=("command",),
        ),
        Phrasing(
            "(in | across | for | on) [both] [the] <names> [packages | crates | modules | package | crate | app"
            " | apps]",
            _in_both,
            "`npm test` passes for web and mobile",
            after=("command",),
        ),
        Phrasing(
            "(in | on | for | across) (all | both | every) [go] (modules | module)",
            _in_every_module,
            "`go vet ./...` passes in all modules",
            after=("command",),
        ),
        Phrasing(
            "[<often>] (with | under) <flags>", _with_flags, "`go test ./...` passes with `-race`", after=("command",)
        ),
        Phrasing(
            "(with | under) [both] <assignment> [and <second=assignment>] [set]",
            _with_variable,
            "`pytest` passes with `TZ=UTC`",
        ),
    ),
)
