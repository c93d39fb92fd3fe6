"""Programs that only start another: `env`, `timeout 5`, `uv run`, `npx`, `python -m`…"""

import posixpath
import re
from collections.abc import Collection, Sequence

Words = tuple[str, ...]


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SHELLS = names("bash sh zsh dash ksh source .")
INTERPRETERS = names("python node tsx ts-node deno bun ruby perl php")

_UV = "--with --with-requirements --extra --group --only-group --python -p --package --project --directory --from"
_NPX = "-p --package -w --workspace --prefix"
_WRAPPERS = {
    # How each begins, and its options that take a value.
    **dict.fromkeys(("time", "nohup", "exec", "command", "builtin", "setsid", "cross-env", "chronic"), ""),
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), f"{_UV} --env-file"),
    **dict.fromkeys(("npx", "npm exec", "npm x", "bunx", "bun x", "pnpx", "pnpm dlx", "yarn dlx"), _NPX),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "hatch run", "rye run", "pixi run"), "-e"),
    **dict.fromkeys(("bundle exec", "pnpm exec", "yarn exec", "composer exec", "mise exec", "mise x"), ""),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), "-n --name -p --prefix"),
    **dict.fromkeys(("sudo", "doas"), "-u -g"),
    **dict.fromkeys(("c8", "nyc"), "-r --reporter"),
    "env": "-u -C",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "timeout": "-k -s",
    "xargs": "-I -n -P -L -d -a",
    "xvfb-run": "-s -n",
    "dotenv": "-e -c -v",
    "pipx run": "--spec --python",
    "coverage run": "--source --rcfile --include --omit",
    "corepack": "",
}
_OPTIONS = {tuple(start.split()): names(options) for start, options in _WRAPPERS.items()}
_RUN_BY_MANAGER = names(
    "jest vitest mocha playwright eslint prettier biome stylelint tsc tsx wrangler vercel netlify firebase gh-pages"
    " changeset lerna semantic-release release-it serverless cdk supabase prisma"
)
_MANAGER_OPTIONS = names("--filter -F -C --dir --cwd workspace")


def program_of(words: Sequence[str]) -> str:
    """Without its folder and version: `.venv/bin/python3.12` is `python`, and `jest@29` is `jest`."""
    name = posixpath.basename(words[0]) if words else ""
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", name).partition("@")[0]


def layers(words: Words) -> tuple[Words, ...]:
    """The command as written, and then what each of its wrappers starts."""
    found = [words]
    while len(found) < 10 and (inner := _wrapped(found[-1])):
        found.append(inner)
    return tuple(found)


def operands(words: Sequence[str], valued: Collection[str] = ()) -> list[str]:
    """The arguments that are neither options nor the values of the `valued` ones."""
    found, rest = [], iter(words[1:])
    for word in rest:
        if word in valued:
            next(rest, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def _wrapped(words: Words) -> Words:
    program = program_of(words)
    if program == "command" and words[1:2] in (("-v",), ("-V",)):
        return ()
    if program == "python":
        rest = _after_options(words[1:], names("-W -X"), until="-m")
        return rest[1:] if rest[:1] == ("-m",) else ()
    if program == "find":
        return next((words[at + 1 :] for at, word in enumerate(words) if word in ("-exec", "-execdir")), ())
    if program in ("pnpm", "yarn", "bun"):
        rest = _after_options(words[1:], _MANAGER_OPTIONS)
        if rest and rest[0] in _RUN_BY_MANAGER:
            return rest
        words = (program, *rest)
    start = next((start for size in (3, 2, 1) if (start := (program, *words[1:size])) in _OPTIONS), None)
    if start is None:
        return ()
    if program == "mise" and "--" in words:
        return words[words.index("--") + 1 :]
    rest = _after_options(words[len(start) :], _OPTIONS[start])
    return rest[1:] if program == "timeout" else rest


def _after_options(words: Words, valued: Collection[str], until: str | None = None) -> Words:
    at = 0
    while at < len(words) and words[at] != until and (words[at] in valued or re.match(r"-|\w+=", words[at])):
        at += 2 if words[at] in valued else 1
    return words[at:]
