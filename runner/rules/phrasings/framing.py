"""Words around a claim that add nothing to it: lead-ins, labels and notes."""

from runner.rules import spans
from runner.rules.draft import Draft, Phrasing, Subject, Table, unchanged
from runner.rules.patterns import Captures
from runner.rules.phrasings.commands import folder_named
from runner.rules.programs import purposes

_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Gemfile", "Makefile", "pom.xml")


def _label(draft: Draft, found: Captures) -> Draft | None:
    if draft.last.kind == "command" and draft.aside and not draft.last.judged:
        return None
    folder = folder_named(draft, found["heading"].lower())
    if folder and any(f"{folder}/{name}" in draft.project.files for name in _MANIFESTS):
        return draft.but(folder=folder)
    return draft.add(Subject("label")).but(labelled=True)


def _note(draft: Draft, found: Captures) -> Draft | None:
    """What is said next is said of the command, so the note must not name another kind of check."""
    named, does = purposes(found["note"]), draft.last.purposes
    if named and does and not named & does:
        return None
    return draft if draft.aside and (not draft.last.task or draft.link == "(") else None


def _parts(draft: Draft, found: Captures) -> Draft | None:
    """Names in brackets say what a check consists of. After tests, longer ones say what is covered: a claim."""
    last = draft.last
    is_umbrella = last.kind == "ci" or len(last.purposes) > 2 or (last.purposes and "test" not in last.purposes)
    return draft if found["parts"] <= 1 + bool(is_umbrella) else None


def _again(draft: Draft, found: Captures) -> Draft | None:
    listed = draft.link in (",", "and", "+") or "or" in found
    if not draft.again or not listed or spans.likelihood(found["exact"], draft.project, draft.folder) == "surely":
        return None
    return draft.again(draft, found["exact"])


def _either(draft: Draft, found: Captures) -> Draft | None:
    """Neither of two texts is shown; but that one or the other is shown is not the same as both."""
    step = draft.last.steps[-1].step if draft.last.steps else None
    denied = getattr(step, "shown", True) is False or getattr(getattr(step, "text", None), "lacks", None)
    return _again(draft, {**found, "or": ""}) if denied else None


NOTES = Table(
    "Notes",
    "A list of names in brackets says what a check consists of.",
    (Phrasing("<parts>", _parts, "`make check` passes (spelling, links)", after=("command", "ci"), place="start"),),
)

TABLE = Table(
    "Around a claim",
    "These words are read and change nothing. Any other word is a claim that was not checked.",
    (
        Phrasing(
            "[please | i | we] [to] <verify> [locally] [that | :] | (expected | result | results) : | ✓ | also",
            unchanged,
            "Verify that `make lint` passes",
            place="lead",
        ),
        Phrasing("(locally | local) [, | :]", unchanged, "Locally, `make lint` passes", place="lead"),
        Phrasing(
            "(across | for | on | in) ([all | both] [<n>] [affected] (packages | crates | workspaces | modules | files"
            " | targets) | [the] [whole | entire | full] (workspace | repo | monorepo | project | codebase))",
            unchanged,
            "`cargo build` succeeds across the workspace",
            after=("command",),
        ),
        Phrasing(
            "<here> | ✓ | verified [locally]",
            unchanged,
            "`make unit` passes locally",
            after=("command", "ci", "request", "page", "file"),
        ),
        Phrasing(
            "to (<verify> | see) [that]",
            lambda draft, _: draft.but(link="and"),
            "Run `make test` to confirm all tests pass",
            after=("command", "page", "request"),
            place="link",
        ),
        Phrasing("<heading> <colon>", _label, "Model specs: `bundle exec rspec spec/models`", place="start"),
        Phrasing("<note>", _note, "`cargo test` passes (full workspace)", after=("command", "ci"), place="start"),
        Phrasing("<exact>", _again, '`/cart` shows "Total" and "Tax"', place="start"),
        Phrasing("(or | nor) <exact>", _either, '`/cart` does not show "NaN" or "undefined"'),
    ),
)
