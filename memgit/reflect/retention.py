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

_TEXT_KEYS = ("ts", "text", "source")


class Line(NamedTuple):
    """`id` is None for a blank line. `fields` is empty for one that is no JSON object."""

    number: int
    physical: bytes
    id: str | None
    fields: Mapping[str, Any]

    @property
    def tier(self) -> str | None:
        tier = self.fields.get("tier")
        return tier if tier in ("high", "medium", "low") else None

    def __str__(self) -> str:
        return f"the {self.tier or 'untiered'} record on line {self.number}"


def read_lines(data: bytes) -> list[Line]:
    """Split after each LF only. A record's id is the digest of its bytes without LF or CRLF."""
    lines = []
    for number, physical in enumerate(re.findall(rb"[^\n]*\n|[^\n]+", data), 1):
        record = _without_ending(physical)
        fields = load_json(record)
        record_id = sha256(record) if record.strip() else None
        lines.append(Line(number, physical, record_id, fields if isinstance(fields, dict) else {}))
    return lines


def check_retention(before: bytes, after: bytes, actions: Mapping[str, Any], rule_roots: Sequence[Path]) -> None:
    """Raise unless `after` is `before` with exactly the declared records taken out and put in."""
    old_lines, new_lines = read_lines(before), read_lines(after)
    old, new = ({line.id: line for line in lines if line.id} for lines in (old_lines, new_lines))
    merges = actions["merged_medium"]
    merged = [record for merge in merges for record in merge["source_sha256"]]
    expired = [action["source_sha256"] for action in actions["removed_expired_low"]]
    removed = [*merged, *expired, *(action["source_sha256"] for action in actions["removed_rule_promoted"])]
    added = [merge["result_sha256"] for merge in merges]

    for record, times in Counter([*removed, *added]).items():
        if times > 1:
            raise _refused(f"the record {record[:12]} is named in more than one place")
    for record in removed:
        if record not in old:
            raise _refused(f"L1 has no record {record[:12]}")
        if record in new:
            raise _refused(f"{old[record]} was declared removed, but is still there")
    _require_tier((old[record] for record in merged), "medium", "be merged")
    _require_tier((old[record] for record in expired), "low", "expire")
    for action in actions["removed_rule_promoted"]:
        if not (line := old[action["source_sha256"]]).fields:
            raise _refused(f"line {line.number} is not one JSON record, so no rule can stand for it")
        _check_rule(action["rule_path"], rule_roots)
    copies = Counter(line.id for line in new_lines)
    for merge in merges:
        result = merge["result_sha256"]
        if result in old or copies[result] != 1:
            raise _refused(f"the merged record {result[:12]} must be new, and in the staged L1 once")
        _check_merged(new[result], [old[record] for record in merge["source_sha256"]])

    gone, arrived = set(removed), set(added)
    if lost := [line for record, line in old.items() if record not in new and record not in gone]:
        raise _undeclared(f"{lost[0]} was removed or edited")
    if extra := [line for record, line in new.items() if record not in old and record not in arrived]:
        raise _undeclared(f"{extra[0]} was added")
    if _without(old_lines, gone) != _without(new_lines, arrived):
        raise _undeclared("line endings, blank lines, repeats or the order of records changed")


def _without_ending(physical: bytes) -> bytes:
    return physical[:-2] if physical.endswith(b"\r\n") else physical.removesuffix(b"\n")


def _without(lines: Iterable[Line], records: Collection[str]) -> bytes:
    return b"".join(line.physical for line in lines if line.id not in records)


def _require_tier(lines: Iterable[Line], tier: str, verb: str) -> None:
    for line in lines:
        if line.tier != tier:
            raise _refused(f"only {tier} records may {verb}, and that rules out {line}")


def _check_merged(result: Line, sources: Sequence[Line]) -> None:
    fields, refs = result.fields, result.fields.get("refs")
    known = {"tier", "refs", *_TEXT_KEYS}.union(*(source.fields for source in sources))
    if not (
        result.tier == "medium"
        and all(isinstance(fields.get(key), str) and fields[key] for key in _TEXT_KEYS)
        and isinstance(refs, list)
        and all(isinstance(ref, str) for ref in refs)
        and fields.keys() <= known
        and result.physical.lstrip().startswith(b"{")
        and not re.search(rb"[\r\0]", _without_ending(result.physical))
    ):
        raise _refused(f"the merge on line {result.number} is not a medium record with ts, text, source and refs")


def _check_rule(path: str, rule_roots: Sequence[Path]) -> None:
    file = Path(path)
    if not path.isprintable() or ".." in file.parts or not any(root in file.parents for root in rule_roots):
        problem = "is not below the commander's or the shared rule folder"
    elif os.path.realpath(file) != str(file):
        problem = "is a symlink, or lies behind one"
    elif not os.path.isfile(file):  # noqa: PTH113, which would raise for a name that is too long
        problem = "is not a regular file"
    else:
        return
    raise RefusedError("bad-rule", f"the cited rule {excerpt(path, 200)} {problem}")


def _refused(problem: str) -> RefusedError:
    return RefusedError("bad-retention", f"the declared L1 actions are not allowed: {problem}")


def _undeclared(problem: str) -> RefusedError:
    return RefusedError("undeclared-l1", f"L1 has a change that no action declares: {problem}")
