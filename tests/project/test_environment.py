import asyncio
import json
import shutil

import pytest

from runner.errors import EnvironmentFault
from runner.project.detect.versions import pinned_tools
from runner.project.setup import needs
from runner.project.setup.environment import Environment
from runner.project.setup.variables import Variables
from runner.system.git import Git
from runner.system.processes import Account
from runner.system.worktree import WorkTree
from tests.support.repository import backed_up, commit, git, write

NODE = {
    "package.json": json.dumps({"scripts": {"test": "greet"}, "dependencies": {"greet": "file:greet"}}),
    "greet/package.json": json.dumps({"name": "greet", "version": "1.0.0", "bin": {"hello": "main.sh"}}),
    "greet/main.sh": "#!/bin/sh\necho hello\n",
}


async def run(environment, project, processes, command):
    env = await environment.ready(command)
    return await processes.run(command, cwd=project.root, env=env, timeout=120)


def outputs(project, processes, *commands, **options):
    async def main():
        environment = Environment(project, processes, **options)
        return [(await run(environment, project, processes, command)).output.text.strip() for command in commands]

    return asyncio.run(main())


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("grep -r TODO .", []),
        ("node --version", []),
        ("cd web && npm ci && npm test", []),
        ("npm --prefix web test", [("node", "web")]),
        ("cd web && knip", [("node", "web")]),
        ("pytest api/tests", [("python", "api")]),
        ("make all", [("node", "web"), ("python", "api")]),
        ("./check.sh", [("python", "api")]),
        ("cd api && $PYTHON -m pytest", [("python", "api"), ("ruby", "")]),
        ("bundle exec rspec", [("ruby", "")]),
    ],
)
def test_a_command_needs_only_the_dependencies_that_it_uses(make_project, command, expected):
    project = make_project(
        {
            "web/package.json": json.dumps({"devDependencies": {"knip": "1"}}),
            "api/requirements.txt": "",
            "Gemfile": "",
            "Makefile": "all:\n\tcd web && npx knip\n\t./check.sh\n",
            "check.sh": "#!/bin/sh\ncd api\nuv run --frozen pytest\n",
        }
    )
    found = needs.dependencies(project, project.scripts.calls(command, ""))
    assert [(need.language, need.home) for need in found] == expected


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_missing_node_modules_are_installed_when_needed_and_put_on_path(make_project, processes):
    project = make_project(NODE)
    shown = outputs(project, processes, "ls -d node_* 2>/dev/null", "node -e 0 && ls node_modules/.bin")
    assert shown == ["", "hello"]
    assert not (project.root / "package-lock.json").exists()


def test_installed_dependencies_are_left_alone_until_a_failure_shows_them_stale(make_project, processes, tmp_path):
    project = make_project(NODE | {"package-lock.json": "{}"})
    write(project.root, {"node_modules/greet/x": "", "node_modules/.bin/greet": "#!/bin/sh\necho hi"})
    write(tmp_path / "bin", {"npm": '#!/bin/sh\necho "$@" >> ../calls', "node": "#!/bin/sh"})

    async def main():
        environment = Environment(project, processes)
        assert (await run(environment, project, processes, "greet")).output.text == "hi\n"
        assert await environment.mend("Error: Cannot find module './cart'") is None
        assert not (tmp_path / "calls").exists()
        assert await environment.mend("Error: Cannot find module 'left-pad'") == "installed the dependencies again"
        assert await environment.mend("Error: Cannot find module 'left-pad'") is None

    asyncio.run(main())
    assert (tmp_path / "calls").read_text() == "ci\n"


STALE = "can only install packages when your package.json"


