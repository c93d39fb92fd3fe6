"""The result of one step."""

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.scenario.samples import fence, scenario


@pytest.fixture
def verdict(perform, project):
    (project / "notes.txt").write_text("a b\n")

    def verdict(step):
        (record,) = perform(scenario(step)).steps
        return record.result, record.details

    return verdict


@pytest.mark.parametrize(
    ("step", "result"),
    [
        ("exit 4", "FAIL"),
        ("if then", "FAIL"),
        (fence("false") + fence("true"), "FAIL"),
        ("echo '0 errors, 0 failed'; echo 'FAILURES: 0'", "PASS"),
        ("echo 'FAIL: totals differ'", "FAIL"),
        ("printf 200; printf '\\033[31mfatal: no\\033[0m' >&2", "FAIL"),
        ("seq 200000; echo 'panic: in the middle'; seq 200000", "FAIL"),
        ("python3 -c 'raise SystemError'; true", "FAIL"),
        ("ls; no-such-program; true", "FAIL"),
        ("echo 'sh: 1: jest: not found'", "FAIL"),
        ("cat <<EOF\ntext\n  EOF2\nfalse", "FAIL"),
        ("echo 'FAIL: 0, PASS: 3'", "PASS"),
        ("echo 'FAIL: 0, ERRORS: 3'", "FAIL"),
        (fence("echo 'SKIP: no scanner'") + fence("false"), "SKIPPED"),
        ("echo 'SKIP: no scanner'; exit 1", "FAIL"),
        ("no-such-program run", "SKIPPED"),
        ("./no-such-script", "FAIL"),
        ("/review:start now", "SKIPPED"),
        ("# to be written", "SKIPPED"),
        ("read -r line; test -z $line", "PASS"),
        (fence("only output", ""), "SKIPPED"),
        (fence("assert 1 == 1", "python"), "PASS"),
        (fence("assert 1 == 2", "python"), "FAIL"),
        (fence("import os; assert os.environ['BASE_URL']", "python"), "PASS"),
        ("echo 'Assertion failed: total' >&2", "FAIL"),
        ("#### Setup\n" + fence("false") + "#### Test\n" + fence("true") + "#### Cleanup\n" + fence("false"), "PASS"),
        (fence("The shop feels welcoming to a newcomer", "browser"), "SKIPPED"),
        ('curl -s "$BASE_URL/status/500"', "FAIL"),
        ('curl -s "$BASE_URL/status/404" >/dev/null', "FAIL"),
        ('test "$(curl -so /dev/null -w "%{http_code}" "$BASE_URL/status/404")" = 404', "PASS"),
        ('curl -s "$BASE_URL/status/422" | grep invalid', "PASS"),
    ],
)
def test_the_status_and_signs_in_the_output_decide(verdict, step, result):
    assert verdict(step)[0] == result


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("test -f missing\ntest -f notes.txt", "FAIL"),
        ("[[ -d missing ]]; echo checked", "FAIL"),
        ("grep -q c notes.txt\ngrep -q a notes.txt", "FAIL"),
        ("cat notes.txt | grep c >/dev/null\ntrue", "FAIL"),
        ("grep -q a <missing\ntrue", "FAIL"),
        ("! grep -q a notes.txt\ntrue", "FAIL"),
        ("! cat notes.txt 2>&1 | grep -q a\ntrue", "FAIL"),
        ("(( 1 > 2 ))\ntrue", "FAIL"),
        ("diff notes.txt - <<EOF\nc\nEOF\ntrue", "FAIL"),
        ("test -f missing && test -f notes.txt\ntrue", "FAIL"),
        ("for f in missing notes.txt; do test -f $f; done", "FAIL"),
        ("if true; then test -f missing; fi\ntrue", "FAIL"),
        ("(cd / && test -f missing)\ntrue", "FAIL"),
        ("both() { test -f missing; true; }; both", "FAIL"),
        ("tool 3 | tee log", "FAIL"),
        ("python3 - <<'EOF' | cat\nraise SystemExit(2)\nEOF", "FAIL"),
        ("{ tool 3; } 2>&1 | sort | tail -1", "FAIL"),
        ("(exit 3) | cat", "FAIL"),
        ("count=$(tool 3 | wc -l)", "FAIL"),
        ("tool 3 ok | grep -q ok", "SKIPPED"),
        ("! tool 3 | grep -q secret", "SKIPPED"),
        ('test -z "$(tool 3)"', "SKIPPED"),
        ("! grep -q secret missing.log", "SKIPPED"),
        ("grep -q secret missing.log && echo FAIL || echo PASS", "SKIPPED"),
        ("test -f missing && echo 'it is there'\ntest -f notes.txt", "SKIPPED"),
        ("tool 3\necho done", "SKIPPED"),
        ("if [ -f missing ]; then echo 'backup made'; else echo 'there is no backup'; fi", "SKIPPED"),
        ("python3 -c 'print(1 == 2)'", "SKIPPED"),
        ("""echo '{"success": false}' | sh -c cat""", "SKIPPED"),
        ('tool 3; echo "exit: $?"', "SKIPPED"),
        ("cd missing\nls", "SKIPPED"),
        ("python3 -c 'raise SystemExit(1)' &\nwait\necho finished", "SKIPPED"),
        ("assert_same() { [ $1 = $2 ]; }\nassert_same a b\nassert_same a a", "FAIL"),
        ("grep c notes.txt\ntest -f notes.txt", "SKIPPED"),
        ('[ "$OLD" = "$NEW" ]', "SKIPPED"),
        ("a=$(true); if [[ ${a} != $b ]]; then exit 1; fi", "SKIPPED"),
        ("[ -f $REPORT ]", "SKIPPED"),
        ("exit 0\ntest -f missing", "SKIPPED"),
        ("need() { [ -f $1 ] || exit 0; }\nneed missing\ngrep -q c notes.txt\necho done", "SKIPPED"),
        ("find . -name notes.txt -exec grep -q c {} \\;", "SKIPPED"),
        ("python3 -c 'assert(1 == 2, \"differ\")'", "SKIPPED"),
        ("python3 -c 'raise SystemExit(1)'\ntest -f notes.txt", "SKIPPED"),
    ],
)
def test_a_failure_that_the_last_status_hides_is_no_pass(verdict, code, result):
    assert verdict(code)[0] == result


