"""The JSON Schemas of what workers and the auditor reply, and so the reference for whoever writes an agent.

The rules for each answer are in `prompts/`, and reach the agent as `instructions`. Paths are absolute.
Every request has:

    format, role, mode     1; worker, correction or auditor; observer, reflector or claude-import
    instructions           the prompt for that role and mode
    reply_schema           one of the schemas below
    nonce                  fresh for each process
    model                  `--model`, or null
    today, since           ISO dates; `since` is how far back short-lived evidence counts, or null
    home, guides           the live home, and its shared guides
    retracted              the claims that were marked false, and may not return
    writable               the only files that may be edited
    sources                in an import, {inventory: FILE, copies: {SOURCE_ROOT: FOLDER}}; else null
    coverage               in an import or an audit, a JSON file with a row to fill for each item; else null
    limits                 {output_bytes, file_bytes, mass_loss: {percent, entries} or null}

That of a worker or a correction adds:

    commander, charter     {id, name}, and a copy of its COMMANDER.md
    memory                 {l1, l2, l3}: the staged files
    l1_index               a JSON file with {line, tier, sha256} for each record of L1
    rule_roots             the live folders of the commander's rules and of the shared ones
    correction             null for a worker; else {round, original, live, audit, reports}

That of the auditor adds:

    round                  from 0
    commanders             for each, {id, name, status, charter, rule_roots, before, after, reports}
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memgit.agents.protocol import choice_schema, record_schema
from memgit.errors import UsageError
from memgit.reflect.inventory import Inventory
from memgit.reflect.options import Mode
from memgit.reflect.roster import TIERS

Schema = dict[str, Any]

AUDIT_CHECKS = (
    "item_coverage",
    "singular_ownership",
    "no_unjustified_duplication",
    "stale_exclusion",
    "sensitive_exclusion",
    "report_only_candidates",
    "protected_files",
    "allowed_change_set",
    "all_commanders_treated",
)
_MAX_ROWS = 4096
_MAX_EVIDENCE = 256

# `$` also matches before one last LF, so these patterns let that one through, and `read_reply` takes it off.

# A summary is one line that is not blank.
_SUMMARY = {"type": "string", "minLength": 1, "maxLength": 240, "pattern": r"^[^\S\r\n]*\S[^\r\n]*$"}
# An absolute path, a digest, or `kind:value`.
_REFERENCE = {
    "type": "string",
    "maxLength": 1024,
    "pattern": r"^(/[^\r\n]*|[0-9a-f]{64}|[A-Za-z][A-Za-z0-9_-]*:\S+)$",
}
_PATH = {"type": "string", "maxLength": 1024, "pattern": r"^/[^\r\n]*$"}
_DIGEST = {"type": "string", "maxLength": 64, "pattern": "^[0-9a-f]{64}$"}
_COUNT = {"type": "integer", "minimum": 0, "maximum": 1_000_000}
_BOOLEAN = {"type": "boolean"}


def worker_schema(
    mode: Mode,
    commander_id: str,
    nonce: str,
    inventory: Inventory | None,
    *,
    is_correction: bool,
    extra: Schema | None = None,
) -> Schema:
    """Return the schema of one attempt's reply. Only an import has an `inventory`, and `extra` is the caller's."""
    evidence = _list_of(_REFERENCE, least=1, most=_MAX_EVIDENCE)
    candidates = _list_of(record_schema(summary=_SUMMARY, target=_REFERENCE, evidence=evidence))
    properties = {
        "nonce": choice_schema([nonce]),
        "commander_id": choice_schema([commander_id]),
        "files_examined": _list_of(_REFERENCE, least=1),
        # Facts, as the agent counts them. They are reported, and not checked.
        "counts": record_schema(l2_kept_or_added=_COUNT, l3_added=_COUNT, dropped=_COUNT),
        # Knowledge that belongs in the shared or project file `target`, which the agent may not write.
        "shared_candidates": candidates,
        "project_candidates": candidates,
        # Runtime noise that should never have been put in L1.
        "observer_contract_breaches": _list_of(_SUMMARY),
        "uncertainties": _list_of(_SUMMARY),
        # With any of these, nothing is published.
        "blockers": _list_of(_SUMMARY),
        # The digest of each file in `memory` as the agent leaves it, changed or not.
        "staged_sha256": record_schema(**dict.fromkeys(TIERS, _DIGEST)),
    }
    if extra:
        properties["extra"] = extra
    if mode is Mode.REFLECTOR:
        properties["l1_retention"] = _retention_schema(is_correction=is_correction)
    if inventory:
        properties["coverage"] = _import_coverage_schema(inventory)
    return record_schema(**properties)


def audit_schema(commander_ids: Sequence[str], nonce: str, item_count: int, snapshot_count: int) -> Schema:
    """Return the schema of the auditor's reply. It passes if, and only if, every check is true and no finding blocks.

    The false checks are those of the blocking findings, and the commanders to correct are those that they name.
    `coverage` has the digest of the request's file of that name, once each row is `examined`, and its numbers of rows.
    """
    ids = _list_of(choice_schema(commander_ids))
    finding = record_schema(
        check=choice_schema(AUDIT_CHECKS),
        blocking=_BOOLEAN,
        commander_ids=ids,
        summary=_SUMMARY,
        evidence=_list_of(_REFERENCE, most=_MAX_EVIDENCE),
    )
    coverage = record_schema(
        sidecar_sha256=_DIGEST,
        items_examined=_count_up_to(item_count),
        snapshots_examined=_count_up_to(snapshot_count),
    )
    return record_schema(
        nonce=choice_schema([nonce]),
        status=choice_schema(["pass", "fail"]),
        checks=record_schema(**dict.fromkeys(AUDIT_CHECKS, _BOOLEAN)),
        findings=_list_of(finding),
        correction_commander_ids=ids,
        coverage=coverage,
    )


def load_extra_schema(file: Path) -> Schema:
    """Read the caller's schema for the fields that a worker's reply must have besides ours.

    They go under `extra`, and from there into the report. Codex takes only a schema that requires every property
    and allows no other.
    """
    from jsonschema import Draft202012Validator, SchemaError

    try:
        schema = json.loads(file.read_bytes())
        Draft202012Validator.check_schema(schema)
    except OSError as error:
        raise _bad_schema(file, f"cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise _bad_schema(file, "is not JSON") from None
    except SchemaError as error:
        raise _bad_schema(file, f"is not a JSON Schema (2020-12), at {error.json_path}") from None
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise _bad_schema(file, 'must have "type": "object"')
    if re.search(r'"\$(ref|dynamicRef|recursiveRef)":', json.dumps(schema)):
        raise _bad_schema(file, "has a $ref, which is never followed")
    # It becomes a part of our schema, and only the top of one may name a dialect.
    schema.pop("$schema", None)
    return schema


def _retention_schema(*, is_correction: bool) -> Schema:
    """Declares every change to L1. A record goes by the digest of its line, without the line's ending.

    Medium records may be merged into a new one, a low one may expire, and any may go if a rule file states it.
    """
    properties = {}
    if is_correction:
        # The L1 that the actions start from. From the original, a wrongly removed record comes back.
        properties["base"] = choice_schema(["current", "original"])
    merge = record_schema(source_sha256=_list_of(_DIGEST, least=2), result_sha256=_DIGEST)
    properties["merged_medium"] = _list_of(merge)
    properties["removed_rule_promoted"] = _list_of(record_schema(source_sha256=_DIGEST, rule_path=_PATH))
    properties["removed_expired_low"] = _list_of(record_schema(source_sha256=_DIGEST))
    return record_schema(**properties)


def _import_coverage_schema(inventory: Inventory) -> Schema:
    """Has the digest of the `coverage` file, once each row has its `dispositions`, and the inventory's totals."""
    return record_schema(
        sidecar_sha256=_DIGEST,
        inventory_sha256=choice_schema([inventory.aggregate_sha256]),
        files_examined=_count_up_to(inventory.file_count),
        bytes_examined=_count_up_to(inventory.byte_count),
        items_examined=_count_up_to(inventory.item_count),
    )


def _list_of(row: Schema, *, least: int = 0, most: int = _MAX_ROWS) -> Schema:
    return {"type": "array", "items": row, "minItems": least, "maxItems": most}


def _count_up_to(most: int) -> Schema:
    return {**_COUNT, "maximum": most}


def _bad_schema(file: Path, problem: str) -> UsageError:
    hint = 'write it out in full, as in {"type": "object", "properties": {...}, "required": [...]}'
    return UsageError("bad-schema", f"the schema {file} {problem}", hint)
