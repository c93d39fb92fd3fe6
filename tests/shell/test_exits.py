import json

import pytest

from runner.checks.actions import Run
from runner.checks.assertions import Comparison, ExpectClean, ExpectExit, ExpectOutput
from runner.checks.outcome import StepFailed
from runner.checks.sources.output import Output
from runner.engine.execution import commands_in
from runner.errors import EnvironmentFault

SUCCESS, FAILURE, NO_MATCH = ExpectExit(), ExpectExit(outcome="failure"), ExpectExit(outcome="no_match")
CLEAN = ExpectClean()


def script(text):
    return f"#!/bin/sh\n{text}\n"


def prints(**wanted):
    return ExpectOutput(text=Comparison(**wanted))


FILES = {
    "src/a.txt": "RATE = 1  # TODO\n",
    "bin/acme": script('[ "$1" = --version ] && echo acme 2.4.0 && exit\necho unknown option >&2; exit 2'),
    "bin/json": script('echo loading >&2; echo \'{"ok": true, "n": 1}\''),
    "bin/long": script('seq 200000; exit "$1"'),
    "bin/crash": script("kill -SEGV $$"),
    "bin/fmt": script("echo tidied >> src/a.txt"),
    "bin/bundle": script("echo built > bundle.js; echo stamp >> src/a.txt"),
    "bin/generate": script("echo new > generated.txt"),
    "bin/report": script('printf "$1\\n"'),
    "bin/broken.py": "import nosuch_module\n",
    "tools/go": script(""),
    "tools/ruby": script(""),
    "tools/gofmt": script('[ "$2" = messy ] && echo main.go; exit 0'),
    "tools/ruff": script("echo mended >> src/a.txt"),
    "tools/black": script("echo tidied >> $1"),
    "package.json": json.dumps({"name": "shop", "version": "1.0.0", "scripts": {"quiet": "true"}}),
    "Makefile": "style:\n\tgofmt -l messy\ntidy:\n\tenv black src/a.txt\nbad:\n\t@exit 2\ngreet:\n\t: hello\n"
    "long:\n\t-true || \\\n\t  echo hello\n\t: hello $@\n",
}


@pytest.fixture(scope="module")
def project(shared_checkout):
    return shared_checkout.open(FILES, setup="true")


