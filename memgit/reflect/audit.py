"""The separate agent that reviews a whole fleet's work, and the rules that its verdict must keep."""

from collections.abc import Mapping, Sequence
from typing import Any

from memgit.agents.trees import sha256
from memgit.errors import RefusedError
from memgit.reflect.agents import out_of_time
from memgit.reflect.brief import Brief
from memgit.reflect.coverage import SIDECAR, audit_sidecar
from memgit.reflect.replies import audit_schema, read_reply
from memgit.reflect.reports import build_report, status_of
from memgit.reflect.roster import CHARTER, TIERS
from memgit.reflect.staging import StagingFolder, as_json, new_nonce, open_staging_folder
from memgit.reflect.supervisor import Supervisor
from memgit.reflect.worker import Attempt, require_examined, staging_failed


def run_audit(
    attempts: Mapping[str, Sequence[Attempt]], round_: int, brief: Brief, supervisor: Supervisor
) -> dict[str, Any]:
    """Return the auditor's verified reply, pass or fail. `attempts` holds each commander's, oldest first."""
    if supervisor.seconds_left == 0:
        raise out_of_time("the deadline passed before the audit")
    nonce = new_nonce()
    inventory_items = brief.corpus.inventory.items if brief.corpus else ()
    items = [{"item_id": item.item_id, "sha256": item.sha256} for item in inventory_items]
    snapshots = [
        {"commander_id": id_, "tier": tier, "when": when, "sha256": sha256(memory[tier])}
        for id_, own in attempts.items()
        for tier in TIERS
        for when, memory in (("before", own[0].before), ("after", own[-1].after))
    ]
    sidecar = audit_sidecar(nonce, items, snapshots)
    schema = audit_schema(list(attempts), nonce, len(items), len(snapshots))
    try:
        with open_staging_folder() as staging:
            coverage = staging.add_output(SIDECAR, as_json(sidecar.blank))
            request = {
                **brief.request("auditor", ["auditor"], nonce, staging),
                "round": round_,
                "commanders": [_stage_commander(own, brief, staging) for own in attempts.values()],
                "coverage": coverage,
                "reply_schema": schema,
            }
            reply = read_reply(brief.agent.ask(request, staging, supervisor), schema, brief.allowed_secrets)
            staging.check()
            sidecar.check(staging.read_output(SIDECAR), reply["coverage"]["sidecar_sha256"])
    except OSError as error:
        raise staging_failed(error) from error
    require_examined(reply["coverage"], {"items": len(items), "snapshots": len(snapshots)})
    _check_verdict(reply)
    return reply


def _stage_commander(attempts: Sequence[Attempt], brief: Brief, staging: StagingFolder) -> dict[str, Any]:
    commander = attempts[0].commander
    folder = f"commanders/{commander.id}"
    reports = [{**build_report(attempt, brief), "dispositions": attempt.dispositions} for attempt in attempts]
    return {
        "id": commander.id,
        "name": commander.name,
        "status": status_of(attempts[-1]),
        "charter": staging.add_evidence(f"{folder}/{CHARTER}", commander.charter),
        "before": staging.add_memory(f"{folder}/before", attempts[0].before),
        "after": staging.add_memory(f"{folder}/after", attempts[-1].after),
        "reports": staging.add_evidence(f"{folder}/reports.json", as_json(reports)),
        "rule_roots": [str(root) for root in commander.rule_roots],
    }


def _check_verdict(reply: Mapping[str, Any]) -> None:
    failed = {check for check, holds in reply["checks"].items() if not holds}
    blocking = [finding for finding in reply["findings"] if finding["blocking"]]
    named = {id_ for finding in blocking for id_ in finding["commander_ids"]}
    if (reply["status"] == "pass") != (not failed and not blocking):
        problem = "it is a pass if, and only if, every check is true and no finding blocks"
    elif failed != {finding["check"] for finding in blocking}:
        problem = "the false checks must be exactly those of the blocking findings"
    elif not all(finding["commander_ids"] for finding in blocking):
        problem = "each blocking finding must name a commander"
    elif named != set(reply["correction_commander_ids"]):
        problem = "correction_commander_ids must be exactly the commanders of the blocking findings"
    else:
        return
    raise RefusedError("bad-audit", f"the audit contradicts itself: {problem}")
