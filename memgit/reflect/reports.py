"""The report on one attempt: the agent's words, with the digests and counts that memgit derives itself."""

from typing import Any

from memgit.agents.trees import sha256
from memgit.model import FORMAT
from memgit.reflect.brief import Brief
from memgit.reflect.roster import TIERS
from memgit.reflect.worker import Attempt

_AGENT_LISTS = (
    *("files_examined", "shared_candidates", "project_candidates"),
    *("observer_contract_breaches", "uncertainties", "blockers"),
)


def status_of(attempt: Attempt) -> str:
    if attempt.error is None:
        return "success"
    return "blocked" if attempt.error.code == "blocked" else "failed"


def build_report(attempt: Attempt, brief: Brief) -> dict[str, Any]:
    """A failed attempt changed nothing, so its digests after are those before."""
    commander, reply, error = attempt.commander, attempt.reply or {}, attempt.error
    lists = {name: reply.get(name, []) for name in _AGENT_LISTS}
    versions = {tier: (attempt.before[tier], attempt.after[tier]) for tier in TIERS}
    versions["commander"] = (commander.charter, commander.charter)
    checks = [{"check": name, "result": "passed"} for name in attempt.passed]
    return {
        "format": FORMAT,
        "mode": brief.mode.value,
        "commander_id": commander.id,
        "commander_name": commander.name,
        "agent": brief.agent.label,
        "round": attempt.round,
        "nonce": attempt.nonce,
        "status": status_of(attempt),
        "error": error and {"code": error.code, "message": error.message},
        "phase": attempt.phase.value,
        "run": attempt.run,
        "commit": attempt.commit,
        "files_changed": [commander.path_of(tier) for tier in attempt.changed_tiers],
        "digests": {
            name: {"before": sha256(before), "after": sha256(after), "changed": before != after}
            for name, (before, after) in versions.items()
        },
        "counts": {
            **reply.get("counts", {"l2_kept_or_added": 0, "l3_added": 0, "dropped": 0}),
            "shared_reported": len(lists["shared_candidates"]),
            "project_reported": len(lists["project_candidates"]),
        },
        **lists,
        "extra": reply.get("extra"),
        "l1_retention": None if error else reply.get("l1_retention"),
        "import": _import_facts(attempt, brief),
        "verification": checks + ([{"check": error.code, "result": "failed"}] if error else []),
    }


def _import_facts(attempt: Attempt, brief: Brief) -> dict[str, Any] | None:
    if brief.corpus is None:
        return None
    inventory, claimed = brief.corpus.inventory, (attempt.reply or {}).get("coverage", {})
    return {
        "inventory_sha256": inventory.aggregate_sha256,
        "sidecar_sha256": claimed["sidecar_sha256"] if attempt.dispositions else None,
        "coverage_rows": attempt.coverage_rows,
        "files_expected": inventory.file_count,
        "bytes_expected": inventory.byte_count,
        "items_expected": inventory.item_count,
        **{key: claimed.get(key, 0) for key in ("files_examined", "bytes_examined", "items_examined")},
        "indexed_items": inventory.indexed_item_count,
        "inline_only_items": inventory.inline_only_item_count,
        "unindexed_items": inventory.unindexed_item_count,
    }