@pytest.mark.parametrize(
    ("command", "assertion", "outcome", "detail"),
    [
        ("bin/acme --version", SUCCESS, "ok", ""),
        ("bin/acme", SUCCESS, "false", "exit status 2\nunknown option"),
        ("cd /Users/ada/shop && bin/acme --version", SUCCESS, "unproven", "no `/Users/ada`"),
        ("make --directory=/workspaces/ada-shop bad", FAILURE, "unproven", "no `/workspaces/ada-shop`"),
        ("bin/acme /home/feed", SUCCESS, "false", "unknown option"),
        ("make bad | tail -1", SUCCESS, "false", "exit status 2"),
        ("bin/long 0 | head -1", SUCCESS, "ok", ""),
        ("bin/long 3 | head -1", SUCCESS, "false", "exit status 3"),
        ("bin/long 0 | grep -q 5 && bin/acme --version", SUCCESS, "ok", ""),
        ("yes | head -1", SUCCESS, "ok", ""),
        ("bin/acme || true", SUCCESS, "unproven", "cannot fail"),
        ("bin/acme; echo done", SUCCESS, "unproven", "cannot fail"),
        ("bin/acme\nbin/acme --version", SUCCESS, "false", "`bin/acme` failed"),
        ("bin/acme && echo fine\nbin/acme --version", SUCCESS, "false", "`bin/acme` failed"),
        ("[ -f nothing ] && echo there\nbin/acme --version", SUCCESS, "ok", ""),
        ("cd nowhere; ls", SUCCESS, "false", "`cd nowhere` failed"),
        ("rm nothing; bin/acme --version", SUCCESS, "ok", ""),
        ("bin/acme $API_TOKEN", SUCCESS, "unproven", "$API_TOKEN is not set"),
        ("! grep -r FIXME src", SUCCESS, "ok", ""),
        ("! grep -r FIXME nowhere", SUCCESS, "unproven", "met an error"),
        ("gofmt -l neat", SUCCESS, "ok", ""),
        ("make style", SUCCESS, "false", "main.go"),
        ("make tidy", SUCCESS, "false", "rewriting src/a.txt"),
        ("bin/fmt", SUCCESS, "false", "rewriting src/a.txt"),
        ("ruff check src", SUCCESS, "false", "rewriting src/a.txt"),
        ("bin/bundle", SUCCESS, "ok", ""),
        ("bin/acme --nope", FAILURE, "ok", ""),
        ("bin/acme --version", FAILURE, "false", "exit status 0"),
        ("bin/crash", FAILURE, "unproven", "signal"),
        ("src/a.txt", FAILURE, "unproven", "never started"),
        ("bin/report 'acme: user 7: not found'; exit 1", FAILURE, "ok", ""),
        ("make nosuch", FAILURE, "unproven", "never started"),
        ("python3 bin/broken.py", FAILURE, "unproven", "crashed"),
        ("make bad && bin/acme --nope", FAILURE, "unproven", "stopped before"),
        ("cd src && ../bin/acme --nope", FAILURE, "ok", ""),
        ("bin/acme --nope", ExpectExit(outcome=2), "ok", ""),
        ("bin/acme --nope", ExpectExit(outcome=1), "false", "exit status 2, not 1"),
        ("python3 nosuch.py", ExpectExit(outcome=2), "unproven", "never started"),
        ("grep -r FIXME src", NO_MATCH, "ok", ""),
        ("grep -r TODO src", NO_MATCH, "false", "RATE"),
        ("grep -rq TODO src", NO_MATCH, "false", "a match"),
        ("grep -rc FIXME src", NO_MATCH, "ok", ""),
        ("grep -r FIXME src | wc -l", NO_MATCH, "ok", ""),
        ("grep -r TODO src | wc -l", NO_MATCH, "false", "1"),
        ("grep -r TODO src | grep -v RATE", NO_MATCH, "ok", ""),
        ("grep -r FIXME nowhere", NO_MATCH, "unproven", "error"),
        ("grep -r FIXME nowhere 2>/dev/null | grep -v x", NO_MATCH, "unproven", "error"),
        ("grep -rs FIXME nowhere || true", NO_MATCH, "unproven", "does not exist"),
        ("bin/acme 2>&1 | grep FIXME", NO_MATCH, "unproven", "`acme` ended"),
        ("cd nowhere && grep -r FIXME .", NO_MATCH, "unproven", ""),
        ("grep TODO", NO_MATCH, "unproven", "names no file"),
        ("git grep FIXME -- src", NO_MATCH, "ok", ""),
        ("git grep TODO -- nowhere", NO_MATCH, "unproven", "does not exist"),
        ("git ls-files | xargs grep FIXME", NO_MATCH, "ok", ""),
        ("find src -name '*.orig'", NO_MATCH, "ok", ""),
        ("find src -name '*.txt'", NO_MATCH, "false", "a.txt"),
        ("find nowhere -name '*.txt'", NO_MATCH, "unproven", "error"),
        ("bin/acme --version", prints(contains="2.4.0"), "ok", ""),
        ("bin/acme --version", prints(contains="2.4"), "false", "acme 2.4.0"),
        ("bin/acme --version", prints(matches="("), "unproven", "could not be compared"),
        ("bin/acme --version", prints(contains=" "), "unproven", "is empty"),
        ("bin/acme", prints(lacks="deprecated"), "unproven", "does not say that it should fail"),
        ("bin/json", prints(json_subset={"ok": True}), "ok", ""),
        ("printf 'Sent\\rLost\\n'", prints(contains="Sent"), "unproven", "wrote over it"),
        ("printf '10 of 20\\r\\033[KSent\\r\\n'", prints(contains="Sent"), "ok", ""),
        ("make greet", prints(contains="hello"), "false", ""),
        ("make long", prints(contains="hello"), "false", ""),
        ("sh -xc 'test -n hello'", prints(contains="hello"), "false", ""),
        ("npm run quiet -- hello", prints(contains="hello"), "false", ""),
        ("test -p /dev/stdin || echo no pipe", prints(equals="no pipe"), "ok", ""),
        ("bin/fmt", CLEAN, "false", "src/a.txt"),
        ("bin/generate", CLEAN, "false", "generated.txt"),
        ("touch .coverage", CLEAN, "ok", ""),
    ],
)
def test_what_a_run_proves(project, command, assertion, outcome, detail):
    seen = project.perform(Run(command=command), assertion)
    assert (seen.step, seen.outcome) == (assertion, outcome), seen.detail
    assert detail in seen.detail


