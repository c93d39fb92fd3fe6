import signal

import psutil

from tests.scenario.samples import evidence_in, results, run, scenario
from tests.support.job import plan, wait_until
from tests.support.repository import git


def is_gone(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_state_carries_from_setup_to_cleanup(job):
    setup = """\
set -eu
export TMPDIR=$(mktemp -d); cd "$TMPDIR"
WHO='Ada "L"'; list=(a 'b c'); unset LANG
greet() { echo "hi $WHO"; }
trap 'echo trap >>"$OUT/order"' EXIT
setsid sleep 600 & echo $! >"$OUT/server"
false"""
    steps = [
        'ls nothing; [ "$(greet)" = \'hi Ada "L"\' ] && [ "${list[1]}" = "b c" ] && [ "$PWD" = "$TMPDIR" ]',
        '[ -z "$LANG" ]',
        "MORE=1; trap 'touch trapped' EXIT; exit 3",
        'setsid sleep 600 & echo $! >"$OUT/hung"; (sleep 600 & echo $! >"$OUT/orphan"); sleep 600',
        'test "$MORE" && test -f trapped && kill -0 $(<"$OUT/server") '
        '&& ! ps -Ao pid,stat | grep "^ *$(<"$OUT/hung") S"',
        'rm -rf "$TMPDIR"',
    ]
    job.local({"precious": ""}).env["OUT"] = str(job.root)
    text = scenario(*steps, front="timeout: 1.5\n", setup=setup, cleanup='rm -f ./*; greet >>"$OUT/order"')
    outcome, evidence = run(job, text)
    assert results(evidence) == ["PASS", "PASS", "FAIL", "FAIL", "PASS", "PASS"]
    assert [step["exit_code"] for step in evidence["steps"][2:4]] == [3, 124]
    assert "Setup failed" in outcome.stdout and (job.dir / "precious").exists()
    assert (job.root / "order").read_text() == 'hi Ada "L"\ntrap\n'
    assert all(is_gone(job.root / name) for name in ("server", "hung", "orphan"))


def test_evidence_is_bounded_redacted_and_ignored_by_git(job):
    job.local({"s.md": ""}).env["SHOP_TOKEN"] = "open-sesame-42"
    outcome, evidence = run(job, scenario('echo "$SHOP_TOKEN"; yes 結 | head -n 900000 | tee /dev/stderr; echo END'))
    (step,) = evidence["steps"]
    assert (outcome.code, evidence["run_id"], evidence["pass_count"], step["tool"]) == (0, "r", 1, "yes")
    assert step["stdout"].startswith("***\n") and step["stdout"].endswith("END\n")
    assert 10_000 < len(step["stdout"].encode()) <= 10_240 and 2000 < len(step["stderr"].encode()) <= 2048
    assert git(job.dir, "status", "--porcelain") == "M s.md"


def test_each_file_has_its_own_evidence_and_verdict(job):
    files = {
        "a/manual.md": scenario("touch ran", front="execution: manual\n", setup="touch ran"),
        "b/empty.md": "---\nname: empty\n---\n",
        "c/env.md": scenario("touch ran", front="env: [NOT_SET, NOR_THIS?]\n"),
        "d/tool.md": scenario("no-such-tool", "true", front="tools: {required: [no-such-tool]}\n"),
        "e/tool.md": scenario("test -z $MINE; MINE=1", front="env: [GIVEN]\n", setup="GIVEN=1"),
    }
    outcome = job.local(files).call("scenario", "run", *files, "--run-id", "r", "--out", "out")
    found = [evidence_in(folder) for folder in sorted((job.dir / "out").iterdir())]
    assert [each["overall_result"] for each in found] == ["PARTIAL"] * 4 + ["PASS"]
    assert [each["unmet"] for each in found[2:4]] == [["NOT_SET"], ["no-such-tool"]]
    assert found[3]["missing_tools"][0].keys() == {"tool", "install"}
    assert outcome.code == 2 and not (job.dir / "ran").exists()


def test_an_invalid_file_does_not_keep_others_from_running(job):
    job.local({"a.md": "---\nname: [\n---\n", "b.md": scenario("touch ran")})
    outcome = job.call("scenario", "run", "a.md", "b.md")
    assert outcome.code == 3 and "a.md, line 2" in outcome.log and (job.dir / "ran").exists()


def test_cleanup_runs_on_cancellation(job):
    job.local({"s.md": scenario("true", "touch started; sleep 600", "touch later", cleanup="touch cleaned")})
    running = job.start("scenario", "run", "s.md", "--run-id", "r", "--out", "out")
    wait_until((job.dir / "started").exists)
    running.signal(signal.SIGINT)
    assert running.wait().code == 1 and (job.dir / "cleaned").exists()
    assert results(evidence_in(job.dir / "out/r")) == ["PASS", "FAIL", "SKIPPED"]


def test_cleanup_runs_at_the_limit_of_the_whole_run(job):
    outcome, evidence = run(job.local({}), scenario("sleep 600", cleanup="touch cleaned"), "--timeout", "2")
    assert outcome.code == 1 and "limit of 2 s" in evidence["steps"][0]["details"] and (job.dir / "cleaned").exists()


def test_a_plan_item_runs_a_scenario(job):
    files = {
        "scenarios/good.md": scenario("echo changed >README.md"),
        "scenarios/bad.md": scenario("echo oops; false"),
        "scenarios/partial.md": scenario("echo SKIP: later"),
    }
    files["scenarios/unprepared.md"] = scenario("! grep -q secret log", setup="(exit 1) >log\nREADY=1")
    outcome = job.open(plan(*(f"`{file}` passes" for file in files)), files).run("--fix", "off")
    assert outcome.statuses == ["pass", "fail", "skip", "skip"]
    assert "oops" in outcome.reasons[1] and "its Setup failed" in outcome.reasons[3]
    assert all((outcome.out / path).is_file() for path in outcome.items[0]["evidence"])
    assert git(job.dir, "status", "--porcelain") == ""
