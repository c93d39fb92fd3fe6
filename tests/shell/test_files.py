import asyncio

import pytest

from runner.checks.actions import Run
from runner.checks.assertions import Comparison, ExpectFile
from runner.engine.execution import commands_in
from tests.support.repository import write

FILES = {
    ".gitignore": "dist\nleak\n",
    "src/deep/prices.py": "RATE = 0.2  # TODO\n",
    "src/index.ts": "",
    "config.js": "",
    "server.js": "// License: MIT\n  // app.use(helmet())\n// port = 80\nport = 80 // tls = true\n"
    "/*\napp.use(cors())\n*/\n",
    "web/config.js": "key = 'sk_live_51H'",
    "vendor/left-pad/LICENSE": "",
    "web/index.ts": "",
    "app/[id].tsx": "",
    "windows.txt": "\ufeffone\r\ntwo\r\n".encode(),
    "wide.txt": "TODO".encode("utf-16"),
}


@pytest.fixture(scope="module")
def project(shared_checkout):
    root = shared_checkout.open(FILES).root
    write(root, {"dist/app.js": "built", "../outside": "secret"})
    (root / "leak").symlink_to("../outside")
    return shared_checkout


@pytest.mark.parametrize(
    ("path", "wanted", "outcome"),
    [
        ("src/deep/prices.py", True, "ok"),
        ("src/deep/", True, "ok"),
        ("app/[id].tsx", True, "ok"),
        ("missing.py", True, "false"),
        ("./prices.py", True, "false"),
        ("missing.py", False, "ok"),
        ("prices.py", False, "false"),
        ("server.js", Comparison(contains="app.use(helmet())"), "unproven"),
        ("server.js", Comparison(contains="tls = true"), "unproven"),
        ("server.js", Comparison(contains="app.use(cors())"), "unproven"),
        ("server.js", Comparison(contains="port = 80"), "ok"),
        ("server.js", Comparison(contains="License: MIT"), "ok"),
        ("LICENSE", True, "unproven"),
        ("config.js", Comparison(lacks="sk_live_"), "unproven"),
        ("./config.js", Comparison(lacks="sk_live_"), "ok"),
        ("src/Index.ts", False, "unproven"),
        ("build/*.map", False, "unproven"),
        ("dist/app.js", True, "ok"),
        ("app.js", True, "ok"),
        ("dist/*.js", True, "ok"),
        ("*.map", False, "ok"),
        ("index.ts", True, "stuck"),
        ("prices.py", Comparison(contains="RATE = 0.2"), "ok"),
        ("deep/prices.py", Comparison(contains="RATE = 0.25"), "false"),
        ("prices.py", Comparison(lacks="TODO"), "false"),
        ("missing.py", Comparison(lacks="TODO"), "unproven"),
        ("src", Comparison(lacks="TODO"), "false"),
        ("src", Comparison(lacks="FIXME"), "ok"),
        ("wide.txt", Comparison(lacks="TODO"), "unproven"),
        ("windows.txt", Comparison(matches=r"^one$"), "ok"),
        ("leak", Comparison(contains="secret"), "unproven"),
        ("../outside", True, "unproven"),
        ("../nothing", False, "unproven"),
    ],
)
def test_what_a_file_proves(project, path, wanted, outcome):
    step = ExpectFile(path=path, **{"exists" if isinstance(wanted, bool) else "text": wanted})
    assert project.perform(step).outcome == outcome


def test_a_file_is_looked_for_where_the_command_ran(project):
    assert project.perform(Run(command="mkdir out; touch out/a", folder="web"), ExpectFile(path="out/a")).ok


def test_a_sample_tells_how_a_file_stands_now(project):
    commands = commands_in(project.workspace, "item")
    names = ("prices.py", "missing.py", "index.ts")
    assert [project.run(commands.sample(ExpectFile(path=name))) for name in names] == ["ok", "false", "stuck"]


@pytest.mark.parametrize(
    ("command", "path", "outcome"),
    [
        ("echo again > dist/app.js", "dist/app.js", "ok"),
        ("cp -p src/index.ts dist/copy.js", "dist", "ok"),
        ("mkdir web/out; touch web/out/a.js", "out/a.js", "ok"),
        ("ls dist", "dist/app.js", "unproven"),
        ("ls dist", "dist/*.js", "unproven"),
        ("ls nothing > dist/half.js", "dist/half.js", "unproven"),
        ("mkdir -p dist/site.zip", "dist/site.zip", "unproven"),
        ("ls dist", "dist/app.css", "false"),
    ],
)
def test_a_command_creates_only_what_it_wrote(project, command, path, outcome):
    assert project.perform(Run(command=command), ExpectFile(path=path, written=True)).outcome == outcome


def test_a_file_that_comes_late_or_goes_again_is_watched_for_the_stated_time(project):
    commands, late = commands_in(project.workspace, "item"), project.root / "dist/late"

    async def outcome(change, **timing):
        await commands.watch()
        asyncio.get_running_loop().call_later(0.05, change)
        return (await commands.perform(ExpectFile(path="dist/late", **timing))).outcome

    assert project.run(outcome(late.touch, within_seconds=60)) == "ok"
    assert project.run(outcome(late.unlink, for_seconds=60)) == "false"