@pytest.mark.parametrize(
    "code",
    [
        "tool 3 >out\ntest -f out",
        "rm missing; kill 99999999; ls missing 2>/dev/null; echo tidy",
        "[ -f .env ] && . ./.env\ngrep -q c notes.txt && echo 'FAIL: leak'\ntrue",
        "if grep -q c notes.txt; then false; elif test -f missing; then false; else true; fi",
        "grep -q c notes.txt && echo FAIL || echo PASS",
        "test -f notes.txt && echo there || echo gone\ngrep -q c notes.txt && echo leaked || echo 'OK: no c'",
        "test -f missing || touch missing\ntool 3 || true",
        "tool 3; code=$?\n[ $code = 3 ]",
        'tool 3 | cat; [ "${PIPESTATUS[0]}" = 3 ]',
        "! grep -q c notes.txt\n! test -f missing",
        "grep c notes.txt | wc -l; grep -c c notes.txt; true",
        "yes | head -1",
        'a=1; b=1; [ "$a" = "$b" ] && [ -n $a ] && [ -z "$c" ] && [ "$c" = "" ]',
        "grep -q a notes.txt && exit 0\ncat notes.txt\nexit 1",
        "# first\n[ -f notes.txt ] || exit 0\ngrep -q a notes.txt && exit 0\necho FAIL",
        "find . -name notes.txt -exec grep -q a {} \\; -print",
        "tool 2 'usage: tool' 2>&1 | grep -q usage",
        "for n in 1 2; do test $n = 2 && break; done; until grep -q a late 2>&1; do echo a >late; done",
        "has() { grep -q $1 notes.txt; }; if has c; then false; fi; has a",
        'sleep 9 & kill $!; test "$(cat <<EOF\na\nEOF\n)" = a',
        'set -eu; a=1 b=(x y); export c="$a"; f() { test 1; }; export -f f; bash -c f',
        "case 1 in 1) true;; *) false;; esac",
        "cat <<EOF | grep -q b\nb\nEOF\ncat >f <<-'EOF' && test -s f\n\tx\n\tEOF",
    ],
)
def test_a_failure_that_the_script_deals_with_decides_nothing(verdict, code):
    assert verdict(code) == ("PASS", "")


