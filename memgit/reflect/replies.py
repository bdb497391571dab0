"""The schemas of what agents reply, and the one way a reply is read."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any

from memgit.agents.protocol import record_schema
from memgit.errors import RefusedError, UsageError
from memgit.gate.rules.new_secrets import refuse_secret
from memgit.messages import excerpt
from memgit.reflect.inventory import Inventory
from memgit.reflect.roster import TIERS
from memgit.secrets import hide_secrets

Schema = dict[str, Any]

AUDIT_CHECKS = (
    *("item_coverage", "singular_ownership", "no_unjustified_duplication", "stale_exclusion", "sensitive_exclusion"),
    *("report_only_candidates", "protected_files", "allowed_change_set", "all_commanders_treated"),
)
_MAX_ROWS = 4096
_MAX_EVIDENCE = 256

# `$` also matches before one last LF. Whatever passes these may therefore end in one, and in nothing else of the kind.
_SUMMARY = {"type": "string", "minLength": 1, "maxLength": 240, "pattern": r"^[^\S\r\n]*\S[^\r\n]*$"}
_REFERENCE = {
    "type": "string",
    "maxLength": 1024,
    "pattern": r"^(/[^\r\n]*|[0-9a-f]{64}|[A-Za-z][A-Za-z0-9_-]*:\S+)$",
}
_PATH = {"type": "string", "maxLength": 1024, "pattern": r"^/[^\r\n]*$"}
_DIGEST = {"type": "string", "maxLength": 64, "pattern": "^[0-9a-f]{64}$"}
_COUNT = {"type": "integer", "minimum": 0, "maximum": 1_000_000}
_BOOLEAN = {"type": "boolean"}


class Mode(StrEnum):
    OBSERVER = "observer"
    REFLECTOR = "reflector"
    IMPORT = "claude-import"

    @property
    def writable_tiers(self) -> tuple[str, ...]:
        return {Mode.OBSERVER: (), Mode.REFLECTOR: ("l1", "l2", "l3"), Mode.IMPORT: ("l2", "l3")}[self]


def worker_schema(
    mode: Mode,
    commander_id: str,
    nonce: str,
    inventory: Inventory | None,
    *,
    is_correction: bool,
    extra: Schema | None = None,
) -> Schema:
    candidates = _rows(record_schema(summary=_SUMMARY, target=_REFERENCE, evidence=_rows(_REFERENCE, 1, _MAX_EVIDENCE)))
    more = {"extra": extra} if extra else {}
    if mode is Mode.REFLECTOR:
        more["l1_retention"] = record_schema(
            **({"base": _one_of(["current", "original"])} if is_correction else {}),
            merged_medium=_rows(record_schema(source_sha256=_rows(_DIGEST, 2), result_sha256=_DIGEST)),
            removed_rule_promoted=_rows(record_schema(source_sha256=_DIGEST, rule_path=_PATH)),
            removed_expired_low=_rows(record_schema(source_sha256=_DIGEST)),
        )
    if inventory:
        more["coverage"] = record_schema(
            sidecar_sha256=_DIGEST,
            inventory_sha256=_one_of([inventory.aggregate_sha256]),
            files_examined=_up_to(inventory.file_count),
            bytes_examined=_up_to(inventory.byte_count),
            items_examined=_up_to(inventory.item_count),
        )
    return record_schema(
        nonce=_one_of([nonce]),
        commander_id=_one_of([commander_id]),
        files_examined=_rows(_REFERENCE, 1),
        counts=record_schema(l2_kept_or_added=_COUNT, l3_added=_COUNT, dropped=_COUNT),
        shared_candidates=candidates,
        project_candidates=candidates,
        observer_contract_breaches=_rows(_SUMMARY),
        uncertainties=_rows(_SUMMARY),
        blockers=_rows(_SUMMARY),
        staged_sha256=record_schema(**dict.fromkeys(TIERS, _DIGEST)),
        **more,
    )


def load_extra_schema(file: Path) -> Schema:
    """Read the caller's schema for the fields that a worker's reply must have besides ours."""
    from jsonschema import Draft202012Validator, SchemaError

    try:
        schema = json.loads(file.read_bytes())
        Draft202012Validator.check_schema(schema)
    except OSError as error:
        problem = f"cannot be read: {error.strerror}"
    except (ValueError, RecursionError):
        problem = "is not JSON"
    except SchemaError as error:
        problem = f"is not a JSON Schema (2020-12), at {error.json_path}"
    else:
        if not isinstance(schema, dict) or schema.get("type") != "object":
            problem = 'must have "type": "object"'
        elif re.search(r'"\$(ref|dynamicRef|recursiveRef)":', json.dumps(schema)):
            problem = "has a $ref, which is never followed"
        else:
            return {key: value for key, value in schema.items() if key != "$schema"}
    hint = 'write it out in full, as in {"type": "object", "properties": {...}, "required": [...]}'
    raise UsageError("bad-schema", f"the schema {file} {problem}", hint)


def audit_schema(commander_ids: Sequence[str], nonce: str, items: int, snapshots: int) -> Schema:
    ids = _rows(_one_of(commander_ids))
    finding = record_schema(
        check=_one_of(AUDIT_CHECKS),
        blocking=_BOOLEAN,
        commander_ids=ids,
        summary=_SUMMARY,
        evidence=_rows(_REFERENCE, 0, _MAX_EVIDENCE),
    )
    return record_schema(
        nonce=_one_of([nonce]),
        status=_one_of(["pass", "fail"]),
        checks=record_schema(**dict.fromkeys(AUDIT_CHECKS, _BOOLEAN)),
        findings=_rows(finding),
        correction_commander_ids=ids,
        coverage=record_schema(
            sidecar_sha256=_DIGEST, items_examined=_up_to(items), snapshots_examined=_up_to(snapshots)
        ),
    )


def read_reply(data: bytes, schema: Schema, allowed_secrets: Collection[str]) -> dict[str, Any]:
    """Parse a reply, hold it to `schema`, take the one permitted LF off each text, and scan for secrets.

    No error quotes the reply.
    """
    from jsonschema import Draft202012Validator

    try:
        reply = json.loads(data)
        json.dumps(reply, allow_nan=False)
        error = next(Draft202012Validator(schema).iter_errors(reply), None)
    except (ValueError, RecursionError):
        raise RefusedError("bad-reply", f"the reply is {'not JSON' if data.strip() else 'empty'}") from None
    if error and list(error.path) == ["nonce"]:
        raise RefusedError("wrong-nonce", "the reply does not carry this run's nonce")
    if error:
        rule = f"{error.validator}: {excerpt(json.dumps(error.validator_value), 100)}"
        if error.validator == "required":
            rule = error.message
        place = excerpt(hide_secrets(error.json_path), 100)
        raise RefusedError("bad-reply", f"the reply breaks its schema at {place} ({rule})")
    # The caller's fields may have any shape, so they are scanned whole and kept as they are.
    extra = {"extra": reply.pop("extra")} if "extra" in reply else {}
    refuse_secret(spell_out(extra), "the reply, at $.extra,", allowed_secrets)
    return {**_canonical(reply, "$", allowed_secrets), **extra}


def spell_out(value: Any) -> str:
    """Return the keys and texts of a JSON value without their escapes, each on a `key: text` line."""
    lines, pending = [], [("", value)]
    while pending:
        key, item = pending.pop()
        if isinstance(item, Mapping):
            lines.append(key)
            pending += item.items()
        elif isinstance(item, list):
            pending += [(key, element) for element in item or [""]]
        else:
            lines.append(f"{key}: {item}")
    return "\n".join(lines)


def _canonical(value: Any, place: str, allowed: Collection[str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _canonical(item, f"{place}.{key}", allowed) for key, item in value.items()}
    if isinstance(value, list):
        return [_canonical(item, f"{place}[{n}]", allowed) for n, item in enumerate(value)]
    if isinstance(value, str):
        value = value.removesuffix("\n")
        refuse_secret(value, f"the reply, at {place},", allowed)
    # JSON Schema calls 2.0 an integer.
    return int(value) if isinstance(value, float) else value


def _rows(items: Schema, least: int = 0, most: int = _MAX_ROWS) -> Schema:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def _one_of(values: Sequence[str]) -> Schema:
    return {"type": "string", "enum": [*values]}


def _up_to(most: int) -> Schema:
    return {**_COUNT, "maximum": most}