@pytest.mark.parametrize(
    ("refusal", "step", "is_mended"),
    [
        (f"{STALE} Missing: @swc/core-darwin-arm64@1.3.68", "npm ci", True),
        (f"{STALE} Missing: left-pad@1.0.0", "npm ci", False),
        (f"{STALE} Missing: left-pad@1.0.0", "npm install", True),
        ("code ERESOLVE", "npm ci --legacy-peer-deps", True),
    ],
)
def test_a_refused_lock_file_stops_only_a_project_whose_workflows_insist_on_it(
    make_project, processes, tmp_path, refusal, step, is_mended
):
    write(tmp_path / "bin", {"npm": f"#!/bin/sh\n[ $1 != ci ] || {{ echo {refusal}; exit 1; }}"})
    files = NODE | {"package-lock.json": "{}", ".github/workflows/ci.yml": f"- run: {step}"}
    ready = Environment(make_project(files), processes).ready("greet")
    if is_mended:
        assert "node_modules/.bin" in asyncio.run(ready)["PATH"]
    else:
        with pytest.raises(EnvironmentFault) as caught:
            asyncio.run(ready)
        assert "`setup: npm install --no-save`" in caught.value.advice


def test_the_jobs_python_is_used_if_it_has_everything(make_project, processes):
    project = make_project({"requirements.txt": "PyYAML>=6  # config\r\ncolorama; os_name == 'nt'\r\n"})
    assert outputs(project, processes, "python3 -c 'import yaml'; echo $? ${VIRTUAL_ENV:-none}") == ["0 none"]


@pytest.mark.parametrize("requirement", ["pyyaml==0.1", "shop-tools"])
def test_what_the_jobs_python_lacks_goes_to_a_virtualenv_outside_the_checkout(
    make_project, processes, tmp_path, requirement
):
    write(
        tmp_path / "bin", {"uv": '#!/bin/sh\necho "$@" >> ../calls; [ $1 = pip ] || python3 -m venv --without-pip $5'}
    )
    project = make_project({"requirements.txt": requirement})
    (prefix,) = outputs(project, processes, "python3 -c 'import sys; print(sys.prefix)'")
    assert (
        tmp_path / "calls"
    ).read_text() == f"venv --seed --python python3 {prefix}\npip install -r requirements.txt\n"
    assert not prefix.startswith(str(project.root))


def test_the_checkouts_own_command_wins_over_an_installed_copy(make_project, processes, tmp_path):
    write(tmp_path / "bin", {"acme": "#!/bin/sh\necho released"})
    files = {"pyproject.toml": "[project.scripts]\nacme = 'acme:main'", "src/acme.py": "def main(): print('new')"}
    assert outputs(make_project(files), processes, "acme") == ["new"]


def test_configured_setup_runs_once_and_its_tracked_changes_are_put_back(make_project, processes):
    project = make_project({"lock": "a\n", "notes": "a\n"}, setup="echo b >> lock; echo ran >> made")
    git(project.root, "init")
    commit(project.root, {})
    write(project.root, {"notes": "edited\n"})
    tree = asyncio.run(WorkTree.open(processes, project.root, Git(processes, project.root)))
    assert outputs(project, processes, "true", "cat lock notes made", tree=tree)[1] == "a\nedited\nran"
    assert backed_up(project.root, "lock") == [b"a\nb\n"]


def test_a_failed_setup_is_a_fault_for_every_command_and_is_tried_once(make_project, processes, tmp_path):
    project = make_project({}, setup="echo >> ../tries; echo registry down; exit 7")

    async def main():
        environment = Environment(project, processes)
        for _ in range(2):
            with pytest.raises(EnvironmentFault, match=r"set-up failed: .* status 7\nregistry down") as caught:
                await environment.ready("true")
            assert "`setup`" in caught.value.advice

    asyncio.run(main())
    assert (tmp_path / "tries").read_text() == "\n"


@pytest.mark.parametrize(
    ("command", "output", "fault"),
    [
        ("tofu validate", "bash: line 1: tofu: command not found", "missing tool: `tofu`"),
        ("make lint", "make: hadolint: No such file or directory", "missing tool: `hadolint`"),
        ("python3 -m mypy", "/usr/bin/python3: No module named mypy", "missing tool: `mypy`"),
        ("npm test", "Error: connect ECONNREFUSED 127.0.0.1:5432", "PostgreSQL is not reachable"),
        ("make up", "Cannot connect to the Docker daemon at unix:///x", "Docker is not available"),
        ("./ci.sh", "./ci.sh: line 3: ecoh: command not found", None),
        ("./gone.sh", "bash: line 1: ./gone.sh: No such file or directory", None),
        ("npm run lint", "sh: 1: stylelint: not found", None),
        ("pytest", "E   ModuleNotFoundError: No module named 'shop'", None),
        ("python3 -m shop", "/usr/bin/python3: No module named shop", None),
        ("pytest", "log: bash: git: command not found\n1 failed", None),
        ("npm test", "connect ECONNREFUSED 127.0.0.1:6379\nAssertionError: 1 == 2", None),
        ("npm test", "connect ECONNREFUSED 127.0.0.1:3000", None),
    ],
)
def test_only_the_machines_lacks_are_faults(make_project, processes, command, output, fault):
    found = Environment(make_project({"package.json": "{}"}), processes).fault_in_output(command, output, "")
    assert found.reason.startswith(fault) and found.advice if fault else found is None


