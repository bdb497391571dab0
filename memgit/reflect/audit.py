"""The separate agent that reviews a whole fleet's work, and the rules that its verdict must keep.

A verdict that breaks one ends the run, and nobody is corrected. What was published stays until it is undone.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from memgit.agents.trees import sha256
from memgit.errors import RefusedError
from memgit.reflect.agents import out_of_time
from memgit.reflect.attempts import Attempt
from memgit.reflect.brief import Brief
from memgit.reflect.coverage import SIDECAR, audit_sidecar, require_examined
from memgit.reflect.replies import read_reply
from memgit.reflect.reports import build_report
from memgit.reflect.roster import CHARTER, TIERS
from memgit.reflect.schemas import audit_schema
from memgit.reflect.staging import StagingFolder, as_json, new_nonce, open_staging_folder, staging_failed
from memgit.reflect.supervisor import Supervisor


def run_audit(
    attempts: Mapping[str, Sequence[Attempt]], round_number: int, brief: Brief, supervisor: Supervisor
) -> dict[str, Any]:
    """Return the auditor's verified reply, pass or fail. `attempts` holds each commander's, oldest first."""
    if supervisor.seconds_left == 0:
        raise out_of_time("the deadline passed before the audit")
    nonce = new_nonce()
    items = _list_item_rows(brief)
    snapshots = _list_snapshot_rows(attempts)
    sidecar = audit_sidecar(nonce, items, snapshots)
    schema = audit_schema(list(attempts), nonce, len(items), len(snapshots))
    try:
        with open_staging_folder() as staging:
            coverage = staging.add_output(SIDECAR, as_json(sidecar.blank))
            request = {
                **brief.start_request("auditor", ["auditor"], nonce, staging),
                "round": round_number,
                "commanders": [_stage_commander(history, brief, staging) for history in attempts.values()],
                "coverage": coverage,
                "reply_schema": schema,
            }
            output = brief.agent.ask(request, staging, supervisor)
            reply = read_reply(output, schema, brief.allowed_secrets)
            staging.check()
            sidecar.check(staging.read_output(SIDECAR), reply["coverage"]["sidecar_sha256"])
    except OSError as error:
        raise staging_failed(error) from error

    require_examined(reply["coverage"], {"items": len(items), "snapshots": len(snapshots)})
    if contradiction := _find_contradiction(reply):
        raise RefusedError("bad-audit", f"the audit contradicts itself: {contradiction}")
    return reply


def failed_checks(verdict: Mapping[str, Any]) -> set[str]:
    return {check for check, holds in verdict["checks"].items() if not holds}


def blocking_findings(verdict: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [finding for finding in verdict["findings"] if finding["blocking"]]


def _list_item_rows(brief: Brief) -> list[dict[str, str]]:
    if brief.corpus is None:
        return []
    return [{"item_id": item.item_id, "sha256": item.sha256} for item in brief.corpus.inventory.items]


def _list_snapshot_rows(attempts: Mapping[str, Sequence[Attempt]]) -> list[dict[str, str]]:
    """Return two rows for each memory file: as it was before the first attempt, and after the last."""
    rows = []
    for commander_id, history in attempts.items():
        versions = {"before": history[0].before, "after": history[-1].after}
        for tier in TIERS:
            for when, memory in versions.items():
                rows.append({"commander_id": commander_id, "tier": tier, "when": when, "sha256": sha256(memory[tier])})
    return rows


def _stage_commander(history: Sequence[Attempt], brief: Brief, staging: StagingFolder) -> dict[str, Any]:
    commander = history[0].commander
    folder = f"commanders/{commander.id}"
    reports = [{**build_report(attempt, brief), "dispositions": attempt.dispositions} for attempt in history]
    return {
        "id": commander.id,
        "name": commander.name,
        "status": history[-1].status,
        "charter": staging.add_evidence(f"{folder}/{CHARTER}", commander.charter),
        "before": staging.add_memory(f"{folder}/before", history[0].before),
        "after": staging.add_memory(f"{folder}/after", history[-1].after),
        "reports": staging.add_evidence(f"{folder}/reports.json", as_json(reports)),
        "rule_roots": [str(root) for root in commander.rule_roots],
    }


def _find_contradiction(verdict: Mapping[str, Any]) -> str | None:
    """Return the first rule that the verdict's status, checks, findings and corrections break together."""
    failed = failed_checks(verdict)
    blocking = blocking_findings(verdict)
    is_pass = verdict["status"] == "pass"
    is_clean = not failed and not blocking
    if is_pass != is_clean:
        return "it is a pass if, and only if, every check is true and no finding blocks"
    if failed != {finding["check"] for finding in blocking}:
        return "the false checks must be exactly those of the blocking findings"

    blamed = set()
    for finding in blocking:
        if not finding["commander_ids"]:
            return "each blocking finding must name a commander"
        blamed.update(finding["commander_ids"])
    if blamed != set(verdict["correction_commander_ids"]):
        return "correction_commander_ids must be exactly the commanders of the blocking findings"
    return None