def test_the_reason_is_the_status_and_ten_lines(project):
    seen = project.perform(Run(command="bin/long 4"), SUCCESS)
    assert seen.detail.splitlines() == ["exit status 4", *map(str, range(199991, 200001))]


def test_a_formatter_may_rewrite_what_the_item_made_for_it(project):
    assert project.perform(Run(command="touch sample"), Run(command="black sample"), SUCCESS).ok


def test_an_expected_failure_can_lack_a_text(project):
    assert project.perform(Run(command="bin/acme"), FAILURE, prints(lacks="Traceback")).ok


def test_a_missing_tool_is_the_machines_fault(project):
    with pytest.raises(EnvironmentFault, match="nosuchtool"):
        project.perform(Run(command="nosuchtool --bad"), FAILURE)


def test_a_refused_command_does_not_start(project):
    seen = project.perform(Run(command="touch ../started; bin/acme <your-file>"))
    assert seen.outcome == "unproven" and not (project.root.parent / "started").exists()


def test_a_folder_must_be_in_the_checkout(project):
    assert project.perform(Run(command="ls", folder="src"), prints(equals="a.txt")).ok
    assert project.perform(Run(command="ls", folder="..")).outcome == "unproven"


def test_huge_and_binary_output_is_bounded_and_shows_no_absence(project):
    flood = Run(command="echo first; head -c 100000 /dev/urandom; seq -f %0900g 2000; echo last")
    assert project.perform(flood, prints(contains="last")).ok
    assert project.perform(flood, prints(lacks="needle in the middle")).outcome == "unproven"
    seen = project.perform(flood)
    assert len(seen.output) < 10_000 and len(project.evidence(seen.evidence[0])) < 600_000


def test_a_secret_can_be_matched_but_is_never_shown(checkout):
    checkout.open({"a": ""}, env={"API_TOKEN": "hunter2-hunter2"})
    assert checkout.perform(Run(command="printenv API_TOKEN"), prints(contains="hunter2-hunter2")).ok
    seen = checkout.perform(Run(command="printenv API_TOKEN; exit 1"), SUCCESS)
    assert seen.detail == "exit status 1\n***"
    assert checkout.evidence("evidence/item.log") == "***\n"


def test_a_command_that_hangs_times_out(checkout):
    seen = checkout.open({"a": ""}, timeouts={"command": 0.3}).perform(Run(command="sleep 60"))
    assert seen.outcome == "timeout"


def test_a_value_is_kept_only_from_a_command_that_answered(project):
    async def kept(command):
        commands = commands_in(project.workspace, "item")
        await commands.perform(Run(command=command))
        return (await commands.read(Output(path="$.n"))).value

    assert project.run(kept("bin/json")) == 1
    with pytest.raises(StepFailed, match="crashed"):
        project.run(kept("bin/json && python3 bin/broken.py"))
