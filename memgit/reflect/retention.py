"""Holding a change to L1 against the retention actions that the agent declared."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from memgit.agents.trees import sha256
from memgit.errors import RefusedError
from memgit.formats.structured import load_json
from memgit.messages import excerpt

_RECORD_TIERS = ("high", "medium", "low")
_TEXT_KEYS = ("ts", "text", "source")
_SHORT_ID_CHARS = 12
_MAX_PATH_CHARS = 200


class L1Line(NamedTuple):
    """`physical` has the line's ending. `id` is None for a blank line, and `fields` empty for all but JSON objects."""

    number: int
    physical: bytes
    id: str | None
    fields: Mapping[str, Any]

    @property
    def tier(self) -> str | None:
        tier = self.fields.get("tier")
        return tier if tier in _RECORD_TIERS else None

    def __str__(self) -> str:
        return f"the {self.tier or 'untiered'} record on line {self.number}"


def read_lines(data: bytes) -> list[L1Line]:
    """Split after each LF only. A record's id is the digest of its bytes without LF or CRLF."""
    lines = []
    for number, physical in enumerate(re.findall(rb"[^\n]*\n|[^\n]+", data), 1):
        record = _without_ending(physical)
        record_id = sha256(record) if record.strip() else None
        fields = load_json(record)
        if not isinstance(fields, dict):
            fields = {}
        lines.append(L1Line(number, physical, record_id, fields))
    return lines


def read_records(data: bytes) -> list[L1Line]:
    """Return the lines that are not blank."""
    return [line for line in read_lines(data) if line.id]


def check_retention(before: bytes, after: bytes, actions: Mapping[str, Any], rule_roots: Sequence[Path]) -> None:
    """Raise unless `after` is `before` with exactly the declared records taken out and put in.

    `actions` is a reply's `l1_retention`. The rules that it cites must lie below `rule_roots`.
    """
    retention = _Retention(before, after, actions)
    retention.check_named_once()
    retention.check_removals()
    retention.check_cited_rules(rule_roots)
    retention.check_merges()
    retention.check_nothing_else_changed()


class _Retention:
    """The two versions of L1, and the actions between them. Each check relies on those before it."""

    def __init__(self, before: bytes, after: bytes, actions: Mapping[str, Any]) -> None:
        self._old_lines = read_lines(before)
        self._new_lines = read_lines(after)
        self._old = {line.id: line for line in self._old_lines if line.id}
        self._new = {line.id: line for line in self._new_lines if line.id}

        self._merges = actions["merged_medium"]
        self._promotions = actions["removed_rule_promoted"]
        self._merged_ids: list[str] = []
        for merge in self._merges:
            self._merged_ids += merge["source_sha256"]
        self._expired_ids = [action["source_sha256"] for action in actions["removed_expired_low"]]
        promoted_ids = [action["source_sha256"] for action in self._promotions]
        self._removed_ids = self._merged_ids + self._expired_ids + promoted_ids
        self._added_ids = [merge["result_sha256"] for merge in self._merges]

    def check_named_once(self) -> None:
        for record_id, times in Counter(self._removed_ids + self._added_ids).items():
            if times > 1:
                raise _refused(f"the record {_short(record_id)} is named in more than one place")

    def check_removals(self) -> None:
        for record_id in self._removed_ids:
            if record_id not in self._old:
                raise _refused(f"L1 has no record {_short(record_id)}")
            if record_id in self._new:
                raise _refused(f"{self._old[record_id]} was declared removed, but is still there")
        self._require_tier(self._merged_ids, "medium", "be merged")
        self._require_tier(self._expired_ids, "low", "expire")

    def check_cited_rules(self, rule_roots: Sequence[Path]) -> None:
        for action in self._promotions:
            line = self._old[action["source_sha256"]]
            if not line.fields:
                raise _refused(f"line {line.number} is not one JSON record, so no rule can stand for it")
            path = action["rule_path"]
            if problem := _find_rule_problem(path, rule_roots):
                raise RefusedError("bad-rule", f"the cited rule {excerpt(path, _MAX_PATH_CHARS)} {problem}")

    def check_merges(self) -> None:
        copies = Counter(line.id for line in self._new_lines)
        for merge in self._merges:
            result_id = merge["result_sha256"]
            if result_id in self._old or copies[result_id] != 1:
                raise _refused(f"the merged record {_short(result_id)} must be new, and stand in the agent's L1 once")
            result = self._new[result_id]
            sources = [self._old[record_id] for record_id in merge["source_sha256"]]
            if not _has_merged_fields(result, sources) or not _is_plain_json_line(result):
                problem = f"the merge on line {result.number} is not a medium record with ts, text, source and refs"
                raise _refused(problem)

    def check_nothing_else_changed(self) -> None:
        removed_ids = set(self._removed_ids)
        added_ids = set(self._added_ids)
        for record_id, line in self._old.items():
            if record_id not in self._new and record_id not in removed_ids:
                raise _undeclared(f"{line} was removed or edited")
        for record_id, line in self._new.items():
            if record_id not in self._old and record_id not in added_ids:
                raise _undeclared(f"{line} was added")
        if _join_except(self._old_lines, removed_ids) != _join_except(self._new_lines, added_ids):
            raise _undeclared("line endings, blank lines, repeats or the order of records changed")

    def _require_tier(self, record_ids: Iterable[str], tier: str, verb: str) -> None:
        for record_id in record_ids:
            line = self._old[record_id]
            if line.tier != tier:
                raise _refused(f"only {tier} records may {verb}, and that rules out {line}")


