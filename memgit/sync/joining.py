"""From a fork to the commit that joins it, with what there is to say about the merge.

What the store should hold comes from one merge of the two tips, so an edit that was later taken back
disputes nothing. The local commits are then replayed on the remote's to keep their messages, and one
last commit makes up any difference from that merge.

That commit is a `resolve` if it settles conflicts, and else a `sync`. Where the local commits cannot be copied,
it is a merge commit and there is no replay.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from memgit.engine.plan import Step, unique
from memgit.git.objects import write_commit
from memgit.merge.sides import Keep, Three
from memgit.messages import counted, quoted
from memgit.model import Change, Finding
from memgit.remedies import Command, Remedy
from memgit.store.diff import diff_snapshots, entries_in
from memgit.store.layouts import ENTRY_ROLES
from memgit.store.pairs import related_pairs
from memgit.store.rivals import Rivalry
from memgit.store.selection import has_own_id
from memgit.store.snapshot import Snapshot
from memgit.sync.conflict_policy import ConflictPolicy, Settlement
from memgit.sync.fork import Fork, Merged
from memgit.sync.options import SyncOptions
from memgit.sync.replay import Replayed, replay
from memgit.text.relations import Relation


class Signature(NamedTuple):
    """The run, actor and time of the commits to write."""

    run: str
    actor: str | None
    when: datetime


class Joined(NamedTuple):
    """`commit` is None in a dry run. `changes` has the commit that the merge itself needed, if any."""

    commit: str | None
    store: Snapshot
    changes: Sequence[Change] = ()
    notes: Sequence[Finding] = ()


def join(fork: Fork, upstream: str, options: SyncOptions, signature: Signature | None) -> Joined:
    """Merge the tips, or refuse with every open conflict. No ref moves; without a `signature` no commit is made."""
    fork = fork.on_true_base()
    policy = ConflictPolicy(options, fork.examine)
    merged = fork.merge_memory(policy.decide)
    others = fork.merge_others(policy.decide)
    policy.refuse_open(upstream)

    notes = list(merged.notes)
    notes += map(_report_settlement, policy.settled)
    notes += _find_contradictions(fork.stores, merged)
    if signature is None:
        return Joined(None, merged.store, notes=notes)

    tree = fork.write_tree(merged, others)
    if fork.can_rebase:
        replayed = replay(fork, policy.settled, signature.when)
        # In the replay the local side lost no conflict, so the other outcomes are yet to be recorded.
        overruled = [
            settled for settled in policy.settled if settled.keep is not Keep.LOCAL and not settled.is_for_doubt
        ]
        if fork.tree_of(replayed.tip) == tree and not overruled:
            return Joined(replayed.tip, merged.store, notes=notes)
        parents = [replayed.tip]
        step = _closing_step(upstream, replayed, merged, overruled)
    else:
        parents = [str(fork.commits.local), str(fork.commits.remote)]
        step = Step("sync", f"merge {upstream}", {})

    message = step.message(signature.run, signature.actor, merged.store.allowed_secrets())
    commit = write_commit(fork.repo, tree, parents, message, signature.when)
    change = Change(step.op, commit, step.entries, step.sources, step.subject, tuple(step.writes))
    return Joined(commit, merged.store, [change], notes)


def _report_settlement(settlement: Settlement) -> Finding:
    if settlement.is_for_doubt:
        return Finding("kept-both", "note", settlement.conflict.path, None, settlement.conflict.describe_doubt())
    message = f"kept {_describe_kept(settlement)}"
    if settlement.loser:
        message += f" over {quoted(settlement.loser.text)}"
    return Finding("settled", "note", settlement.conflict.path, None, f"{message}: {settlement.reason}")


def _describe_kept(settlement: Settlement) -> str:
    if settlement.keep is Keep.BOTH:
        return "what both sides have"
    if settlement.winner:
        return f"the {settlement.keep} {quoted(settlement.winner.text)}"
    if settlement.loser:
        return f"the {settlement.keep} deletion"
    return f"the {settlement.keep} version"


def _find_contradictions(stores: Three[Snapshot], merged: Merged) -> Iterator[Finding]:
    """Point out two new entries, one from each side, that contradict each other. Both are kept."""
    paths = sorted(path for path in merged.paths if merged.store.role(path) in ENTRY_ROLES)
    remote_ids = {entry.id for entry in entries_in(stores.remote, paths)}
    local_ids = {entry.id for entry in entries_in(stores.local, paths)}
    on_one_side = remote_ids ^ local_ids
    entries = entries_in(merged.store, paths)
    new_entries = [entry for entry in entries if entry.id in on_one_side]
    rivalry = Rivalry(entries)
    for pair in related_pairs(new_entries):
        first, second, assessment = pair
        is_across_sides = (first.id in local_ids) != (second.id in local_ids)
        if is_across_sides and assessment.relation is Relation.CONFLICT and rivalry.are_rivals(pair):
            message = f"{quoted(first.text)} and {quoted(second.text)} came from the two sides, and may contradict"
            names = [side.id if has_own_id(merged.store, side) else side.where for side in (first, second)]
            fix = Remedy("see ", Command("memgit", "resolve", *names))
            yield Finding("contradiction", "warning", second.path, second.line, message, fix)


def _closing_step(upstream: str, replayed: Replayed, merged: Merged, overruled: Sequence[Settlement]) -> Step:
    """Describe the commit that turns the replayed store into the merged one."""
    differing = sorted(path for path in merged.paths if merged.store.read(path) != replayed.store.read(path))
    writes = {path: merged.store.read(path) for path in differing}
    replaced = []
    for key, kept in merged.entries.kept.items():
        if key in replayed.kept and replayed.kept[key].entry.id != kept.entry.id:
            replaced.append(replayed.kept[key].entry.id)
    entries = []
    for delta in diff_snapshots(replayed.store, merged.store, differing):
        entries.append(delta.entry.id)
        if delta.old and delta.old.id not in replaced:
            entries.append(delta.old.id)
    if not overruled:
        subject = f"finish the merge with {upstream}"
        return Step("sync", subject, writes, entries=unique(entries), replaces=unique(replaced))

    sources: list[str] = []
    for settlement in overruled:
        if settlement.winner:
            sources += settlement.winner.sources
        if settlement.winner and settlement.loser:
            replaced.append(settlement.loser.id)
    return Step(
        "resolve",
        f"settle {counted(len(overruled), 'conflict')} with {upstream}",
        writes,
        entries=unique(entries),
        replaces=unique(replaced),
        sources=unique(sources),
        reason="; ".join(unique(settlement.reason for settlement in overruled)),
    )
