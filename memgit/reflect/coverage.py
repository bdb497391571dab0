"""Sidecars: files of empty rows that an agent must fill, one by one, to show that it skipped nothing."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from memgit.agents.trees import sha256
from memgit.errors import RefusedError

SIDECAR = "coverage.json"
DISPOSITIONS = ("L2", "L3", "REPORT_SHARED", "REPORT_PROJECT", "EXCLUDE_STALE", "EXCLUDE_SENSITIVE", "NOT_RELEVANT")


@dataclass(frozen=True)
class Sidecar:
    """`blank` is the file as precreated. Its lists hold the rows, in which only `field` may change."""

    blank: Mapping[str, Any]
    field: str
    is_filled: Callable[[Any], bool]
    wanted: str
    """What `is_filled` asks for, in words."""

    @property
    def row_count(self) -> int:
        return len(_rows_of(self.blank))

    def count_filled(self, data: bytes | None) -> int:
        """Raise if anything but the rows' `field` was changed."""
        return sum(self.is_filled(row[self.field]) for row in self._rows(data))

    def check(self, data: bytes | None, attested_sha256: str) -> list[dict[str, Any]]:
        """Return the rows of a complete sidecar, or raise."""
        rows = self._rows(data)
        if unfilled := [n for n, row in enumerate(rows, 1) if not self.is_filled(row[self.field])]:
            problem = f"{len(unfilled)} of {len(rows)} rows lack {self.wanted}, first row {unfilled[0]}"
            raise RefusedError("coverage-incomplete", f"in the coverage sidecar, {problem}")
        if attested_sha256 != sha256(data or b""):
            raise RefusedError("wrong-digest", "the reply's sidecar_sha256 is not the digest of the coverage sidecar")
        return rows

    def _rows(self, data: bytes | None) -> list[dict[str, Any]]:
        try:
            found = json.loads(data or b"")
        except (ValueError, RecursionError):
            raise _invalid("is missing, or is not JSON") from None
        if not isinstance(found, dict) or found.keys() != self.blank.keys():
            raise _invalid(f"must have exactly the keys {', '.join(self.blank)}")
        if found["nonce"] != self.blank["nonce"]:
            raise RefusedError("wrong-nonce", "the coverage sidecar does not carry this run's nonce")
        for key, blank in self.blank.items():
            if not isinstance(blank, list):
                if found[key] != blank:
                    raise _invalid(f"has another {key}")
            elif not isinstance(found[key], list) or len(found[key]) != len(blank):
                raise _invalid(f"has a row missing or added: {key} must keep all {len(blank)} of its rows")
            elif not all(map(self._is_same_row, found[key], blank)):
                raise _invalid(f"has rows in {key} whose ids, digests, keys or order changed")
        return _rows_of({key: found[key] for key in self.blank})

    def _is_same_row(self, row: Any, blank: Mapping[str, Any]) -> bool:
        return isinstance(row, dict) and self.field in row and {**row, self.field: blank[self.field]} == blank


def import_sidecar(nonce: str, commander_id: str, inventory_sha256: str, item_ids: list[str]) -> Sidecar:
    rows = [{"item_id": item_id, "dispositions": []} for item_id in item_ids]
    blank = {"nonce": nonce, "commander_id": commander_id, "inventory_sha256": inventory_sha256, "items": rows}
    return Sidecar(blank, "dispositions", _are_dispositions, "valid dispositions")


def audit_sidecar(nonce: str, items: list[dict[str, str]], snapshots: list[dict[str, str]]) -> Sidecar:
    lists = {"items": items, "snapshots": snapshots}
    blank = {"nonce": nonce, **{key: [{**row, "examined": False} for row in rows] for key, rows in lists.items()}}
    return Sidecar(blank, "examined", lambda value: value is True, '"examined": true')


def _are_dispositions(labels: Any) -> bool:
    if not isinstance(labels, list) or not labels or not all(label in DISPOSITIONS for label in labels):
        return False
    return len(set(labels)) == len(labels) and (len(labels) == 1 or "NOT_RELEVANT" not in labels)


def _rows_of(sidecar: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [row for value in sidecar.values() if isinstance(value, list) for row in value]


def _invalid(problem: str) -> RefusedError:
    return RefusedError("bad-coverage", f"the coverage sidecar {problem}")