def test_mending_seeds_once(make_project, processes):
    project = make_project({}, login={"seed": "echo >> seeded"})

    async def main():
        environment = Environment(project, processes)
        return [await environment.mend(output) for output in ["assert 1 == 2", *["no such table: users"] * 2]]

    assert asyncio.run(main()) == [None, "ran the seed", None]
    assert (project.root / "seeded").read_text() == "\n"


@pytest.mark.parametrize(
    ("files", "pins"),
    [
        ({".nvmrc": "\ufeffv20.11.0 \r\n", ".python-version": "# why\n3.12\n"}, {"node": "20.11.0", "python": "3.12"}),
        ({".nvmrc": "18", "app/.nvmrc": "lts/*"}, {"node": "lts"}),
        ({".tool-versions": "nodejs 20 18 # x\r\ngolang 1.22\r\nruby system"}, {"node": "20", "go": "1.22"}),
        ({".nvmrc": "18", "mise.toml": "[tools]\nnode = {version = '22'}\njq = ['1.7']"}, {"node": "22", "jq": "1.7"}),
        ({"go.mod": "go 1.21.0\ntoolchain go1.22.3\n"}, {"go": "1.22.3"}),
        ({"rust-toolchain.toml": "[toolchain]\nchannel = '1.80'"}, {"rust": "1.80"}),
        ({"package.json": '{"engines": {"node": ">=18"}}', "pom.xml": "<java.version>17<"}, {"java": "17"}),
    ],
)
def test_pinned_versions_are_read(make_project, files, pins):
    assert pinned_tools(make_project(files), "app") == pins


@pytest.mark.skipif(not shutil.which("mise"), reason="needs mise")
@pytest.mark.parametrize(
    ("job_has_it", "in_container", "expected"),
    [(False, False, "pinned"), (True, False, "job's"), (True, True, "pinned")],
)
def test_toolchains_come_through_mise(make_project, processes, tmp_path, job_has_it, in_container, expected):
    write(
        tmp_path,
        {"linked/bin/go": "#!/bin/sh\necho pinned"} | ({"bin/go": '#!/bin/sh\necho "job\'s"'} if job_has_it else {}),
    )
    (tmp_path / "bin").mkdir(exist_ok=True)
    for program in ("bash", "mise"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    processes.env |= {"PATH": str(tmp_path / "bin")}
    project = make_project({"go.mod": "module a\n\ngo 1.22\n"})
    link = ["mise", "link", "go@1.22.5", tmp_path / "linked"]
    assert asyncio.run(processes.run(link, cwd=tmp_path, timeout=60)).ok
    processes.account = Account("tester", 54321, 54321, tmp_path) if in_container else None
    environment = Environment(project, processes)
    processes.account = None
    assert asyncio.run(run(environment, project, processes, "go test ./...")).output.text == f"{expected}\n"


@pytest.mark.parametrize(
    ("script", "modules", "chosen"),
    [
        ("import django", ["shop/settings/production", "shop/settings/development"], "shop.settings.development"),
        ("import django", ["settings", "settings_dev"], "settings_dev"),
        ("import django; os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')", ["settings_dev"], None),
    ],
)
def test_django_gets_its_development_settings_where_manage_py_names_none(
    make_project, processes, script, modules, chosen
):
    project = make_project({"manage.py": script} | {f"{module}.py": "" for module in modules})
    assert Variables(project, processes).for_development([""]).get("DJANGO_SETTINGS_MODULE") == chosen
