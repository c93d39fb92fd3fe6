import json
import shlex

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runner.app.detect import find_services
from runner.project.setup import needs
from runner.project.setup.toolchains import pinned_tools


def package(scripts=None, uses=(), **more):
    return json.dumps({"scripts": scripts or {}, "devDependencies": dict.fromkeys(uses, "1"), **more})


def shown(run):
    return run and (f"{run.folder}: {run.command}" if run.folder else run.command)


NPM = {"package.json": package({"test": "vitest", "type-check": "tsc", "format": "prettier -w ."}, ["prettier"])}
WORKSPACE = {
    "package.json": package({"dev": "turbo run dev"}),
    "pnpm-workspace.yaml": "packages: ['apps/*', '!apps/old']",
    "apps/web/package.json": package({"test": "jest", "dev": "next dev", "ship": "vercel"}, ["jest"], name="@a/web"),
    "apps/web/[id]/page.test.tsx": "test('shows a+b', () => {})",
    "apps/api/package.json": package({"test": "node --test"}, name="api"),
}
DJANGO = {
    "manage.py": "",
    "polls/tests.py": "class VoteTests(TestCase):\n    def test_counts(self): pass\n",
}
PYTEST = {
    "api/pyproject.toml": "[tool.ruff]\n[tool.mypy]\nfiles = 'src'",
    "api/tests/unit/test_a.py": "def test_sum(): pass\ndef test_sum_big(): pass\nclass TestB:\n  def test_c(s): pass\n"
    "def helper(): pass\n",
}
RUST = {
    "Cargo.toml": "[package]\nname = 'acme'",
    "src/parse.rs": "#[test]\nfn reads() {}\nfn other() {}",
    "src/main.rs": "",
}
GO = {
    "go.mod": "module example.com/a\ngo 1.22",
    "pkg/a_test.go": "func TestA(t *testing.T) {}\nfunc TestB(t *testing.T) {}",
}
MAVEN = {"pom.xml": "", "mvnw": "", "src/test/java/CartTest.java": "class CartTest { void adds() {} }"}
RUBY = {"Gemfile": "", "spec/cart_spec.rb": "  it 'adds an item' do\n"}
MAKE = {
    "Makefile": "PY := python3\n.PHONY: test\nall: test\ntest: gen\n\t@$(PY) -m pytest \\\n\t  -q $$HOME\n"
    "gen: ; ./gen\nloop: loop\n\t-$(MAKE) loop $(ARGS)\n"
}
JUST = {
    "justfile": "tool := 'ruff'\nalias l := lint\nlint dir='a:b': fmt\n  {{tool}} check\nfmt:\n  @ruff format --check\n"
}
TASK = {
    "Taskfile.yml": """
        includes: {web: {taskfile: web, dir: web}, shared: ./tools/tasks.yml}
        vars: {PY: python3, SHA: {sh: git rev-parse HEAD}}
        tasks:
          gen: ./gen {{.SHA}}
          default: [{task: test}]
          test: {aliases: [t], deps: [gen], cmds: ["{{.PY}} -m pytest {{.CLI_ARGS}}", {cmd: ./x, ignore_error: true}]}
        """,
    "web/Taskfile.yaml": "tasks: {build: {deps: [':gen', css], cmd: vite build}, css: {dir: style, cmds: [sass]}}",
    "tools/tasks.yml": "includes: {again: ./tasks.yml}\ntasks: {ship: git push}",
}
MISE = {
    "mise.toml": "[tasks]\nbuild = 'go build'\n[tasks.test]\ndepends = ['build']\nrun = ['go test']",
    "mise-tasks/db/up": "pg",
}


