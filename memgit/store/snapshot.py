"""A store's files at one moment, read lazily and never changed."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, lru_cache
from operator import itemgetter
from posixpath import basename
from typing import Any

from memgit.errors import MemgitError
from memgit.formats.archives import split_archive
from memgit.formats.blocks import Dialect
from memgit.formats.comments import is_superseded
from memgit.formats.document import Document, parse_document
from memgit.formats.logs import Log, log_day
from memgit.formats.structured import load_json
from memgit.formats.text import is_unreadable, plain_text, require_readable
from memgit.model import FORMAT, Entry
from memgit.remedies import Command, Remedy
from memgit.store.files import DiskFiles, Files
from memgit.store.layouts import ENTRY_ROLES, LISTED_ROLES, STATE_FOLDER, FileRule, Layout, Role
from memgit.store.settings import Settings, require_format

Writes = Mapping[str, bytes | None]
"""New contents by path. None deletes the file."""

ALLOWED_SECRETS = "allowed-secrets"
"""The state file of the values that a person has said are no secrets."""

_DAY = itemgetter(0)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """`overlay` lies on top of `files`; None in it deletes a path."""

    layout: Layout
    settings: Settings
    files: Files
    host_config: Mapping[str, Any] | None = None
    overlay: Writes = field(default_factory=dict)
    refuses_garbled: bool = True
    _rules: dict[str, FileRule | None] = field(default_factory=dict, repr=False)
    """A cache that is a field, so that `with_files` hands it on."""

    def with_files(self, writes: Writes) -> "Snapshot":
        return replace(self, overlay={**self.overlay, **writes})

    def for_inspection(self) -> "Snapshot":
        """Return a view that parses files in a legacy encoding too. Their entries can be counted and compared."""
        return replace(self, refuses_garbled=False)

    def read(self, path: str) -> bytes | None:
        return self.overlay[path] if path in self.overlay else self.files.read(path)

    def signature(self, path: str) -> str | None:
        return None if path in self.overlay else self.files.signature(path)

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

    def is_superseded(self, entry: Entry) -> bool:
        """Whether the host has marked an entry as replaced, and keeps it only for the record."""
        return is_superseded(self.any_document(entry.path).comments_on(entry))

    def is_generated(self, path: str) -> bool:
        rule = self.rule(path)
        return rule is not None and rule.is_generated

    def is_instructions(self, path: str) -> bool:
        return self.role(path) is Role.INSTRUCTIONS

    def real_name(self, path: str) -> str:
        """Return the file that a symlink such as CLAUDE.md stands for, and any other path as it is."""
        return self.files.real_name(path) if isinstance(self.files, DiskFiles) else path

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
            if rule.role not in roles:
                continue
            if rule.is_anywhere:
                found.update(self.files.find(rule.glob))
            else:
                found.update(self.files.list(rule.folder, deep=rule.is_deep))
        deleted = {path for path, content in self.overlay.items() if content is None}
        ranked = []
        for path in found - deleted:
            role = self.role(path)
            if role is not None and role in roles:
                ranked.append((roles.index(role), path))
        return [path for _, path in sorted(ranked)]

    def path_of(self, role: Role) -> str | None:
        """Return the layout's main file of `role`, in the letter case it has here, present or not."""
        glob = self.layout.first(role)
        if glob is None or "*" in glob:
            return None
        return next((path for path in self.paths(role) if path.lower() == glob.lower()), glob)

    def document(self, path: str) -> Document:
        """Parse a file. A missing one is an empty document.

        Raises `RefusedError` for entries on disk that would be garbled. An old version is past mending, and passes.
        """
        document = self.any_document(path)
        is_on_disk = isinstance(self.files, DiskFiles) and path not in self.overlay
        if document.encoding.is_legacy and self.refuses_garbled and is_on_disk and self.role(path) in LISTED_ROLES:
            require_readable(self.read(path), path)
        return document

    def any_document(self, path: str) -> Document:
        """Parse a file even if its entries are garbled, to compare it with another version."""
        rule = self.rule(path)
        return parse_document(path, self.read(path) or b"", rule.dialect if rule else Dialect.OPAQUE)

    def entries(self, *roles: Role) -> list[Entry]:
        """Return the entries of hot and topic files, or of `roles`. A garbled topic has none."""
        entries: list[Entry] = []
        for path in self.paths(*(roles or ENTRY_ROLES)):
            if not self.is_garbled_topic(path):
                entries += self.document(path).entries
        return entries

    def is_garbled_topic(self, path: str) -> bool:
        """Whether `path` is a topic or an instruction file in a legacy encoding, which must not stop other work."""
        return self.role(path) in (Role.TOPIC, Role.INSTRUCTIONS) and is_unreadable(self.read(path))

    def log_days(self) -> dict[str, date]:
        """Map each live daily log to its day, oldest first, and a day's plain name before its odd ones."""
        return {path: day for day, path in self._dated_logs}

    @cached_property
    def _dated_logs(self) -> list[tuple[date, str]]:
        dated = []
        # The plain name is the shortest, and the stable sorts keep the order by name among equals.
        for path in sorted(self.paths(Role.LOG), key=len):
            if day := log_day(basename(path)):
                dated.append((day, path))
        return sorted(dated, key=_DAY)

    def logs(self, first: date = date.min, last: date = date.max) -> list[Log]:
        """Return the logs of those days, archived and live, oldest first."""
        logs = self._archived_logs(first, last) + self._live_logs(first, last)
        return sorted(logs, key=lambda log: log.day)

    def has_log_called(self, path: str) -> bool:
        """Whether a log has the file name in `path`. One that rotation archived is still there."""
        file = basename(path)
        return bool(log_day(file)) and file in self._log_files

    @cached_property
    def _log_files(self) -> set[str]:
        return {log.file for log in self.logs()}

    def _archived_logs(self, first: date, last: date) -> list[Log]:
        logs = []
        for path in self.paths(Role.ARCHIVE):
            month = _month_of(path)
            # An archive that is not named for a month may hold any day.
            if month is None or first.replace(day=1) <= month <= last:
                logs += [log for log in _split_archive(path, self.read(path)) if first <= log.day <= last]
        return logs

    def live_log(self, path: str, day: date) -> Log:
        """Return a log that is a file of its own, and not a part of an archive."""
        return Log(day, basename(path), path, self.text(path))

    def _live_logs(self, first: date, last: date) -> list[Log]:
        start = bisect_left(self._dated_logs, first, key=_DAY)
        end = bisect_right(self._dated_logs, last, key=_DAY)
        return [self.live_log(path, day) for day, path in self._dated_logs[start:end]]

    def state(self, name: str) -> dict[str, Any]:
        """Return a copy of `.memgit/<name>.json` without its format key; empty if there is none."""
        path = state_path(name)
        state = load_json(self.text(path).strip() or "{}")
        if not isinstance(state, dict):
            raise damaged_state(name)
        require_format(state.pop("format", FORMAT), path)
        return state

    def allowed_secrets(self) -> frozenset[str]:
        return frozenset(self.state(ALLOWED_SECRETS))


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


def _month_of(archive: str) -> date | None:
    """Return the first day of the month in a name such as 2026-01.md."""
    month = basename(archive)[: len("YYYY-MM")]
    return log_day(f"{month}-01.md")


@lru_cache(maxsize=64)
def _split_archive(path: str, data: bytes | None) -> list[Log]:
    return split_archive(path, plain_text(data))
