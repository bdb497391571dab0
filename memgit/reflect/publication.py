"""The job that turns a verified attempt into one commit.

Besides the usual trailers, the commit has:

    Memory-Commander   the commander's id
    Memory-Judge       the agent, such as `codex:MODEL`
    Memory-Source      the tags of new entries, and last the digest of the L1 or the inventory that the agent read,
                       by which an entry that cites nothing is traced
    Memory-Retention   for each record that left L1, `expired:ID`, `merged:ID:NEW_ID` or `rule:ID:PATH`
    Memory-Imported    `ID:FIRST-LAST:DIGEST:PATH` for the lines of each item that was cited, or labelled L2 or L3
    Memory-Fleet       with `--all`, the run of the whole fleet, which `undo` takes too
"""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from memgit.agents.trees import sha256
from memgit.engine.plan import Plan
from memgit.formats import trailers
from memgit.gate.changeset import Changeset
from memgit.gate.levels import read_levels
from memgit.gate.registry import Stage, apply_rules, rules_at
from memgit.history.sources import Sources
from memgit.messages import counted, refuse_errors
from memgit.model import Finding
from memgit.reflect.attempts import Attempt
from memgit.reflect.brief import Brief
from memgit.reflect.citations import cited_digests, list_imported, refuse_invented
from memgit.reflect.options import Mode
from memgit.reflect.retention import L1Line, read_records
from memgit.reflect.roster import CHARTER, REGISTRY, TIERS, Commander, Memory
from memgit.reflect.watch import live_changed
from memgit.store.diff import Delta, diff_snapshots
from memgit.store.snapshot import Snapshot

COMMANDER_TRAILER = "Memory-Commander"
RETENTION_TRAILER = "Memory-Retention"


def plan_publication(
    plan: Plan, sources: Sources, attempt: Attempt, live: Memory, original: Memory, brief: Brief
) -> None:
    """Write the attempt's files, provided that the store still holds `live`.

    Loss is measured from `original`, the memory before the first attempt. A correction may thus take
    back all that was wrongly added, and several rounds cannot add up to a loss that one may not make.
    """
    commander = attempt.commander
    start = plan.snapshot
    _require_unchanged(start, commander, live)
    changed_tiers = [tier for tier in TIERS if attempt.after[tier] != live[tier]]
    writes = {commander.path_of(tier): attempt.after[tier] for tier in changed_tiers}
    end = start.with_files(writes)
    if brief.mode is Mode.REFLECTOR:
        _report_odd_lines(plan, commander.path_of("l1"), attempt.after["l1"])
    refuse_errors(_check_prose(start, end, attempt, original, brief))

    deltas = diff_snapshots(start, end, writes)
    evidence = _name_evidence(attempt, brief)
    cited = [source for source in _list_new_sources(deltas) if source != evidence]
    digests = cited_digests(cited)
    given = [commander.charter, *original.values(), *attempt.before.values()]
    refuse_invented(digests, given, brief.corpus, sources, [end, start])
    plan.add(
        "reflect",
        _describe_change(attempt, brief.mode, changed_tiers),
        writes,
        entries=[delta.entry.id for delta in deltas],
        replaces=[delta.old.id for delta in deltas if delta.old and delta.new],
        # A reader tells an import's inventory by its coming last.
        sources=[*cited, evidence],
        trailers=_list_trailers(attempt, brief, digests),
        # Loss has been checked above, from the original.
        waives=["mass-loss"],
    )


def _require_unchanged(snapshot: Snapshot, commander: Commander, live: Memory) -> None:
    """The fleet has looked already, but that was before the lock was taken."""
    expected = {commander.path_of(tier): live[tier] for tier in TIERS}
    expected[f"{REGISTRY}/{commander.id}/{CHARTER}"] = commander.charter
    changed = [path for path, data in expected.items() if (snapshot.read(path) or b"") != data]
    if changed:
        raise live_changed(changed)


def _check_prose(start: Snapshot, end: Snapshot, attempt: Attempt, original: Memory, brief: Brief) -> Iterator[Finding]:
    """Hold L2 and L3 to what `check` asks of any outside edit. L1 has been held to its declared retention."""
    originals = {}
    for tier in ("l2", "l3"):
        if original[tier] != attempt.after[tier]:
            originals[attempt.commander.path_of(tier)] = original[tier]
    changeset = Changeset(start.with_files(originals), end, list(originals))
    if not brief.loss_limit:
        changeset.waivers.allow_files(["mass-loss"], originals)
    levels = read_levels(start.settings)
    for finding in apply_rules(rules_at(Stage.AGENT), changeset):
        if finding.code == "mass-loss":
            # Only the run's own option allows this, whatever the settings say.
            yield _reword_mass_loss(finding)
        else:
            yield from levels.apply([finding])


