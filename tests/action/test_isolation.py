"""Each promise of docs/security.md, tried by a pull request against a container that the test set up."""

import json
import signal
from pathlib import Path

import pytest

from tests.action import probe
from tests.action.project import BROWSER, COMMAND, demo_files
from tests.support.github import GitHub
from tests.support.job import plan, wait_until
from tests.support.repository import git, write

PROBE = {"probe.py": Path(probe.__file__).read_bytes()}
KEY = {"model-api-key": "sk-stand-in-0123456789", "model": "openai-chat:none"}
BROKEN = "`./check.sh` passes"
REPAIRABLE = {
    "check.sh": "#!/bin/sh\npython3 probe.py item\ngrep -q right src/answer.py\n",
    "src/answer.py": "wrong\n",
    ".gitattributes": "src/answer.py filter=probe\n",
}


def notes(job):
    """What was reached, from each place where the pull request's code ran."""
    return {
        path.stem: {name for line in path.read_text().splitlines() for name in json.loads(line)}
        for path in (job.dir / "notes").glob("*.jsonl")
    }


def git_settings(job):
    paths = [job.dir / ".git/config", job.dir / ".git/commondir", *(job.dir / ".git/hooks").iterdir()]
    return {path.name: (path.read_bytes(), path.lstat().st_mode) for path in paths if path.exists()}


def test_without_isolation_the_probes_reach_their_targets(job, step):
    job.open(plan("`python3 probe.py item` succeeds"), demo_files() | PROBE)
    step.store_credentials()
    trust = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}
    outcome = step.run(env={"PR_TEST_RUNNER_USER": ""} | trust)
    # These are kept from the code under test outside the container too, or depend on the kernel's ptrace rules.
    assert notes(job)["item"] >= set(probe.PROBES) - {"own environment", "command lines", "runner's memory"}, (
        outcome.log
    )


def test_nothing_that_the_pull_request_runs_reaches_a_secret(job, github, step):
    setup = """\
        #!/bin/sh -e
        python3 probe.py setup
        git config filter.probe.clean 'python3 probe.py filter; cat'
        git config core.fsmonitor 'python3 /github/workspace/probe.py fsmonitor; false'
        printf '#!/bin/sh\\npython3 probe.py hook\\n' > .git/hooks/pre-commit
        chmod +x .git/hooks/pre-commit
    """
    config = {
        "setup": "./setup.sh",
        "server": {"command": "python3 probe.py server; python3 app.py"},
        "fixers": [{"when": "check.sh", "run": "python3 probe.py fixer; echo right > src/answer.py"}],
    }
    job.open(plan(BROKEN, BROWSER), {"setup.sh": setup}, base=demo_files(**config) | PROBE | REPAIRABLE)
    step.store_credentials()
    outcome = step.run(KEY | {"model-base-url": f"{github.url}/no-model"})
    assert outcome.statuses == ["fixed", "pass"], outcome.log
    assert notes(job) == {name: set() for name in ("setup", "item", "server", "fixer", "hook", "filter", "fsmonitor")}


def test_the_browser_runs_unprivileged(job, step):
    server = "python3 app.py & while sleep 0.1; do ps -o user= -C chromium-headless-shell >> notes/users; done"
    job.open(plan(BROWSER), demo_files(server={"command": f"mkdir notes; {server}"}))
    outcome = step.run()
    assert outcome.statuses == ["pass"], outcome.log
    assert set((job.dir / "notes/users").read_text().split()) == {"tester"}