@pytest.mark.parametrize(
    ("files", "task", "expected"),
    [
        (NPM, "test", "npm test"),
        (NPM, "unit", "npm test"),
        (NPM, "typecheck", "npm run type-check"),
        (NPM, "format", "prettier --check ."),
        (NPM, "e2e", None),
        (NPM | {"bun.lock": ""}, "test", "bun run test"),
        (NPM | {"yarn.lock": "__metadata:"}, "install", "yarn install --immutable"),
        (NPM | {"yarn.lock": ""}, "install", "yarn install --frozen-lockfile"),
        (NPM | MAKE, "test", "make test"),
        ({"package.json": "\ufeff" + package({"test": "jest"}) + "\r\n"}, "test", "npm test"),
        ({"package.json": package({"test": 'echo "Error: no test specified" && exit 1'})}, "test", None),
        ({"package.json": "{broken"}, "test", None),
        ({"package.json": package(uses=["typescript"]), "tsconfig.json": '{"references": []}'}, "typecheck", "tsc -b"),
        (
            {"package.json": package(uses=["typescript", "next"]), "tsconfig.json": ""},
            "typecheck",
            "next typegen && tsc --noEmit",
        ),
        (WORKSPACE, "test", "(cd apps/api && pnpm test) && (cd apps/web && pnpm test)"),
        (DJANGO, "test", "python3 manage.py test"),
        (DJANGO | {"web/package.json": NPM["package.json"]}, "test", "(cd web && npm test) && python3 manage.py test"),
        (DJANGO | {"examples/a/package.json": NPM["package.json"]}, "test", "python3 manage.py test"),
        (PYTEST, "unit", "api: python3 -m pytest tests/unit"),
        (PYTEST, "lint", "api: ruff check ."),
        (PYTEST, "typecheck", "api: mypy"),
        ({"tests/test_a.py": "class A(TestCase): pass"}, "test", "python3 -m unittest discover -s tests"),
        (RUST, "format", "cargo fmt --all --check"),
        (GO, "test", "go test ./..."),
        (MAVEN, "test", "./mvnw -B test"),
        ({"build.gradle.kts": ""}, "build", "gradle build"),
        (RUBY, "test", "bundle exec rspec"),
        (JUST, "format", "just fmt"),
        (TASK, "test", "task test"),
        (MISE, "db:up", "mise run db:up"),
        ({".pre-commit-config.yaml": ""}, "pre-commit", "pre-commit run --all-files"),
        ({"Makefile": "docs:\r\n\tmkdocs serve\r\nlint:\r\n\truff\r\n"}, "docs", None),
    ],
)
def test_a_named_task_finds_its_command(make_project, files, task, expected):
    assert shown(make_project(files).task(task)) == expected


def test_the_config_overrides_detection(make_project):
    assert shown(make_project(NPM, commands={"test": "./ci"}).task("test")) == "./ci"


@pytest.mark.parametrize(
    ("files", "name", "expected"),
    [
        (PYTEST, "test_sum", "api: python3 -m pytest tests/unit/test_a.py::test_sum"),
        (PYTEST, "test_c", "api: python3 -m pytest tests/unit/test_a.py::TestB::test_c"),
        (PYTEST, "test_a.py::TestB::test_c", "api: python3 -m pytest tests/unit/test_a.py::TestB::test_c"),
        (PYTEST, "TestB::test_sum", None),
        (PYTEST, "helper", None),
        (PYTEST, "test_su", None),
        (DJANGO, "VoteTests.test_counts", "python3 manage.py test polls.tests.VoteTests.test_counts"),
        (WORKSPACE, "shows a+b", r"apps/web: jest -t 'shows a\+b' '\[id\]/page.test.tsx'"),
        (RUST, "parse::reads", "cargo test reads"),
        (RUST, "other", None),
        (GO, "TestA", "go test -v -run '^(TestA)$' ./pkg"),
        (MAVEN, "CartTest#adds", "./mvnw -B test '-Dtest=CartTest#adds'"),
        (RUBY, "adds an item", "bundle exec rspec spec/cart_spec.rb -e 'adds an item'"),
    ],
)
def test_a_named_test_is_found_in_the_tree(make_project, files, name, expected):
    assert shown(make_project(files).test_named(name)) == expected


@pytest.mark.parametrize(
    ("files", "paths", "expected"),
    [
        (PYTEST, ["test_a.py"], "api: python3 -m pytest tests/unit/test_a.py"),
        (PYTEST, ["api/tests/"], "api: python3 -m pytest tests"),
        (PYTEST, ["test_a.py", "test_gone.py"], None),
        (PYTEST | {"api/tests/test_a.py": ""}, ["test_a.py"], None),
        (RUST, ["parse.rs"], "cargo test parse::"),
        (RUST, ["main.rs"], None),
        (GO, ["a_test.go"], "go test -v -run '^(TestA|TestB)$' ./pkg"),
        ({"a.test.js": "require('node:test')"}, ["a.test.js"], "node --test a.test.js"),
        ({"package.json": package({"test": "jest -c j.js"}), "a.test.js": ""}, ["a.test.js"], "npm test -- a.test.js"),
        ({"package.json": package({"test": "mocha spec"}), "a.test.js": ""}, ["a.test.js"], "mocha a.test.js"),
    ],
)
def test_test_files_run_with_the_projects_runner(make_project, files, paths, expected):
    assert shown(make_project(files).tests_in(paths)) == expected