def _short(record_id: str) -> str:
    return record_id[:_SHORT_ID_CHARS]


def _without_ending(physical: bytes) -> bytes:
    if physical.endswith(b"\r\n"):
        return physical.removesuffix(b"\r\n")
    return physical.removesuffix(b"\n")


def _join_except(lines: Iterable[L1Line], record_ids: Collection[str]) -> bytes:
    return b"".join(line.physical for line in lines if line.id not in record_ids)


def _has_merged_fields(result: L1Line, sources: Sequence[L1Line]) -> bool:
    """Whether `result` is a complete medium record, with no other key unless one of its sources has it."""
    if result.tier != "medium":
        return False
    texts = [result.fields.get(key) for key in _TEXT_KEYS]
    if not all(isinstance(text, str) and text for text in texts):
        return False
    refs = result.fields.get("refs")
    if not isinstance(refs, list) or not all(isinstance(ref, str) for ref in refs):
        return False
    allowed_keys = {"tier", "refs", *_TEXT_KEYS}
    for source in sources:
        allowed_keys.update(source.fields)
    return result.fields.keys() <= allowed_keys


def _is_plain_json_line(line: L1Line) -> bool:
    """Python's JSON reader also takes a byte order mark, UTF-16, and a CR between values."""
    record = _without_ending(line.physical)
    return record.lstrip().startswith(b"{") and b"\r" not in record and b"\0" not in record


def _find_rule_problem(path: str, rule_roots: Sequence[Path]) -> str | None:
    """Complete the sentence "The cited rule ...", or return None if it is a real file below a root."""
    file = Path(path)
    is_below_root = ".." not in file.parts and any(root in file.parents for root in rule_roots)
    if not path.isprintable() or not is_below_root:
        return "is not below the commander's or the shared rule folder"
    if os.path.realpath(file) != str(file):
        return "is a symlink, or lies behind one"
    if not os.path.isfile(file):  # noqa: PTH113, which would raise for a name that is too long
        return "is not a regular file"
    return None


def _refused(problem: str) -> RefusedError:
    return RefusedError("bad-retention", f"the declared L1 actions are not allowed: {problem}")


def _undeclared(problem: str) -> RefusedError:
    return RefusedError("undeclared-l1", f"L1 has a change that no action declares: {problem}")
