"""A store's files at one moment, read lazily and never changed."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

from memgit.errors import MemgitError
from memgit.formats.archives import split_archive
from memgit.formats.blocks import Dialect
from memgit.formats.document import Document, parse_document
from memgit.formats.logs import Log, log_day
from memgit.formats.structured import load_json
from memgit.formats.text import plain_text
from memgit.model import FORMAT, Entry
from memgit.remedies import Command, Remedy
from memgit.store.files import Files
from memgit.store.layouts import ENTRY_ROLES, STATE_FOLDER, FileRule, Layout, Role
from memgit.store.settings import Settings, require_format

Writes = Mapping[str, bytes | None]
"""New contents by path. None deletes the file."""

_DAY = itemgetter(0)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`overlay` lies on top of `files`; None in it deletes a path."""

    layout: Layout
    settings: Settings
    files: Files
    host_config: Mapping[str, Any] | None = None
    overlay: Mapping[str, bytes | None] = field(default_factory=dict)
    _rules: dict[str, FileRule | None] = field(default_factory=dict, repr=False)

    def with_files(self, writes: Mapping[str, bytes | None]) -> "Snapshot":
        return replace(self, overlay={**self.overlay, **writes})

    def read(self, path: str) -> bytes | None:
        return self.overlay[path] if path in self.overlay else self.files.read(path)

    def text(self, path: str) -> str:
        """Return a file's text with LF endings, or "" if it is not there."""
        return plain_text(self.read(path))

    def rule(self, path: str) -> FileRule | None:
        if path not in self._rules:
            self._rules[path] = self.layout.rule_for(path)
        return self._rules[path]

    def role(self, path: str) -> Role | None:
        rule = self.rule(path)
        return rule.role if rule else None

    def paths(self, *roles: Role) -> list[str]:
        """Return the files that have one of `roles`, in the order of the roles and then by name."""
        if roles not in self._paths:
            self._paths[roles] = self._list(roles)
        return list(self._paths[roles])

    @cached_property
    def _paths(self) -> dict[tuple[Role, ...], list[str]]:
        return {}

    def _list(self, roles: tuple[Role, ...]) -> list[str]:
        found = set(self.overlay)
        for rule in self.layout.rules:
            if rule.role in roles:
                rest = rule.glob.removeprefix(rule.folder)
                found.update(self.files.list(rule.folder, deep="/" in rest or "**" in rest))
        present = (path for path in found if self.overlay.get(path, b"") is not None)
        ranked = ((roles.index(role), path) for path in present if (role := self.role(path)) and role in roles)
        return [path for _, path in sorted(ranked)]

    def path_of(self, role: Role) -> str | None:
        """Return the layout's main file of `role`, in the letter case it has here, present or not."""
        glob = self.layout.first(role)
        if glob is None or "*" in glob:
            return None
        return next((path for path in self.paths(role) if path.lower() == glob.lower()), glob)

    def document(self, path: str) -> Document:
        """Parse a file. A missing one is an empty document."""
        rule = self.rule(path)
        return parse_document(path, self.read(path) or b"", rule.dialect if rule else Dialect.OPAQUE)

    def entries(self, *roles: Role) -> list[Entry]:
        """Return the entries of hot and topic files, or of `roles`."""
        return [entry for path in self.paths(*(roles or ENTRY_ROLES)) for entry in self.document(path).entries]

    def log_days(self) -> dict[str, date]:
        """Map each live daily log to its day, oldest first, and a day's plain name before its odd ones."""
        return {path: day for day, _, path in self._days}

    @cached_property
    def _days(self) -> list[tuple[date, int, str]]:
        return sorted((day, len(p), p) for p in self.paths(Role.LOG) if (day := log_day(p.rpartition("/")[2])))

    def logs(self, first: date = date.min, last: date = date.max) -> list[Log]:
        """Return the logs of those days, archived and live, oldest first."""
        found = []
        for path in self.paths(Role.ARCHIVE):
            month = log_day(path.rpartition("/")[2][:7] + "-01.md")
            if month is None or first.replace(day=1) <= month <= last:
                found += [log for log in _archived(path, self.read(path)) if first <= log.day <= last]
        start, end = bisect_left(self._days, first, key=_DAY), bisect_right(self._days, last, key=_DAY)
        found += [Log(day, path.rpartition("/")[2], path, self.text(path)) for day, _, path in self._days[start:end]]
        return sorted(found, key=lambda log: log.day)

    def state(self, name: str) -> dict[str, Any]:
        """Return a copy of `.memgit/<name>.json` without its format key; empty if there is none."""
        path = state_path(name)
        state = load_json(self.text(path).strip() or "{}")
        if not isinstance(state, dict):
            raise damaged_state(name)
        require_format(state.pop("format", FORMAT), path)
        return state

    def allowed_secrets(self) -> frozenset[str]:
        return frozenset(self.state("allowed-secrets"))


def saved(*documents: Document) -> dict[str, bytes | None]:
    """Return the writes that store `documents`."""
    return {document.path: document.render() for document in documents}


def saved_state(name: str, state: Mapping[str, Any]) -> dict[str, bytes | None]:
    """Return the write that stores `.memgit/<name>.json`."""
    return {state_path(name): format_state(state)}


def state_path(name: str) -> str:
    return f"{STATE_FOLDER}/{name}.json"


def format_state(state: Mapping[str, Any]) -> bytes:
    return (json.dumps({**state, "format": FORMAT}, indent=2, sort_keys=True) + "\n").encode()


def damaged_state(name: str) -> MemgitError:
    path = state_path(name)
    find = Command("git", "log", "--", path)
    restore = Command("git", "restore", "--source=COMMIT", "--", path)
    hint = Remedy("find a good version with ", find, ", and restore it with ", restore)
    return MemgitError("bad-state", f"{path} is damaged; nothing changed", hint)


@lru_cache(maxsize=64)
def _archived(path: str, data: bytes | None) -> list[Log]:
    return split_archive(path, plain_text(data))
