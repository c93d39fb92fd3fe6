"""Prose beside a command or a test: what is read as a remark, and the false item that is most like it."""

import json

import pytest

from tests.rules.sample import make_project, read

CART = """import pytest
from shop import invoice_export
needs_gpu = pytest.mark.skipif(True, reason="")

def test_merges_guest_cart():
    # Gift cards are merged elsewhere.
    assert merge(Cart(coupon_code="a"), voucher).total == 3

@pytest.mark.skip
def test_splits_orders():
    pass

@needs_gpu
def test_ranks_offers():
    pass

class TestTax:
    def test_exempt_goods(self):
        pytest.skip()

    def test_postgres_rates(self):
        assert rates() == 2
"""
SUITE = """func TestCartSuite(t *testing.T) {
\tsuite.Run(t, new(cartSuite))
}
func TestPlain(t *testing.T) {
}
func TestOther(t *testing.T) {
\tt.Run("empty", nil)
}
func (s *cartSuite) TestMerges() {
}
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    files = {
        "pytest.ini": "",
        "Makefile": "check: tidy links\ntidy:\n\t./a\nlinks:\n\t./b\nspelling:\n\t./c\nverify: links\n\truff check .\n",
        "tests/test_cart.py": CART,
        "tests/test_rate_limiter.py": "def test_throttles_bursts():\n    pass\n"
        "\n\ndef test_rejects_blank_key():\n    pass\n\n\ndef test_accepts_valid_token():\n    assert status == 200\n",
        "tests/e2e/test_pay.py": "def test_declined_card():\n    pass\n",
        "package.json": json.dumps({"scripts": {"unit": "./unit"}, "devDependencies": {"jest": "1"}}),
        "src/menu.test.js": 'it("sorts dishes", () => {});\ndescribe.skip("wine", () => {\n  it("pairs food");\n});\n'
        'it.each([1, 2])("scales recipes", () => {});\n/*\nit("chills beer");\n*/\n',
        ".pre-commit-config.yaml": "repos:\n  - hooks:\n      - id: secret-scan\n"
        "      - id: license-scan\n        stages: [manual]\n",
        "scripts/validate.sh": "./a\n",
        "mise.toml": "",
        ".mise-tasks/lint/server.sh": "golangci-lint run\n",
        **dict.fromkeys(("cart/NOTES.md", "src/NOTES.md"), ""),
        "go.mod": "module shop\n",
        "cart/cart_test.go": SUITE,
        "cart/flat_test.go": "func TestFlat(t *testing.T) {}\n",
        "packages/shop-sdk/package.json": json.dumps(
            {"name": "@shop/sdk", "scripts": dict.fromkeys(("test", "lint", "build"), "./a")}
        ),
        ".github/workflows/ci.yml": "on: pull_request\njobs:\n  test_old_kernel:\n    name: Old Kernel Boot\n"
        "    steps:\n      - run: ./license-scan || true\n",
        ".github/workflows/nightly.yml": "on: schedule\njobs:\n  fuzz:\n    name: Nightly Parser Fuzz\n",
        "src/bill.test.js": 'it.only("adds tips", () => {});\nit("splits bills", () => {});\n',
    }
    return make_project(tmp_path_factory.mktemp("shop"), files)


CARTS = "`pytest tests/test_cart.py` passes"
LIMITS = "`pytest tests/test_rate_limiter.py` passes"
TOKEN = "`test_accepts_valid_token` —"
MERGES = "`test_merges_guest_cart` —"
KEY = "`test_rejects_blank_key` —"


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (f"{CARTS} (new cases for merging, and for vouchers)", f"{CARTS} (new cases for merging, and for gift cards)"),
        (f"{CARTS}, which covers `coupon_code`", f"{CARTS}, which covers `coupon_limit`"),
        (f"{CARTS} (covers guest carts)", f"{CARTS} (covers split orders)"),
        (f"{CARTS}; tests verify the merge", f"{CARTS}; tests verify offer ranking"),
        (f"{CARTS} (covers tax rates)", f"{CARTS} (covers exempt goods)"),
        (f"{CARTS} (covers rates)", f"{CARTS} (covers rates on Postgres)"),
        (f"{CARTS} (tests for merging)", f"{CARTS} (no tests for merging)"),
        (f"{CARTS} (covers merging and vouchers)", f"{CARTS} (covers merging) and vouchers survive"),
        (f"{CARTS} — 2 passed, incl. 1 new voucher test", f"{CARTS} — 2 passed, incl. 5 new voucher tests"),
        ("`pytest tests/` passes (covers burst throttling)", "`pytest` passes (covers burst throttling)"),
        ("`pytest tests/` passes (covers throttling)", "`pytest tests/` passes (covers declined cards)"),
        ("`pytest -k merges` passes (covers vouchers)", "`pytest -k rates` passes (covers vouchers)"),
        ("`yarn jest menu` — tests for dish sorting", "`yarn jest menu` — tests for food pairing"),
        ("`npm run unit -- menu.test.js` (covers recipes)", "`npm run unit` (covers recipes)"),
        ("`make check` passes (tidy, links)", "`make check` passes (tidy, spelling)"),
        ("`test_merges_guest_cart` — a cart with a coupon (total 3)", "`test_merges_guest_cart` — tax rates"),
        ("`test_merges_guest_cart` — merges carts", "`test_merges_guest_cart` — merges carts 3 times"),
        ("`pytest` — 3 passed, 1 skipped due to no `TOKEN`", "`pytest` — 3 passed, 1 skipped (only errors are logged)"),
        ("`mypy .` passes (just a pre-existing stub issue)", "`mypy .` passes (pre-existing error fixed)"),
        ("`mypy .` passes (one unrelated stub issue)", "`mypy .` passes (unrelated error, and stubs ship)"),
        ("`pytest` passes with the updated rate constant", "`pytest` passes with the updated Postgres config"),
        ("`pytest` passes after the cache extraction", "`pytest` passes after the Python 3.14 upgrade"),
        ("CI passes with the fixed action", "CI passes with the new secret"),
        ("`make check` passes (the exact CI command)", "`make check` passes (CI uses it)"),
        ("`make check` passes (verified at commit time)", "`make check` passes (same output as previously)"),
        ("CI passes (cannot run locally: needs a GPU)", "CI passes (cannot run locally; the header is set)"),
        ("`pytest` (not run here, relying on CI)", "`./migrate.sh` (cannot run locally)"),
        ("`tsc` passes without `TS2322` or TS7006 errors", "`tsc` passes without `legacy` errors"),
        ("`go test -race ./...` — no data races", "`go test ./...` — no data races"),
        ("`git diff --check` — no whitespace errors", "`pytest` — no whitespace errors"),
        (f"{CARTS} (no regression in the guest cart)", f"{CARTS} (no regression in the admin cart)"),
        ("CI passes (kernel boot)", "CI passes (kernel boot is faster)"),
        ("The SDK lints and builds cleanly", "The SDK lints and deploys cleanly"),
        ("Tests pass (purely a rename)", "Tests pass (only docs changed faster)"),
        (f"{CARTS} (including the new test)", "`pytest` passes (including the new test)"),
        ("`pre-commit` passes, including the secret scan", "`pre-commit` passes, including the license scan"),
        ("Unit tests pass for `rate_limiter.py`", "Unit tests pass for `rate_cache.py`"),
        ("`pytest` passes except for a pre-existing flaky test", "`pytest` passes except for a new flaky test"),
        ("`pytest` — 9 passed; 2 failures also occur on main", "`pytest` — 9 passed; 2 failures only occur on main"),
        ("`acme list` runs without crashing", "`acme list` runs without a network"),
        ("`pytest tests/test_cart.py` passes (merging, rates)", "`pytest` passes (merging, rates)"),
        ("`pytest tests/` passes (covers merge/throttle)", "`pytest tests/` passes (covers merge/split)"),
        ("`eslint` is clean on the modified menu.test.js", "`eslint` is clean on the modified NOTES.md"),
        ("CI passes with the `go.mod` change", "CI passes with the password change"),
        ("`tsc` is clean (no `TS2322`)", "`tsc` is clean (no `any`)"),
        (f"{LIMITS} (covers valid tokens)", f"{LIMITS} (covers blank tokens)"),
        (f"{LIMITS} (verifies blank keys are rejected)", f"{LIMITS} (verifies blank keys are accepted)"),
        (f"{LIMITS} (covers a token)", f"{LIMITS} (covers status without a token)"),
        (f"{CARTS} (covers coupon codes)", f"{CARTS} (covers every coupon code)"),
        (f"{CARTS} (covers the guest cart)", f"{CARTS} (covers only guest carts)"),
        (f"{CARTS} (covers the total)", f"{CARTS} (covers invoice export)"),
        ("`jest src/menu.test.js` (covers dish sorting)", "`jest src/menu.test.js` (covers chilling beer)"),
        ("`jest src/menu.test.js` (covers recipes)", "`jest src/bill.test.js` (covers splitting bills)"),
        ("`make test FILE=test_cart.py` (covers guest carts)", "`make test test_cart.py` (covers guest carts)"),
        (f"{TOKEN} a valid token has status 200", f"{TOKEN} a valid token has status 403"),
        (f"{TOKEN} accepts a valid token", f"{TOKEN} accepts an invalid token"),
        (f"{TOKEN} a valid token is allowed", f"{TOKEN} the token is rotated hourly by admins"),
        (f"{TOKEN} passes (valid token accepted)", f"{TOKEN} passes (valid token accepted across replicas)"),
        (f"{KEY} blank keys are refused", f"{KEY} blank keys are accepted"),
        (f"{KEY} rejects a blank key", f"{KEY} does not reject a blank key"),
        ("`pytest` passes (known warning about the cache)", "`pytest` passes (known warning about keys is logged)"),
        ("`pytest` passes (pre-existing failures in cart)", "`pytest` passes (pre-existing failures in cart mended)"),
        ("CI passes (cannot run locally, no Docker)", "CI passes (cannot run locally, no downtime)"),
        ("`pytest` (not run locally due to no GPU)", "`pytest` (not run locally but staging returns 200)"),
        ("`pytest` passes after the cache refactor", "`pytest` passes after the database cleanup"),
        ("`pytest` passes with the new retry logic", "`pytest` passes with the new strict config"),
        ("CI passes (old kernel)", "CI passes (license scan)"),
        ("CI kernel boot passes", "CI parser fuzz passes"),
        ("`ruff check` passes with no F841 warnings", "`ruff check` passes with no runtime warnings"),
        ("`ruff check` passes on the 2 changed files", "`ruff check` passes on the 2 files"),
        (f"{MERGES} merges the guest cart", f"{MERGES} merges the guest cart atomically"),
        (f"{MERGES} verifies the merged total", f"{MERGES} verifies the merged total in UK"),
        (f"{TOKEN} accepts a valid token", f"{TOKEN} accepts a valid expired token"),
        (f"{TOKEN} returns status 200", f"{TOKEN} refuses the token"),
        ("CI passes (not run locally, needs Docker)", "CI passes (not run locally, needs approval)"),
        ("Pre-commit hooks passed on commit", "`ruff check` passes on commit"),
    ],
)
def test_a_remark_is_borne_out_or_leaves_the_item_unproven(true, false, shop):
    assert (read(true, shop).complete, read(false, shop).complete) == (True, False)


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("`TestMerges` passes", ["go test -v -run '^(TestCartSuite)$/^TestMerges$' ./cart"]),
        ("`TestOther/empty` passes", ["go test -v -run '^(TestOther)$/^empty$' ./cart"]),
        ("`TestFlat/empty` passes", None),
        ("`TestPlain/empty` passes", None),
        ("`npm run test:unit` — jest passes (12/12)", None),
        ("`npm run lint:all` — eslint clean", None),
        ("Markdown lint passes", None),
        ("RateLimiter tests pass", ["python3 -m pytest tests/test_rate_limiter.py"]),
        ("`tests.test_cart` passes", ["python3 -m pytest tests/test_cart.py"]),
        ('New test: "scales recipes"', ["jest -t 'scales recipes' src/menu.test.js"]),
        ("validate.sh passes", ["./scripts/validate.sh"]),
        ("Server lint passes", ["mise run lint:server"]),
        ("Lint and type check pass (`ruff check`, `mypy src`)", ["ruff check", "mypy src"]),
        (
            "Lint and e2e tests pass (`ruff check`, `mypy src`)",
            ["python3 -m pytest tests/e2e", "ruff check", "mypy src"],
        ),
        ("SDK tests pass", ["npm test"]),
        ("`git status` is clean", ["git status --porcelain"]),
        ("`test_old_kernel` passes", []),
        ("CI old kernel boot passes", []),
        (
            "`TestOther` passes (`go test -race -run TestOther ./cart`)",
            ["go test -v -run '^(TestOther)$' ./cart", "go test -race -run TestOther ./cart"],
        ),
        (
            "New tests pass (`TestOther`, `TestFlat`)",
            ["go test -v -run '^(TestOther)$' ./cart", "go test -v -run '^(TestFlat)$' ./cart"],
        ),
    ],
)
def test_what_a_name_runs(text, commands, shop):
    reading = read(text, shop)
    assert (reading.check.commands if reading.complete else None) == commands


@pytest.mark.parametrize(
    "text",
    [
        f"{CARTS[:-7]} — merge tests do not pass",
        f"{CARTS} — covers all edge cases",
        f"{CARTS} (full coverage)",
        f"{CARTS} — the cart is correct",
        "CI passes (cannot run locally) (without Redis)",
        "`pytest tests/test_rate_limiter.py` passes (verifies that bursts are not throttled)",
        f"{CARTS} (before the merge fix)",
        f"{CARTS} (with rates)",
        "`pytest` passes after the password change",
        "CI passes (needs approval)",
        "`test_merges_guest_cart` — to do",
        "`test_merges_guest_cart` — merges carts in under 1ms",
        "`test_throttles_bursts` — throttling is broken",
        "`pytest` passes (tests run on push)",
        "`pytest` passes (was failing with a pre-existing error)",
        "`pytest` passes (the known warning is suppressed)",
        "`pytest` passes (the pre-existing error in the importer is no more)",
        "`pytest` passes, and the app shows the known warning",
        "`pytest` passes (errors are already logged)",
        "CI workflow runs nightly and passes",
    ],
)
def test_an_outcome_in_the_words_of_a_remark_is_still_a_claim(text, shop):
    assert not read(text, shop).complete


def test_an_excuse_asks_the_base(shop):
    assert read("`pytest` passes (just a pre-existing import issue)", shop).check.on_base == "no_new_failures"
    assert read("`pytest` passes (just a pre-existing import warning)", shop).check.on_base == ""


def test_a_test_that_verifies_the_fix_fails_without_it(shop):
    assert read("`test_merges_guest_cart` verifies the fix", shop).check.on_base == "fails"


@pytest.mark.parametrize(("part", "task"), [("tests", "test"), ("types", "typecheck"), ("formatting", "format")])
def test_what_a_check_all_leaves_out_is_run_beside_it(part, task, shop):
    commands = read(f"`make verify` passes (links, lint, {part})", shop).check.commands
    assert commands == ["make verify", shop.task(task).command]


def test_a_description_does_not_take_in_a_claim_about_ci(shop):
    assert read("`test_merges_guest_cart` — CI green", shop).check.uses("ci")


def test_a_range_of_versions_is_each_of_them(shop):
    (step,) = read("CI is green across Python 3.9–3.11 / Windows", shop).check.steps
    assert step.platforms == ("3.9", "3.10", "3.11", "windows")


def test_a_test_file_after_a_dash_is_no_output(shop):
    reading = read("`go test ./...` — `cart/flat_test.go` passes", shop)
    assert {step.do for step in reading.check.steps} == {"run", "expect_exit"}


def test_a_go_test_is_run_in_its_package(shop):
    assert read("`go test -run TestOther/empty` passes", shop).check.steps[0].folder == "cart"


def test_hooks_on_changed_files_do_not_depend_on_what_is_staged(shop):
    assert read("`pre-commit run` passes on touched files", shop).check.commands == ["pre-commit run --all-files"]


def test_a_workspace_root_with_sources_is_type_checked_too(tmp_path):
    package = {"devDependencies": {"typescript": "5"}}
    files = dict.fromkeys(("tsconfig.json", "src/a.ts", "ui/tsconfig.json"), "") | {
        "package.json": json.dumps(package | {"workspaces": ["ui"], "scripts": {"types": "./generate"}}),
        "ui/package.json": json.dumps(package),
    }
    (step, _) = read("Type check passes", make_project(tmp_path, files)).check.steps
    assert (step.folder, step.command) == ("", "tsc --noEmit")
