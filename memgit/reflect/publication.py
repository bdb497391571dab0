"""The job that turns a verified attempt into one commit."""

import os
from collections.abc import Iterator
from dataclasses import replace

from memgit.agents.trees import sha256
from memgit.engine.plan import Plan
from memgit.formats import trailers
from memgit.gate.levels import read_levels
from memgit.gate.registry import Stage, apply_rules, rules_at
from memgit.gate.review import Review
from memgit.messages import counted, refuse_errors
from memgit.model import Finding
from memgit.reflect.brief import Brief
from memgit.reflect.replies import Mode
from memgit.reflect.retention import read_lines
from memgit.reflect.roster import CHARTER, REGISTRY, TIERS, Memory
from memgit.reflect.watch import live_changed
from memgit.reflect.worker import Attempt
from memgit.store.diff import diff_snapshots
from memgit.store.snapshot import Snapshot

COMMANDER_TRAILER = "Memory-Commander"
RETENTION_TRAILER = "Memory-Retention"


def plan_publication(plan: Plan, attempt: Attempt, live: Memory, original: Memory, brief: Brief) -> None:
    """Write the attempt's files, provided that the store still holds `live`.

    Loss is measured from `original`, the memory before the first attempt. A correction may thus take
    back all that was wrongly added, and several rounds cannot add up to a loss that one may not make.
    """
    commander, start = attempt.commander, plan.snapshot
    expected = {commander.path_of(tier): live[tier] for tier in TIERS}
    expected[f"{REGISTRY}/{commander.id}/{CHARTER}"] = commander.charter
    if changed := [path for path, data in expected.items() if (start.read(path) or b"") != data]:
        raise live_changed(changed)
    writes = {commander.path_of(tier): attempt.after[tier] for tier in TIERS if attempt.after[tier] != live[tier]}
    end = start.with_files(writes)
    if brief.mode is Mode.REFLECTOR:
        _report_odd_lines(plan, attempt)

    refuse_errors(_judge_prose(start, end, attempt, original, brief))

    deltas = diff_snapshots(start, end, writes)
    old_tags = {source for delta in deltas if delta.old for source in delta.old.sources}
    tags = [source for delta in deltas if delta.new for source in delta.new.sources if source not in old_tags]
    evidence = brief.corpus.inventory.aggregate_sha256 if brief.corpus else sha256(attempt.before["l1"])
    verb = "correct" if attempt.round else "import into" if brief.mode is Mode.IMPORT else "reflect on"
    tiers = ", ".join(tier.upper() for tier in TIERS if commander.path_of(tier) in writes)
    plan.add(
        "reflect",
        f"{verb} {tiers} of {commander.id}",
        writes,
        entries=[delta.entry.id for delta in deltas],
        replaces=[delta.old.id for delta in deltas if delta.old and delta.new],
        sources=[*tags, f"sha256:{evidence}"],
        trailers=[
            (COMMANDER_TRAILER, commander.id),
            *((RETENTION_TRAILER, action) for action in _retention(attempt)),
            (trailers.JUDGE, brief.agent.label),
        ],
        waives=["mass-loss"],
    )


def _judge_prose(start: Snapshot, end: Snapshot, attempt: Attempt, original: Memory, brief: Brief) -> Iterator[Finding]:
    """Hold L2 and L3 to what `check` asks of any outside edit. L1 has been held to its declared retention."""
    originals = {}
    for tier in ("l2", "l3"):
        if original[tier] != attempt.after[tier]:
            originals[attempt.commander.path_of(tier)] = original[tier]
    review = Review(start.with_files(originals), end, list(originals))
    if not brief.loss_limit:
        review.waivers.allow_files(["mass-loss"], originals)
    levels = read_levels(start.settings)
    for finding in apply_rules(rules_at(Stage.AGENT), review):
        if finding.code == "mass-loss":
            # Only the run's own option allows this, whatever the settings say.
            yield _without_quotes(finding)
        else:
            yield from levels.apply([finding])


def _report_odd_lines(plan: Plan, attempt: Attempt) -> None:
    """HappyHerd's own cleanup refuses these. Here they stay, so that one bad line does not block every cleanup."""
    path, lines = attempt.commander.path_of("l1"), [line for line in read_lines(attempt.after["l1"]) if line.id]
    if odd := [line.number for line in lines if not line.tier]:
        message = f"no record with a tier is on {counted(len(odd), 'line')}, which cannot be merged or expire"
        fix = "L1 has one JSON object on each line, in UTF-8, with a tier of high, medium or low"
        plan.report("untiered", message, path=path, line=odd[0], fix=fix)
    first = {line.id: line.number for line in reversed(lines)}
    if repeats := [line.number for line in lines if first[line.id] != line.number]:
        message = f"an earlier record is repeated on {counted(len(repeats), 'line')}"
        plan.report("repeated-record", message, path=path, line=repeats[0], fix="delete the later copies")
    if returns := [n for n, text in enumerate(attempt.after["l1"].split(b"\n"), 1) if b"\r" in text[:-1]]:
        message = f"a CR without an LF is on {counted(len(returns), 'line')}, and does not end a record"
        plan.report("bare-cr", message, path=path, line=returns[0], fix="end each record with LF or CRLF")


def _without_quotes(loss: Finding) -> Finding:
    fix = "if that is what you want, run again with --allow-mass-loss"
    return replace(loss, message=loss.message.partition(":")[0], fix=fix)


def _retention(attempt: Attempt) -> Iterator[str]:
    """Say of each record that left L1 why it did."""
    actions = (attempt.reply or {}).get("l1_retention", {})
    for merge in actions.get("merged_medium", ()):
        yield from (f"merged:{record}:{merge['result_sha256']}" for record in merge["source_sha256"])
    for action in actions.get("removed_rule_promoted", ()):
        yield f"rule:{action['source_sha256']}:{os.path.relpath(action['rule_path'], attempt.commander.home)}"
    for action in actions.get("removed_expired_low", ()):
        yield f"expired:{action['source_sha256']}"
