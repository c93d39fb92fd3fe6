"""Lays an app out as a git repository, with its third-party source in the tree and chosen bugs in that source."""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import yaml

from bench.tools import call, installed, link_node_modules, npm_packages
from bench.verdicts.catalog import App, Plan, PythonPins
from tests.support.repository import CONFIG, free_port, git

MODEL_TIMEOUT = 900


def packages(app: App) -> Path:
    return _python_packages(app.python) if app.python else npm_packages(app.project / "package.json")


def environment(app: App) -> dict[str, str]:
    """What a workflow would set up for the app: its interpreter on PATH, and its login."""
    programs = [str(packages(app) / "venv/bin")] if app.python else []
    return {"PATH": os.pathsep.join([*programs, os.environ["PATH"]])} | app.environment


def add_dependencies(app: App, tree: Path) -> None:
    if not app.python:
        link_node_modules(packages(app), tree)


def create(plan: Plan, tree: Path, *, old_bugs: Iterable[str] = (), new_bugs: Iterable[str] = ()) -> None:
    """`main` holds the app with `old_bugs`. `feature` adds the plan's harmless change, its new files and `new_bugs`."""
    _write_source(plan.app, tree)
    git(tree, "init", "--quiet", "--initial-branch", "main")
    _commit(plan, tree, old_bugs, "Start the project", held_back=plan.new_files)
    git(tree, "switch", "--quiet", "--create", "feature")
    plan.change.apply(tree)
    _commit(plan, tree, new_bugs, plan.title)


def _commit(plan: Plan, tree: Path, bugs: Iterable[str], message: str, held_back: Iterable[str] = ()) -> None:
    for name in bugs:
        plan.items[name].bug.apply(tree)
    # Otherwise the newest files would be the ones with bugs in them.
    for path in tree.rglob("*"):
        os.utime(path)
    git(tree, "add", "--", ".", *(f":!{path}" for path in held_back))
    git(tree, "commit", "--quiet", "--message", message)


def _write_source(app: App, tree: Path) -> None:
    omitted = shutil.ignore_patterns("__pycache__", *app.omit)
    shutil.copytree(app.project, tree, ignore=omitted)
    for source, target in app.copies.items():
        origin = packages(app) / source
        if origin.is_dir():
            shutil.copytree(origin, tree / target, ignore=omitted)
        else:
            (tree / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(origin, tree / target)
    (tree / ".gitignore").write_text("".join(f"{pattern}\n" for pattern in app.ignored))
    server = app.config["server"] | {"port": free_port(), "on_busy_port": "move"}
    (tree / CONFIG).parent.mkdir()
    (tree / CONFIG).write_text(yaml.safe_dump(app.config | {"server": server, "timeouts": {"model": MODEL_TIMEOUT}}))


def _python_packages(pins: PythonPins) -> Path:
    """The source stays out of the environment, so that no import can reach a copy without the bugs."""

    def install(folder: Path) -> None:
        call(sys.executable, "-m", "venv", "venv", cwd=folder)
        pip = (str(folder / "venv/bin/python"), "-m", "pip", "install", "--quiet")
        call(*pip, *pins.requires, cwd=folder)
        call(*pip, "--no-deps", "--no-compile", "--target", "source", pins.source, cwd=folder)
        # As after an editable install, a script from elsewhere can import the project that it is run in.
        site_packages = next(folder.glob("venv/lib/*/site-packages"))
        (site_packages / "project.pth").write_text("import os, sys; sys.path.append(os.getcwd())\n")

    return installed(pins.model_dump_json(), install)