def _reword_mass_loss(loss: Finding) -> Finding:
    """Drop the entries that the message quotes after its colon, and offer the run's own option."""
    headline, _, _ = loss.message.partition(":")
    return replace(loss, message=headline, fix="if that is what you want, run again with --allow-mass-loss")


def _report_odd_lines(plan: Plan, path: str, l1: bytes) -> None:
    """Warn of lines that HappyHerd's own cleanup refuses. Here they stay, so that one cannot block every cleanup."""
    records = read_records(l1)
    if untiered := [record.number for record in records if not record.tier]:
        message = (
            f"there is no record with a tier on {counted(len(untiered), 'line')}; such lines never merge or expire"
        )
        fix = "L1 has one JSON object on each line, in UTF-8, with a tier of high, medium or low"
        plan.report("untiered", message, path=path, line=untiered[0], fix=fix)
    if repeats := _find_repeats(records):
        message = f"an earlier record is repeated on {counted(len(repeats), 'line')}"
        plan.report("repeated-record", message, path=path, line=repeats[0], fix="delete the later copies")
    if bare_crs := _find_bare_crs(l1):
        message = f"a CR without an LF is on {counted(len(bare_crs), 'line')}, and does not end a record"
        plan.report("bare-cr", message, path=path, line=bare_crs[0], fix="end each record with LF or CRLF")


def _find_repeats(records: Sequence[L1Line]) -> list[int]:
    """Return the numbers of the lines that repeat an earlier record."""
    seen_ids = set()
    numbers = []
    for record in records:
        if record.id in seen_ids:
            numbers.append(record.number)
        seen_ids.add(record.id)
    return numbers


def _find_bare_crs(data: bytes) -> list[int]:
    """Return the numbers of the lines that have a CR anywhere but at their end."""
    lines = data.split(b"\n")
    return [number for number, line in enumerate(lines, 1) if b"\r" in line.removesuffix(b"\r")]


def _describe_change(attempt: Attempt, mode: Mode, changed_tiers: Collection[str]) -> str:
    if attempt.round > 0:
        verb = "correct"
    elif mode is Mode.IMPORT:
        verb = "import into"
    else:
        verb = "reflect on"
    return f"{verb} {', '.join(changed_tiers).upper()} of {attempt.commander.id}"


def _list_new_sources(deltas: Sequence[Delta]) -> list[str]:
    """Return the source tags of the new entries, but for those that an entry which went had already."""
    old_sources: set[str] = set()
    sources: list[str] = []
    for delta in deltas:
        if delta.old:
            old_sources.update(delta.old.sources)
        if delta.new:
            sources += delta.new.sources
    return [source for source in sources if source not in old_sources]


def _name_evidence(attempt: Attempt, brief: Brief) -> str:
    """Return the ref of what the agent read: an import's inventory, or else L1."""
    digest = brief.corpus.inventory.aggregate_sha256 if brief.corpus else sha256(attempt.before["l1"])
    return f"sha256:{digest}"


def _list_trailers(attempt: Attempt, brief: Brief, cited: Collection[str]) -> list[tuple[str, str]]:
    pairs = [(COMMANDER_TRAILER, attempt.commander.id)]
    pairs += [(RETENTION_TRAILER, action) for action in _describe_retention(attempt)]
    if brief.corpus:
        imported = list_imported(brief.corpus, attempt.dispositions, set(cited))
        pairs += [(trailers.IMPORTED, str(lines)) for lines in imported]
    pairs.append((trailers.JUDGE, brief.agent.label))
    if brief.fleet_run:
        pairs.append((trailers.FLEET, brief.fleet_run))
    return pairs


def _describe_retention(attempt: Attempt) -> Iterator[str]:
    """Say of each record that left L1 why it did."""
    if attempt.reply is None or "l1_retention" not in attempt.reply:
        return
    actions = attempt.reply["l1_retention"]
    for merge in actions["merged_medium"]:
        for record_id in merge["source_sha256"]:
            yield f"merged:{record_id}:{merge['result_sha256']}"
    for action in actions["removed_rule_promoted"]:
        rule = os.path.relpath(action["rule_path"], attempt.commander.home)
        yield f"rule:{action['source_sha256']}:{rule}"
    for action in actions["removed_expired_low"]:
        yield f"expired:{action['source_sha256']}"