@pytest.mark.parametrize(
    ("code", "expect", "result"),
    [
        ("echo 3", "Exit code 0, output contains `3`", "PASS"),
        ("echo 13", "Exit code 0, output contains `3`", "FAIL"),
        ("echo 7,500", "output does not contain `500`", "SKIPPED"),
        ("echo a", "output does not contain `b`, `a`", "FAIL"),
        ("exit 1", "Exit code 1", "PASS"),
        ("true", "Exit code 1", "FAIL"),
        ("tool 2 denied", "Non-zero exit, `denied`", "PASS"),
        ('tool 1; echo "Exit: $?"', "\n- exit code 1", "PASS"),
        ('tool 0; echo "Exit: $?"', "\n- exit code 1", "FAIL"),
        ("ls | no-such-program | grep x", "Exit code 1", "FAIL"),
        ("tool 2 'invalid date' | head -1", "prints `invalid date`", "PASS"),
        ("tool 2 done | head -1", "prints `done`", "FAIL"),
        ("echo 'Error: bad token'", "`Error: bad token`", "PASS"),
        ("echo 'ERROR 5'", "no `ERROR` line", "FAIL"),
        ("seq -f 'ERROR: known %g' 300; echo FAIL", "`ERROR: known`", "SKIPPED"),
        ("echo STATE: DONE", "`STATE: DRAFT`.", "FAIL"),
        ("echo A: 1; echo B: 2", "`A: 1`, `B:` >= 2. Record the id for later steps.", "PASS"),
        ("echo B: 1", "`B:` >= 2", "FAIL"),
        ("echo made 3 rows", '"made <count> rows"', "PASS"),
        ("echo made no change", '"made {count} rows"', "FAIL"),
        ("echo text", "`<title>`", "FAIL"),
        ("""echo '{"a":1,"b":2}'""", '`{"a": 1}`', "PASS"),
        ("echo KO", "OK", "FAIL"),
        ("echo OK: a; echo OK: b", "Exit code 0, both `OK:` lines printed", "PASS"),
        ("echo OK: a", "two `OK:` lines.", "FAIL"),
        ("echo 'PASS: gate holds (2 of 2)'; echo PASS: b", "PASS: gate holds (2 of 2)\nPASS: b", "PASS"),
        ("echo 'PASS: gate holds'", "PASS: gate holds\nPASS: lock holds", "SKIPPED"),
        ("ID=7; echo order 7", "`order $ID`", "PASS"),
        ("echo '3 passed in 0.01s' | sh -c cat", "Exit code 0, 3 tests pass", "PASS"),
        ("echo '2 passed in 0.01s' | sh -c cat", "Exit code 0, 3 tests pass", "FAIL"),
        ("echo fine", "All tests pass", "SKIPPED"),
        ("true", "looks fine", "PASS"),
        ("true", "Exit code 0 (or SKIP when there is no scanner)", "PASS"),
        ("echo pending", "output contains `pending`, and the order has an id", "SKIPPED"),
        ("echo rejected", "output contains `pending`, and the order has an id", "FAIL"),
        ("true", "Exit code 2, if there are findings", "SKIPPED"),
        ("echo a", "`a` within the hour", "SKIPPED"),
        ("mkdir out; echo id >out/a.csv", "`out/a.csv` exists and contains `id`", "PASS"),
        ("echo 'out/a.csv exists'", "`out/a.csv` exists", "FAIL"),
        ("mkdir sub; cd sub", "`notes.txt` exists", "SKIPPED"),
        ("true", "`notes.txt` is removed", "FAIL"),
        ("true", "`notes.txt` does not contain `a`", "FAIL"),
        ("cd $TMPDIR; touch a.log", "`a.log` is created", "PASS"),
        ("echo id >$TMPDIR/a.csv", "`$TMPDIR/a.csv` contains `id`", "PASS"),
        ("true", "`$TMPDIR/a.csv` exists", "FAIL"),
        ('curl -s "$BASE_URL/orders"', 'Exit code 0, HTTP 200 response with `{"count": 2}`', "PASS"),
        ('for path in status/403 status/401; do curl -s "$BASE_URL/$path"; done', "HTTP 401", "SKIPPED"),
        ('curl -s "$BASE_URL/orders"; curl -s "$BASE_URL/status/401"', "HTTP 401", "PASS"),
        ('curl -s "$BASE_URL/orders" | head -c 9', "HTTP 201", "FAIL"),
        ('curl -s "$BASE_URL/status/401"', "HTTP 401 — proves that the route is guarded", "PASS"),
        ('curl -so /dev/null -w "code %{http_code}" "$BASE_URL/status/404"', "`code 404`", "PASS"),
        ("echo 'HTTP 200'", "HTTP 201", "SKIPPED"),
        ("true", "`GET /orders` returns 200", "PASS"),
        ("true", "`GET /status/503` returns 200", "FAIL"),
        ("true", "`POST /orders` returns 201", "SKIPPED"),
    ],
)
def test_every_word_of_an_expect_is_a_claim(verdict, code, expect, result):
    assert verdict(f"{fence(code)}**Expect**: {expect}")[0] == result


