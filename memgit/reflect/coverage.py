"""Sidecars: files of empty rows that an agent must fill, one by one, to show that it skipped nothing."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from memgit.agents.trees import sha256
from memgit.errors import RefusedError
from memgit.reflect.inventory import Inventory

SIDECAR = "coverage.json"
DISPOSITIONS = ("L2", "L3", "REPORT_SHARED", "REPORT_PROJECT", "EXCLUDE_STALE", "EXCLUDE_SENSITIVE", "NOT_RELEVANT")


@dataclass(frozen=True)
class Sidecar:
    """`blank` is the file as it is staged. Its lists hold the rows, in which only `field` may change."""

    blank: Mapping[str, Any]
    field: str
    is_filled: Callable[[Any], bool]
    wanted: str
    """What `is_filled` asks for, in words."""

    @property
    def row_count(self) -> int:
        return sum(len(value) for value in self.blank.values() if isinstance(value, list))

    def count_filled(self, data: bytes | None) -> int:
        """Return how many rows are filled, or raise if anything but their `field` was changed."""
        filled = [row for row in self._read_rows(data) if self.is_filled(row[self.field])]
        return len(filled)

    def check(self, data: bytes | None, attested_sha256: str) -> list[dict[str, Any]]:
        """Return the rows of a complete sidecar, or raise."""
        rows = self._read_rows(data)
        unfilled = [number for number, row in enumerate(rows, 1) if not self.is_filled(row[self.field])]
        if unfilled:
            problem = f"{len(unfilled)} of {len(rows)} rows lack {self.wanted}, first row {unfilled[0]}"
            raise RefusedError("coverage-incomplete", f"in the agent's coverage file, {problem}")
        if attested_sha256 != sha256(data or b""):
            raise RefusedError("wrong-digest", "the reply's sidecar_sha256 is not the digest of the coverage file")
        return rows

    def _read_rows(self, data: bytes | None) -> list[dict[str, Any]]:
        try:
            found = json.loads(data or b"")
        except (ValueError, RecursionError):
            raise _invalid("is missing, or is not JSON") from None
        if not isinstance(found, dict) or found.keys() != self.blank.keys():
            raise _invalid(f"must have exactly the keys {', '.join(self.blank)}")
        if found["nonce"] != self.blank["nonce"]:
            raise RefusedError("wrong-nonce", "the agent's coverage file does not carry this run's nonce")

        rows = []
        for key, blank_value in self.blank.items():
            if isinstance(blank_value, list):
                self._require_same_rows(key, found[key])
                rows += found[key]
            elif found[key] != blank_value:
                raise _invalid(f"has another {key}")
        return rows

    def _require_same_rows(self, key: str, rows: Any) -> None:
        blank_rows = self.blank[key]
        if not isinstance(rows, list) or len(rows) != len(blank_rows):
            raise _invalid(f"has a row missing or added: {key} must keep all {len(blank_rows)} of its rows")
        for row, blank_row in zip(rows, blank_rows, strict=True):
            if not self._is_same_row(row, blank_row):
                raise _invalid(f"has rows in {key} whose ids, digests, keys or order changed")

    def _is_same_row(self, row: Any, blank_row: Mapping[str, Any]) -> bool:
        if not isinstance(row, dict) or self.field not in row:
            return False
        emptied = {**row, self.field: blank_row[self.field]}
        return emptied == blank_row


def import_sidecar(nonce: str, commander_id: str, inventory: Inventory) -> Sidecar:
    """Return the sidecar in which a worker says what it did with each source item."""
    blank = {
        "nonce": nonce,
        "commander_id": commander_id,
        "inventory_sha256": inventory.aggregate_sha256,
        "items": [{"item_id": item.item_id, "dispositions": []} for item in inventory.items],
    }
    return Sidecar(blank, field="dispositions", is_filled=_are_dispositions, wanted="valid dispositions")


def audit_sidecar(nonce: str, items: list[dict[str, str]], snapshots: list[dict[str, str]]) -> Sidecar:
    """Return the sidecar in which the auditor ticks off each source item and each version of a memory file."""
    blank = {
        "nonce": nonce,
        "items": [{**row, "examined": False} for row in items],
        "snapshots": [{**row, "examined": False} for row in snapshots],
    }
    return Sidecar(blank, field="examined", is_filled=lambda value: value is True, wanted='"examined": true')


def require_examined(claimed: Mapping[str, Any], totals: Mapping[str, int]) -> None:
    """Raise unless a reply's `coverage` claims each total, as `"files_examined": 3` does for `"files": 3`."""
    for unit, total in totals.items():
        examined = claimed[f"{unit}_examined"]
        if examined != total:
            raise RefusedError("coverage-incomplete", f"the agent examined {examined} of {total} {unit}")


def _are_dispositions(labels: Any) -> bool:
    """Whether these are one or more known labels without a repeat. NOT_RELEVANT must stand alone."""
    if not isinstance(labels, list) or not labels:
        return False
    if any(label not in DISPOSITIONS for label in labels):
        return False
    if "NOT_RELEVANT" in labels:
        return len(labels) == 1
    return len(set(labels)) == len(labels)


def _invalid(problem: str) -> RefusedError:
    return RefusedError("bad-coverage", f"the agent's coverage file {problem}")
