"""Which packages and tests an item is about, and what bears out its account of them."""

import json

import pytest

from tests.rules.sample import make_project, read

RUST_TEST = "#[test]\nfn {}() {{}}\n"


def package(name, **scripts):
    return json.dumps({"name": name, "scripts": scripts})


@pytest.fixture(scope="module")
def monorepo(tmp_path_factory):
    files = {
        "package.json": package("top", lint="pnpm -r lint", all="nx run-many -t lint"),
        "pnpm-workspace.yaml": "packages: [js/*]\n",
        "js/sdk/package.json": package("@shop/sdk", lint="eslint ."),
        "js/admin/package.json": package("@shop/admin", lint="eslint ."),
        "js/legacy/package.json": package("@shop/legacy"),
        "go/api/go.mod": "module api\n",
        "go/api/cart/cart_test.go": "func TestMergesGuestCart(t *T) { refund(voucher) }\n",
        "go/api/cart/tax/tax_test.go": "func TestExemptGoods(t *T) {}\n",
        "go/api/cart/pg_test.go": "func TestLocksRows(t *T) { t.Skip() }\nfunc TestSplitsOrders(t *T) {}\n",
        "go/jobs/go.mod": "module jobs\n",
        "engine/Cargo.toml": '[package]\nname = "shop-engine"\n[workspace]\nmembers = ["macros"]\n',
        "js/sdk/fixtures/offline/package.json": package("offline", test="node check.js"),
        "engine/src/lib.rs": f"fn price_cache() {{}}\n#[cfg(test)]\n{RUST_TEST.format('rounds_half_up')}",
        "engine/tests/all.rs": "mod cases;\n",
        "engine/tests/cases/mod.rs": "mod sync;\n",
        "engine/tests/cases/sync.rs": RUST_TEST.format("test_resumes"),
        "engine/macros/Cargo.toml": "",
        ".pre-commit-config.yaml": "repos:\n  - repo: local\n    hooks:\n      - id: schema\n",
        "relay/mix.exs": "",
        "relay/test/router_test.exs": 'defmodule RouterTest do\n  test "drops stale frames" do\n  end\nend\n',
    }
    return make_project(tmp_path_factory.mktemp("monorepo"), files)


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        ("Lint passes for `@shop/sdk`", ["js/sdk: pnpm run lint"]),
        ("Lint passes (`sdk`, `admin`)", ["js/sdk: pnpm run lint", "js/admin: pnpm run lint"]),
        ("`pnpm run lint` passes (sdk + admin)", [": pnpm run lint"]),
        ("`go vet ./...` passes in all modules", ["go/api: go vet ./...", "go/jobs: go vet ./..."]),
        ("`go vet` and `go build` pass on `go/jobs/`", ["go/jobs: go vet ./...", "go/jobs: go build ./..."]),
        ("`cargo test` passes for the `shop-engine` crate", ["engine: cargo test"]),
        ("3 tests pass in `engine/src/lib.rs`", ["engine: cargo test"]),
        ("`test_resumes` passes", ["engine: cargo test --test all test_resumes"]),
        ("`engine/tests/cases/sync.rs` passes", ["engine: cargo test --test all sync::"]),
        ("Integration tests pass", ["engine: cargo test --workspace --test '*'"]),
        ("`router_test.exs` passes", ["relay: mix test test/router_test.exs"]),
        ("New test passes: `drops stale frames`", ["relay: mix test test/router_test.exs:2"]),
        ("`go test ./cart/...` passes", ["go/api: go test ./cart/..."]),
        ("`cargo clippy` passes", ["engine: cargo clippy"]),
        ("`go test ./...` passes", [": go test ./..."]),
        ("The `router` tests pass", ["relay: mix test test/router_test.exs"]),
        ("`go vet ./...` passes (jobs)", ["go/jobs: go vet ./..."]),
        ("The `schema` pre-commit hook passes", [": pre-commit run schema --all-files"]),
        ("Relay tests pass", ["relay: mix test"]),
    ],
)
def test_what_runs_where(text, runs, monorepo):
    reading = read(text, monorepo)
    assert reading.complete
    assert [f"{step.folder}: {step.command}" for step in reading.check.steps if step.do == "run"] == runs


def test_a_suite_in_another_language_is_not_left_out(monorepo):
    assert "(cd relay && mix test)" in read("All tests pass", monorepo).check.commands[0]


@pytest.mark.parametrize(
    ("text", "is_borne_out"),
    [
        ("`go test ./go/api/cart` passes (covers voucher refunds)", True),
        ("Guest cart tests pass (`go test ./go/api/cart`)", True),
        ("`go test ./go/api/cart/...` — exempt goods", True),
        ("`cargo test -p shop-engine` passes, including the rounding tests", True),
        ("`go test ./go/api/cart` passes (covers split orders)", True),
        ("`go test ./go/api/cart -run TestMerges` passes (covers voucher refunds)", True),
        ("`cargo test -p shop-engine half` passes, including the rounding tests", True),
        ("`cargo test -p shop-engine resumes` passes, including the rounding tests", False),
        ("`pnpm run all` passes (ESLint, admin)", True),
        ("`go test ./go/api/cart` — exempt goods", False),
        ("`go test ./go/api/cart` passes (voucher)", False),
        ("`go test ./go/api/cart` passes (covers gift cards)", False),
        ("`go test ./go/api/cart` passes (covers row locks)", False),
        ("`go test ./go/api/cart` passes, including the frontend", False),
        ("`go test ./go/api/cart -run TestOther` passes (covers voucher refunds)", False),
        ("`cargo test -p shop-engine` passes (covers the price cache)", False),
        ("`cargo check --workspace` passes for the whole workspace", True),
        ("`cargo check` passes for the whole workspace", False),
        ("`cargo test` passes (all crates)", False),
        ("All offline tests pass", False),
        ("All 1 pre-commit hooks pass", True),
        ("All 2 pre-commit hooks pass", False),
        ("`pnpm run lint` passes (sdk + legacy)", False),
        ("`pnpm run lint` passes for `@shop/legacy`", False),
    ],
)
def test_an_account_must_be_borne_out_by_what_runs(text, is_borne_out, monorepo):
    assert read(text, monorepo).complete == is_borne_out
