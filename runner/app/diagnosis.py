"""Tells from a service's log whether the set-up is at fault, and what mends it. In doubt, it is the code."""

import re

from runner.app.describe import from_root
from runner.app.service import Service
from runner.project.detect import env_files
from runner.project.detect.facts import Project
from runner.project.setup.environment import Environment

_BROKEN_CODE = re.compile(
    r"\b(Syntax|Indentation|Name|Type|Reference|Attribute|Import|ModuleNotFound|ZeroDivision)Error\b"
    r"|error\[E\d+\]|error TS\d+"
    r"|Cannot find module '[./]"
)
_CRASH_IN_PACKAGE = re.compile(r"^\S*/node_modules/\S+:\d+$", re.MULTILINE)
_SET_VARIABLE = "Add `env: {{{}: VALUE}}` to the config. If it is a secret, pass it from the workflow."
_NO_TABLE = re.compile(
    r"no such (table|column)|(relation|column|table) \S+ does not exist|Table \S+ doesn't exist|PendingMigrationError"
)
_VARIABLE = r"['\"`]?([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)\b['\"`]?"
_UNSET = (
    rf"os\.py\W+line \d+, in __getitem__\n(?:.*\n){{1,2}}KeyError: {_VARIABLE}",
    rf"<frozen os>\W+line \d+, in __getitem__\nKeyError: {_VARIABLE}",
    rf"(?:[Mm]issing|Set the|[Ee]nvironment variable(?: not found)?)"
    rf"(?: required)?(?: env\w*)?(?: var\w*)?:? {_VARIABLE}",
    rf"{_VARIABLE} (?:environment variable |env var\w* )?"
    r"(?:(?:is )?not (?:set|defined|found)|is (?:missing|required)|must be set)",
    rf"^{_VARIABLE}\n +Field required",
)
# A name without a dot is a container's. Any other may as well be misspelt, or not matter.
_UNREACHABLE_HOST = re.compile(r"(?:ENOTFOUND|EAI_AGAIN|could not translate host name) \"?([\w-]+)(?![\w.-])")


def advice_for(project: Project, environment: Environment, service: Service, output: str) -> str:
    """Empty unless the output shows that the set-up is at fault."""
    databases = environment.databases
    is_code = re.search(r"ReferenceError|NameError", output)
    for pattern in () if is_code else _UNSET:
        found = re.search(pattern, output, re.MULTILINE)
        if found and not env_files.declared(project, service.home).get(found[1]):
            return _SET_VARIABLE.format(found[1])
    settings = environment.settings([service.home]) | dict(service.env)
    blank = [name for name, value in settings.items() if not value and "_" in name]
    if name := next((name for name in blank if not is_code and re.search(rf"\b{name}\b", output)), None):
        return _SET_VARIABLE.format(name)
    if _NO_TABLE.search(output) and databases.unmigrated:
        migrator = databases.unmigrated[0]
        command = from_root(migrator.apply, migrator.folder)
        return f"Add `database: {{migrate: {command}}}` to the config: the runner did not make this database."
    if "Invalid HTTP_HOST header" in output or "You must set settings.ALLOWED_HOSTS" in output:
        return "Add `localhost` to ALLOWED_HOSTS, or set the variable that fills it under `env` in the config."
    cause = environment.fault_in_output(service.command or "", output, service.folder)
    if lack := next((problem for problem in databases.problems if problem.advice), None):
        return lack.advice if cause or re.search(r"DATABASE|postgres|redis|ECONNREFUSED", output, re.IGNORECASE) else ""
    if cause:
        return cause.advice
    if found := _UNREACHABLE_HOST.search(output):
        return f"The app calls `{found[1]}`, a name from Docker's network. Set its address under `env` in the config."
    return ""


def advice_for_start(
    project: Project, environment: Environment, service: Service, output: str, code: int | None
) -> str:
    """A start that fails is more likely the set-up's fault, unless the output shows broken code."""
    if advice := advice_for(project, environment, service, output):
        return advice
    is_broken = _BROKEN_CODE.search(output)
    if environment.mismatches and (not is_broken or _CRASH_IN_PACKAGE.search(output)):
        return f"{environment.mismatches[0]}. Put that version on PATH."
    if is_broken or environment.databases.problems:
        return ""
    if code == 0:
        return f"If the command starts the app in the background, set `{service.key}.stop`."
    if code is None:
        return f"Make the server listen on `$PORT`, set `{service.key}.port`, or raise `timeouts.server`."
    if "in use" in output and service.port:
        return f"Free port {service.port}, or make the server listen on `$PORT`."
    return f"Make that command work in a fresh checkout, or set `{service.key}.command` in the config."
