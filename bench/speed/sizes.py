"""Pull requests with a page, a diff or a repository of a given size."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from bench.speed.contenders import Footprint, footprint, pull_request
from bench.speed.slow_model import loose_item, reply
from tests.support.job import plan
from tests.support.model import ScriptedModel

Run = Callable[[], Footprint]
Preparation = Callable[[int], AbstractContextManager[Run]]

_ELEMENTS_IN_A_ROW = 8
_FILES_IN_A_PACKAGE = 100


@contextmanager
def page(elements: int) -> Iterator[Run]:
    """A table, whose last row is looked for and clicked in."""
    rows = elements // _ELEMENTS_IN_A_ROW
    row = """<tr><td><a href="#{0}">Volume {0}</a><td><span>In stock</span><td>
        <button onclick="this.after('Reserved')"><b>Reserve {0}</b></button>"""
    table = "".join(row.format(number) for number in range(1, rows + 1))
    html = f'<!doctype html><link rel="icon" href="data:,"><h1>Catalogue</h1><table>{table}</table>'
    body = plan(
        f'Open `/` and verify the page shows "Volume {rows}"',
        '`/` does not show "Out of print"',
        f'On `/`, click "Reserve {rows}" → "Reserved" appears',
    )
    server = {"command": "python3 -m http.server --bind 127.0.0.1 $PORT"}
    with pull_request(body, {"index.html": html}, server=server) as job:
        yield partial(footprint, job)


@contextmanager
def diff(files: int) -> Iterator[Run]:
    """Modules that import their neighbours, and one more with 100 lines for each of them."""
    changed = {f"src/part{n // 10}/module{n}.js": _module(n, 60) for n in range(files)}
    with _mixed(changed | {"src/long.js": _module(0, 100 * files)}, {}) as run:
        yield run


@contextmanager
def repository(files: int) -> Iterator[Run]:
    """npm workspaces, of which the change touches one."""
    base = {"package.json": json.dumps({"private": True, "workspaces": ["packages/*"]})}
    for package in range(files // _FILES_IN_A_PACKAGE):
        manifest = {"name": f"package{package}", "scripts": {"test": "node --test", "build": "node build.js"}}
        base[f"packages/package{package}/package.json"] = json.dumps(manifest)
        for n in range(1, _FILES_IN_A_PACKAGE):
            base[f"packages/package{package}/src/part{n // 10}/module{n}.js"] = _module(package + n, 30)
    changed = {f"packages/package0/src/part0/module{n}.js": _module(n, 40) for n in range(1, 10)}
    with _mixed(changed, base) as run:
        yield run


@contextmanager
def _mixed(changed: Mapping[str, str], base: Mapping[str, str]) -> Iterator[Run]:
    """Two items for the model, five commands and a page."""
    commands = (f"`./check.sh {number}` passes" for number in range(5))
    body = plan(loose_item(1), loose_item(2), *commands, 'Open `/` and verify the page shows "Quayside Books"')
    with pull_request(body, changed, base, setup="true") as job, ScriptedModel(reply) as model:
        yield partial(footprint, job, *model.options)


def _module(number: int, lines: int) -> str:
    imports = [f'import {{ price{n} }} from "./module{n}.js";' for n in range(number + 1, number + 4)]
    return "\n".join([*imports, *(f"export const price{n} = (book) => book.price * {n};" for n in range(lines)), ""])