@pytest.mark.parametrize(
    ("files", "command", "expected"),
    [
        (MAKE, "make", ["./gen", "python3 -m pytest  -q $HOME"]),
        (MAKE, "make -j 4 loop", ["make loop ${ARGS} || true"]),
        ({"sub/Makefile": "a:\r\n\tone\r\n"}, "CI=1 make -C sub a", ["one"]),
        (JUST, "just l", ["ruff format --check", "ruff check"]),
        (TASK, "task", ["./gen ${SHA}", "python3 -m pytest", "./x || true"]),
        (TASK, "task web:build", ["./gen ${SHA}", "cd web/style && sass", "cd web && vite build"]),
        (TASK, "task shared:again:ship", ["git push"]),
        (MISE, "mise run test", ["go build", "go test"]),
        ({"package.json": package({"a": "one", "prea": "zero", "posta": "two"})}, "npm run a", ["zero", "one", "two"]),
        (WORKSPACE, "pnpm --filter web ship", ["vercel"]),
        (WORKSPACE, "yarn workspace api test", ["node --test"]),
        (WORKSPACE, "npm test -w apps/web", ["jest"]),
        (WORKSPACE, "pnpm -r test", ["node --test", "jest"]),
        (WORKSPACE, "turbo run ship", ["vercel"]),
        (NPM, "bun test", []),
        (NPM, "pytest", []),
    ],
)
def test_a_task_expands_to_its_scripts(make_project, files, command, expected):
    assert make_project(files).expand(shlex.split(command)) == expected


def test_servers_are_told_from_commands_that_end(make_project):
    scripts = {"dev": "vite", "build": "vite build", "start": "node app.js", "cli": "node cli.js", "e2e": "vite & jest"}
    project = make_project({"package.json": package(scripts), "app.js": "app.listen(1)", "Makefile": "dev:\n\tuv sync"})
    servers = ["npm run dev", "npm start", "uv run python manage.py runserver", "npx next dev -p 1", "bin/rails s"]
    others = ["npm run build", "npm run cli", "npm run e2e", "make dev", "vite --version", "npm run dev & curl x"]
    assert [command for command in servers + others if project.starts_server(command)] == servers


def test_programs_are_told_from_other_words(make_project):
    files = RUST | {"package.json": package({"a": "knip"}, ["knip", "react"]), "bin/x": "#!/bin/sh", "bin/y": ""}
    project = make_project(files)
    programs = ["terraform", "ls", "knip", "acme", "bin/x", "./node_modules/.bin/knip"]
    assert [
        word for word in [*programs, "react", "bin/y", "bin", "getUser", "GET"] if project.is_program(word)
    ] == programs
    assert project.package_names == {"acme"}
    assert project.find("x") == ["bin/x"]
    assert project.find("in/x") == []


KEYS = st.sampled_from(
    ["scripts", "test", "dev", "name", "bin", "workspaces", "packages", "dependencies", "packageManager"]
)
VALUES = st.recursive(
    st.none() | st.integers() | KEYS | st.sampled_from(["", "*", "yarn@", "npm run dev", "cd .. && make", "'", "env"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
)


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(manifest=VALUES | st.dictionaries(KEYS, VALUES, min_size=3), text=st.text("ab :=\t\n$(){}\\#[]"))
def test_malformed_manifests_yield_commands_or_nothing(make_project, manifest, text):
    files = dict.fromkeys(["package.json", "a/package.json", "pnpm-workspace.yaml"], json.dumps(manifest))
    files["Taskfile.yml"] = json.dumps(dict.fromkeys(("tasks", "includes", "vars"), manifest))
    project = make_project(files | dict.fromkeys(["Makefile", "justfile", "mise.toml", "pyproject.toml"], text))
    commands = [run.command for name in ("test", "install", "a") if (run := project.task(name))]
    commands += filter(None, (service.command for service in find_services(project)))
    for command in [*commands, "make", "just", "task", "yarn test"]:
        assert command.strip()
        assert {need.home for need in needs.dependencies(project, project.scripts.calls(command, ""))} <= {"", "a"}
    assert all(pinned_tools(project, "a").values())
