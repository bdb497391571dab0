"""The schemas of what agents reply, and the one way a reply is read."""

import json
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from typing import Any

from memgit.errors import RefusedError
from memgit.model import excerpt
from memgit.reflect.inventory import Inventory
from memgit.reflect.roster import TIERS
from memgit.secrets import find_secrets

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
    mode: Mode, commander_id: str, nonce: str, inventory: Inventory | None, *, is_correction: bool
) -> Schema:
    candidates = _rows(_record(summary=_SUMMARY, target=_REFERENCE, evidence=_rows(_REFERENCE, 1, _MAX_EVIDENCE)))
    extra = {}
    if mode is Mode.REFLECTOR:
        extra["l1_retention"] = _record(
            **({"base": _one_of(["current", "original"])} if is_correction else {}),
            merged_medium=_rows(_record(source_sha256=_rows(_DIGEST, 2), result_sha256=_DIGEST)),
            removed_rule_promoted=_rows(_record(source_sha256=_DIGEST, rule_path=_PATH)),
            removed_expired_low=_rows(_record(source_sha256=_DIGEST)),
        )
    if inventory:
        extra["coverage"] = _record(
            sidecar_sha256=_DIGEST,
            inventory_sha256=_one_of([inventory.aggregate_sha256]),
            files_examined=_up_to(inventory.file_count),
            bytes_examined=_up_to(inventory.byte_count),
            items_examined=_up_to(inventory.item_count),
        )
    return _record(
        nonce=_one_of([nonce]),
        commander_id=_one_of([commander_id]),
        files_examined=_rows(_REFERENCE, 1),
        counts=_record(l2_kept_or_added=_COUNT, l3_added=_COUNT, dropped=_COUNT),
        shared_candidates=candidates,
        project_candidates=candidates,
        observer_contract_breaches=_rows(_SUMMARY),
        uncertainties=_rows(_SUMMARY),
        blockers=_rows(_SUMMARY),
        staged_sha256=_record(**dict.fromkeys(TIERS, _DIGEST)),
        **extra,
    )


def audit_schema(commander_ids: Sequence[str], nonce: str, items: int, snapshots: int) -> Schema:
    ids = _rows(_one_of(commander_ids))
    finding = _record(
        check=_one_of(AUDIT_CHECKS),
        blocking=_BOOLEAN,
        commander_ids=ids,
        summary=_SUMMARY,
        evidence=_rows(_REFERENCE, 0, _MAX_EVIDENCE),
    )
    return _record(
        nonce=_one_of([nonce]),
        status=_one_of(["pass", "fail"]),
        checks=_record(**dict.fromkeys(AUDIT_CHECKS, _BOOLEAN)),
        findings=_rows(finding),
        correction_commander_ids=ids,
        coverage=_record(sidecar_sha256=_DIGEST, items_examined=_up_to(items), snapshots_examined=_up_to(snapshots)),
    )


def read_reply(data: bytes, schema: Schema, allowed_secrets: Collection[str]) -> dict[str, Any]:
    """Parse a reply, hold it to `schema`, take the one permitted LF off each text, and scan for secrets.

    No error quotes the reply.
    """
    from jsonschema import Draft202012Validator

    try:
        reply = json.loads(data)
        error = next(Draft202012Validator(schema).iter_errors(reply), None)
    except (ValueError, RecursionError):
        raise RefusedError("bad-reply", f"the reply is {'not JSON' if data.strip() else 'empty'}") from None
    if error and list(error.path) == ["nonce"]:
        raise RefusedError("wrong-nonce", "the reply does not carry this run's nonce")
    if error:
        rule = f"{error.validator}: {excerpt(json.dumps(error.validator_value), 100)}"
        if error.validator == "required":
            rule = error.message
        raise RefusedError("bad-reply", f"the reply breaks its schema at {error.json_path} ({rule})")
    return dict(_canonical(reply, "$", allowed_secrets))


def _canonical(value: Any, place: str, allowed: Collection[str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _canonical(item, f"{place}.{key}", allowed) for key, item in value.items()}
    if isinstance(value, list):
        return [_canonical(item, f"{place}[{n}]", allowed) for n, item in enumerate(value)]
    if isinstance(value, str):
        value = value.removesuffix("\n")
        refuse_secrets(value, f"the reply, at {place},", allowed)
    # JSON Schema calls 2.0 an integer.
    return int(value) if isinstance(value, float) else value


def refuse_secrets(text: str, place: str, allowed: Collection[str], known: Collection[str] = ()) -> None:
    """Raise for a secret in `text` whose value is not `known` already. The value is never shown."""
    for secret in find_secrets(text, allowed):
        if secret.value not in known:
            hint = f"if it is a false alarm, run `memgit allow {secret.fingerprint}`"
            raise RefusedError("secret", f"{place} holds what looks like a secret ({secret.kind})", hint)


def _record(**properties: Any) -> Schema:
    """Every property is required and no other allowed, as the strict modes of model providers demand."""
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


def _rows(items: Schema, least: int = 0, most: int = _MAX_ROWS) -> Schema:
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def _one_of(values: Sequence[str]) -> Schema:
    return {"type": "string", "enum": [*values]}


def _up_to(most: int) -> Schema:
    return {**_COUNT, "maximum": most}
