import asyncio
import os

import psutil
import pytest

from runner.system.evidence import Evidence
from runner.system.files import read_inside
from runner.system.processes import Processes
from runner.system.redaction import Redactor
from tests.support.job import wait_until
from tests.support.repository import write


@pytest.fixture
def processes():
    given = {
        "GITHUB_TOKEN": "the-token-1",
        "ALIAS": "Bearer the-token-1",
        "INPUT_X": "1",
        "GITHUB_ENV": "e",
        "KEPT": "1",
    }
    with Processes({"PATH": os.environ["PATH"]} | given, Redactor()) as made:
        yield made


def run(processes, command, cwd, timeout=30):
    return asyncio.run(processes.run(command, cwd=cwd, timeout=timeout))


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_children_get_no_credential_under_any_name(processes, tmp_path):
    names = {line.partition("=")[0] for line in run(processes, "env", tmp_path).stdout.text.splitlines()}
    assert "KEPT" in names and not names & {"GITHUB_TOKEN", "ALIAS", "INPUT_X", "GITHUB_ENV"}


def test_pipefail_and_binary_output(processes, tmp_path):
    done = run(processes, r"(printf 'a\xff\0b'; exit 4) | cat", tmp_path)
    assert (done.code, done.output.text) == (4, "a\ufffdb")


def test_a_background_child_neither_hangs_the_command_nor_outlives_it(processes, tmp_path):
    done = run(processes, "sleep 100 & echo $!", tmp_path)
    assert done.ok
    wait_until(lambda: has_ended(int(done.stdout.text)), 10)


def test_a_daemon_ends_with_the_run(processes, tmp_path):
    daemon = 'python3 -c \'import subprocess as s; print(s.Popen(["sleep", "100"], start_new_session=True).pid)\''
    pid = int(run(processes, daemon, tmp_path).stdout.text)
    assert not has_ended(pid)
    processes.end_all()
    wait_until(lambda: has_ended(pid), 10)


def test_links_out_of_the_checkout_are_neither_read_nor_written_through(processes, tmp_path):
    write(tmp_path, {"outside/secret": "mine", "repo/out/.keep": ""})
    (tmp_path / "repo/link").symlink_to(tmp_path / "outside/secret")
    (tmp_path / "repo/out/results.json").symlink_to(tmp_path / "outside/secret")
    (tmp_path / "repo/out/evidence").symlink_to(tmp_path / "outside")
    evidence = Evidence(processes)
    evidence.save("secret", "overwritten")
    evidence.deliver(tmp_path / "repo/out", {"results.json": "{}"})
    assert read_inside(tmp_path / "repo", "link") is None
    assert (tmp_path / "outside/secret").read_text() == "mine"