@pytest.mark.parametrize(
    ("printed", "lead", "sample", "result"),
    [
        ("a  1\\nb", "**Expected output**:", "a 1\n\nb", "PASS"),
        ("total: 30", "**Expected output**:", "total: 33", "FAIL"),
        ("b\\na", "Expected:", "a\nb", "FAIL"),
        ("a\\nb", "Expected:", "a", "SKIPPED"),
        ("a 1 x", "Expected:", "a 1", "SKIPPED"),
        ("a\\nb\\nid 7", "Expected:", "a\n...\nid <id>", "PASS"),
        ("a\\nb", "**Expect**: output contains:", "b", "PASS"),
        ('{"a":[1,2]}', "#### Expected", '{\n  "a": [1, 2]\n}', "PASS"),
        ("ERROR 5", "Expected:", "ERROR 5", "PASS"),
        ("", "**Expect**: `notes.txt` contains:", "a b", "PASS"),
        ("a c", "**Expect**: `notes.txt` contains:", "a c", "FAIL"),
        ("a", "**Expect**: the table has these rows:", "a", "SKIPPED"),
        ("a", "It prints", "a", "PASS"),
        ("a", "Then run", "$ test -f missing", "SKIPPED"),
    ],
)
def test_a_fence_that_is_not_run_must_be_the_output(verdict, printed, lead, sample, result):
    assert verdict(fence(f"printf '{printed}\\n'") + f"{lead}\n" + fence(sample, "text"))[0] == result


@pytest.mark.parametrize(
    ("words", "result"),
    [
        ("**Expect**: output contains:\n- `a`\n- `b`", "PASS"),
        ("**Expect**: output does not contain:\n- `x`\n- `y`", "PASS"),
        ("**Expect**: Exit code 0\n- `out/a.csv` exists", "FAIL"),
        ("> *Expected result*: `c`", "FAIL"),
        ("### Expected\n`c`", "FAIL"),
        ("The output should contain `c`.", "FAIL"),
        ("The report must list every customer.", "SKIPPED"),
        ("This is how the nightly job calls it.", "PASS"),
        ("**Verify** that it is there:\n" + fence("assert open('notes.txt').read()", "python"), "PASS"),
    ],
)
def test_an_expectation_counts_however_it_is_laid_out(verdict, words, result):
    assert verdict(fence("echo a b") + words)[0] == result


def test_each_expect_is_about_the_blocks_before_it(verdict):
    first, second = fence("touch a.lock; exit 2"), fence("rm a.lock; echo free")
    assert verdict(f"{first}Expected: exit code 2, `a.lock` exists\n{second}Expected: `free`")[0] == "PASS"
    assert verdict(f"{fence('true')}Expected: `free`\n{fence('echo free')}")[0] == "FAIL"


def test_a_fence_outside_the_steps_is_no_pass_unless_it_is_a_note(perform):
    assert perform(scenario("true") + "## Notes\n" + fence("false")).overall_result == "PASS"
    assert perform(scenario("true") + "## Then\n" + fence("$ false", "console")).overall_result == "PARTIAL"
    record = perform(scenario("true") + "## Verification\n" + fence("false"))
    assert record.overall_result == "PARTIAL" and "line 10 is no part of a step" in record.problem


WRAPPERS = ["%s", "{ %s; }", "( %s )", "if true; then %s; fi", "for n in 1; do %s; done", "true && %s", "%s >/dev/null"]


@settings(
    derandomize=True,
    max_examples=12,
    phases=[Phase.generate],
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.booleans(), st.lists(st.sampled_from(WRAPPERS), max_size=3)), min_size=1, max_size=4))
def test_a_step_of_checks_passes_just_if_all_hold(verdict, checks):
    lines = []
    for holds, wrappers in checks:
        lines.append("test -f notes.txt" if holds else "test -f missing")
        for wrapper in wrappers:
            lines[-1] = wrapper % lines[-1]
    assert (verdict("\n".join(lines))[0] == "PASS") == all(holds for holds, _ in checks)
