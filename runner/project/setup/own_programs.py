"""Scripts that run the commands which the checkout builds, so that no installed copy is tested in their place."""

import os
import shlex
from pathlib import Path

from runner.project.detect.facts import Project
from runner.project.detect.node import Package
from runner.project.detect.python import PythonProject


def write_own_programs(project: Project, target: Path) -> Path:
    for name, (language, folder) in project.own_programs.items():
        with (target / name).open("x") as script:
            script.write(f'#!/bin/sh\n{_command(project, name, language, folder)} "$@"\n')
            os.fchmod(script.fileno(), 0o755)
    return target


def _command(project: Project, name: str, language: str, folder: str) -> str:
    place = project.root / folder
    if language == "go":  # `go run` would report every failure as status 1
        return f'go build -C {shlex.quote(str(place))} -o "$0.built" && exec "$0.built"'
    if language == "rust":
        words = ["cargo", "run", "--quiet", "--manifest-path", str(place / "Cargo.toml"), "--bin", name, "--"]
    elif language == "node":
        package = Package(project, folder)
        file = package.own_programs[name]
        runs_itself = (project.read(file) or "").startswith("#!") and os.access(project.root / file, os.X_OK)
        words = [*([] if runs_itself else ["node"]), str(project.root / file)]
        if "build" in package.scripts and not project.first("", file):
            # It is built, and what lies there may be from another commit. The build's output is not the command's.
            build = f'(cd {shlex.quote(str(place))} && {package.run("build")}) >"$0.log" 2>&1'
            return f'{build} || {{ cat "$0.log" >&2; exit 127; }}\nexec {shlex.join(words)}'
    else:
        module, _, function = PythonProject(project, folder).own_programs[name].partition(":")
        prelude = f"import sys; sys.path[:1] = {[str(place / 'src'), str(place)]!r}; sys.argv[0] = {name!r}"
        words = ["python3", "-c", f"{prelude}; import {module} as module; sys.exit(module.{function}())"]
    return f"exec {shlex.join(words)}"
