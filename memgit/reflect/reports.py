"""The report on one attempt: the agent's words, with the digests and counts that memgit derives itself."""

from collections.abc import Mapping
from typing import Any

from memgit.agents.trees import sha256
from memgit.model import FORMAT
from memgit.reflect.attempts import Attempt
from memgit.reflect.brief import Brief
from memgit.reflect.inventory import Inventory
from memgit.reflect.roster import TIERS

_AGENT_LISTS = (
    "files_examined",
    "shared_candidates",
    "project_candidates",
    "observer_contract_breaches",
    "uncertainties",
    "blockers",
)
_NO_COUNTS = {"l2_kept_or_added": 0, "l3_added": 0, "dropped": 0}


def build_report(attempt: Attempt, brief: Brief) -> dict[str, Any]:
    """Return the report as JSON. It has every key, even if the agent gave no reply."""
    commander = attempt.commander
    reply = attempt.reply or {}
    error = attempt.error
    agent_lists = {name: reply.get(name, []) for name in _AGENT_LISTS}
    return {
        "format": FORMAT,
        "mode": brief.mode.value,
        "commander_id": commander.id,
        "commander_name": commander.name,
        "agent": brief.agent.label,
        "round": attempt.round,
        "nonce": attempt.nonce,
        "status": attempt.status,
        "error": {"code": error.code, "message": error.message} if error else None,
        "phase": attempt.phase.value,
        "run": attempt.run,
        "commit": attempt.commit,
        "files_changed": [commander.path_of(tier) for tier in attempt.changed_tiers],
        "digests": _list_digests(attempt),
        "counts": {
            **reply.get("counts", _NO_COUNTS),
            "shared_reported": len(agent_lists["shared_candidates"]),
            "project_reported": len(agent_lists["project_candidates"]),
        },
        **agent_lists,
        "extra": reply.get("extra"),
        "l1_retention": None if error else reply.get("l1_retention"),
        "import": _describe_import(attempt, reply, brief.corpus.inventory) if brief.corpus else None,
        "verification": _list_checks(attempt),
    }


def _list_digests(attempt: Attempt) -> dict[str, Any]:
    """A failed attempt changed nothing, so its digests after are those before."""
    digests = {tier: _compare(attempt.before[tier], attempt.after[tier]) for tier in TIERS}
    charter = attempt.commander.charter
    digests["commander"] = _compare(charter, charter)
    return digests


def _compare(before: bytes, after: bytes) -> dict[str, Any]:
    return {"before": sha256(before), "after": sha256(after), "changed": before != after}


def _list_checks(attempt: Attempt) -> list[dict[str, str]]:
    checks = [{"check": name, "result": "passed"} for name in attempt.passed]
    if attempt.error:
        checks.append({"check": attempt.error.code, "result": "failed"})
    return checks


def _describe_import(attempt: Attempt, reply: Mapping[str, Any], inventory: Inventory) -> dict[str, Any]:
    claimed = reply.get("coverage", {})
    return {
        "inventory_sha256": inventory.aggregate_sha256,
        "sidecar_sha256": claimed["sidecar_sha256"] if attempt.dispositions else None,
        "coverage_rows": attempt.coverage_rows,
        "files_expected": inventory.file_count,
        "bytes_expected": inventory.byte_count,
        "items_expected": inventory.item_count,
        "files_examined": claimed.get("files_examined", 0),
        "bytes_examined": claimed.get("bytes_examined", 0),
        "items_examined": claimed.get("items_examined", 0),
        "indexed_items": inventory.indexed_item_count,
        "inline_only_items": inventory.inline_only_item_count,
        "unindexed_items": inventory.unindexed_item_count,
    }