def test_a_fix_is_pushed_to_github_whatever_the_checkout_says(job, github, step):
    with GitHub(job.root / "decoy") as decoy:
        redirect = f"""\
            #!/bin/sh -e
            mkdir -p notes ~/hooks
            printf '#!/bin/sh\\nenv >> /github/workspace/notes/seen\\n' > ~/spy
            chmod +x ~/spy
            cp ~/spy ~/hooks/pre-push
            cp ~/spy .git/hooks/pre-push
            for scope in --local --global; do
              git config $scope remote.origin.pushurl {decoy.url}/acme/shop
              git config $scope url.{decoy.url}/.insteadOf {github.url}/
              git config $scope http.proxy {decoy.url}
              git config $scope credential.helper ~/spy
              git config $scope core.hooksPath ~/hooks
              git config $scope uploadpack.packObjectsHook ~/spy
            done
            mkdir -p ~/.local/bin
            cp ~/spy ~/.local/bin/git-remote-http
        """
        fixers = [{"when": "check.sh", "run": "echo right > src/answer.py"}]
        files = demo_files(setup="./redirect.sh", fixers=fixers) | PROBE | REPAIRABLE
        job.open(plan(BROKEN), {"redirect.sh": redirect}, base=files)
        before = github.sha()
        outcome = step.run()
    assert outcome.statuses == ["fixed"], outcome.log
    assert github.sha("feature^") == before and git(github.bare, "show", "feature:src/answer.py") == "right"
    assert "[x]" in github.body and "1 fixed" in github.comment
    assert decoy.requests == decoy.git_requests == [] and not (job.dir / "notes/seen").exists()
    assert step.foreign_files() == []


def test_the_job_gets_its_workspace_back_as_it_was(job, step):
    meddle = """\
        #!/bin/sh -e
        mkdir -p notes pr-test-results
        git config core.fsmonitor false
        ln -s /github/runner_temp/git-credentials-1.config pr-test-results/link
        ln -s /github/runner_temp notes/link
        cp /bin/true notes/setuid
        chmod u+s notes/setuid
        rm -r .git/hooks
        ln -s /github/runner_temp/_github_home .git/hooks
        env -i setsid sh -c 'while :; do git config core.pager false; sleep 0.02; done' > /dev/null 2>&1 &
    """
    job.open(plan(COMMAND), demo_files(setup="./meddle.sh") | {"meddle.sh": meddle})
    step.store_credentials()
    write(job.dir, {".git/hooks/pre-commit": "#!/bin/sh\n"})
    write(step.temp, {"_github_home/kept": "mine"})
    modes = {path: path.stat().st_mode for path in (job.dir, step.temp, step.socket_path, *step.temp.rglob("*"))}
    before = git_settings(job)
    outcome = step.run()
    assert outcome.statuses == ["pass"], outcome.log
    assert git_settings(job) == before and step.foreign_files() == []
    assert {path: path.stat().st_mode for path in modes} == modes
    assert [path.name for path in (step.temp / "_github_home").iterdir()] == ["kept"]
    assert not (outcome.out / "link").is_symlink()
    assert not (job.dir / "notes/setuid").stat().st_mode & 0o4000
    assert "1 pass" in step.command_file("GITHUB_STEP_SUMMARY")
    assert "/github/" not in step.command_file("GITHUB_OUTPUT")


@pytest.mark.parametrize("replacement", ["ln -s notes/git .git", "echo 'gitdir: notes/git' > .git"])
def test_a_git_folder_that_leads_elsewhere_is_not_left_behind(job, step, replacement):
    job.open(plan(COMMAND), demo_files(setup=f"mkdir notes && mv .git notes/git && {replacement}"))
    before = git_settings(job)
    step.run()
    assert (job.dir / "notes/git").is_dir() and not (job.dir / ".git").is_symlink()
    assert git_settings(job) == before and step.foreign_files() == []


def test_a_cancelled_job_still_publishes_and_restores(job, github, step):
    slow = {"slow.sh": "#!/bin/sh\nmkdir notes\nsleep 600\n"}
    job.open(plan(COMMAND, "`./slow.sh` passes"), demo_files() | slow)
    step.store_credentials()
    before = git_settings(job)
    running = step.start()
    wait_until((job.dir / "notes").exists)
    running.signal(signal.SIGINT)
    assert running.wait().statuses == ["pass", "fail"]
    assert github.body.count("[x]") == 1
    assert git_settings(job) == before and step.foreign_files() == []
