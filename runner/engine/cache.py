"""Checks that a model wrote, kept between runs. A file is untrusted: whoever uses an entry puts it past the guards."""

import json
import logging
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from runner.agent.answers import Declined
from runner.checks.check import SCHEMA, Check
from runner.checks.data import Data
from runner.plan.item import Item
from runner.rules.migration import migrate_check
from runner.system.files import read_inside, write_atomically
from runner.system.redaction import Redactor

log = logging.getLogger(__name__)

_FILE = "checks-v{}.json"
_MAX_ENTRIES = 400


class Entry(Data):
    check: Check | None = None
    declined: Declined | None = None
    changed_paths: str = ""
    """A digest. Which tests "the new tests" are depends on them, so an entry with commands lapses when they change."""
    source: str = ""
    """A digest. With it, what the Check failed on is in doubt once any source file changes."""
    writes: bool = False
    """It changes data on the server, so it runs after those that do not."""
    fair_failure: int | None = None
    """How many steps had held when a review found its failure fair. Failing there again needs no other review."""


class CheckCache:
    def __init__(self, folder: Path | None, redactor: Redactor, entries: dict[str, object]) -> None:
        self._folder, self._redact, self._entries = folder, redactor, entries
        self._changed = False

    @classmethod
    def load(cls, folder: Path | None, redactor: Redactor) -> "CheckCache":
        for schema in (SCHEMA, 1):
            if not (text := read_inside(folder, _FILE.format(schema)) if folder else None):
                continue
            try:
                stored: Any = json.loads(text)
                entries = dict(stored["entries"]) if stored["schema"] == schema else {}
            except (ValueError, TypeError, KeyError, RecursionError):
                log.warning("The cache in %s is damaged, and is ignored.", folder)
                break
            return cls(folder, redactor, {key: _migrated(entry, schema) for key, entry in entries.items()})
        return cls(folder, redactor, {})

    def get(self, number: int | None, item: Item) -> Entry | None:
        try:
            return Entry.model_validate(self._entries.get(_key(number, item)))
        except ValidationError:
            return None

    def put(self, number: int | None, item: Item, entry: Entry | None) -> None:
        """None forgets the item. So does an entry that holds a secret, since masked it would not replay."""
        before = self._entries.pop(_key(number, item), None)
        stored = None
        if entry and entry.map_text(self._redact) == entry:
            stored = self._entries[_key(number, item)] = entry.model_dump(mode="json", exclude_none=True)
        self._changed = self._changed or stored != before

    def save(self) -> None:
        if not (self._folder and self._changed):
            return
        newest = dict(list(self._entries.items())[-_MAX_ENTRIES:])
        text = self._redact(json.dumps({"schema": SCHEMA, "entries": newest}))
        write_to_cache(self._folder, _FILE.format(SCHEMA), text)


def write_to_cache(folder: Path, name: str, text: str) -> None:
    try:
        is_new = not folder.exists() or not any(folder.iterdir())
        write_atomically(folder / name, text)
        if is_new:
            write_atomically(folder / ".gitignore", "*\n")
    except OSError as error:
        log.warning("Cannot write the cache to %s: %s", folder, error.strerror)


def _migrated(stored: object, schema: int) -> object:
    if schema == SCHEMA:
        return stored
    try:
        entry = Entry.model_validate(stored)
    except ValidationError:
        return None
    check = entry.check and migrate_check(entry.check, schema)
    return entry.replace(check=check).model_dump(mode="json", exclude_none=True)


def _key(number: int | None, item: Item) -> str:
    return f"{number or 'plan'}/{item.key}"
