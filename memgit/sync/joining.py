"""From a fork to the commit that joins it, with what there is to say about the merge."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from memgit.engine.plan import Step
from memgit.git.objects import write_commit
from memgit.merge.sides import Keep, Three
from memgit.messages import counted, quoted
from memgit.model import Change, Finding
from memgit.remedies import Command, Remedy
from memgit.store.diff import diff_snapshots
from memgit.store.layouts import ENTRY_ROLES
from memgit.store.pairs import related_pairs
from memgit.store.snapshot import Snapshot
from memgit.sync.branches import Fork, Merged
from memgit.sync.conflict_policy import Referee, Settlement, Wish
from memgit.text.relations import Relation


class Signature(NamedTuple):
    """The run, actor and time of the commits to write."""

    run: str
    actor: str | None
    when: datetime


class Joined(NamedTuple):
    """`changes` has the commit that the merge itself needed, if any."""

    commit: str | None
    store: Snapshot
    changes: Sequence[Change] = ()
    notes: Sequence[Finding] = ()


def join(fork: Fork, upstream: str, wishes: Sequence[Wish], signature: Signature | None) -> Joined:
    """Merge the tips, or refuse with every open conflict. No ref moves; without a `signature` no commit is made."""
    fork = fork.on_true_base()
    referee = Referee(wishes, fork.examine)
    merged, others = fork.merge_memory(referee.decide), fork.merge_others(referee.decide)
    referee.refuse_open(upstream)
    notes = [*merged.notes, *map(_report_settlement, referee.settled), *_find_clashes(fork.stores, merged)]
    if signature is None:
        return Joined(None, merged.store, (), notes)
    tree = fork.write_tree(merged, others)
    if fork.can_rebase:
        tip, replayed = fork.replay(signature.when)
        if fork.repo.text("rev-parse", f"{tip}^{{tree}}") == tree:
            return Joined(tip, merged.store, (), notes)
        parents, step = [tip], _closing_step(upstream, replayed, merged, referee.settled)
    else:
        parents, step = [str(fork.commits.local), str(fork.commits.remote)], Step("sync", f"merge {upstream}", {})
    message = step.message(signature.run, signature.actor, merged.store.allowed_secrets())
    commit = write_commit(fork.repo, tree, parents, message, signature.when)
    change = Change(step.op, commit, step.entries, step.sources, step.subject, tuple(step.writes))
    return Joined(commit, merged.store, [change], notes)


def _report_settlement(settlement: Settlement) -> Finding:
    winner, loser = settlement.outcome
    if settlement.keep is Keep.BOTH:
        kept = "what both sides have"
    else:
        kept = f"the {settlement.keep} {quoted(winner.text) if winner else 'deletion' if loser else 'version'}"
    message = f"kept {kept}{f' over {quoted(loser.text)}' if loser else ''}: {settlement.reason}"
    return Finding("settled", "note", settlement.conflict.path, None, message)


def _find_clashes(stores: Three[Snapshot], merged: Merged) -> Iterator[Finding]:
    """Point out two new entries, one from each side, that contradict each other. Both are kept."""
    paths = sorted(path for path in merged.paths if merged.store.role(path) in ENTRY_ROLES)
    theirs, ours = ({e.id for path in paths for e in store.document(path).entries} for store in stores[1:])
    new = [e for path in paths for e in merged.store.document(path).entries if (e.id in theirs) != (e.id in ours)]
    for first, second, assessment in related_pairs(new):
        if assessment.relation is Relation.CONFLICT and (first.id in ours) != (second.id in ours):
            message = f"{quoted(first.text)} and {quoted(second.text)} came from the two sides, and may contradict"
            fix = Remedy("see ", Command("memgit", "resolve", first.id, second.id))
            yield Finding("contradiction", "warning", second.path, second.line, message, fix)


def _closing_step(upstream: str, replayed: Snapshot, merged: Merged, settled: Sequence[Settlement]) -> Step:
    """Describe the commit that turns the replayed store into the merged one."""
    writes = {p: merged.store.read(p) for p in sorted(merged.paths) if merged.store.read(p) != replayed.read(p)}
    deltas = diff_snapshots(replayed, merged.store, writes)
    overruled = [settlement for settlement in settled if settlement.keep is not Keep.LOCAL]
    if not overruled:
        entries = tuple(delta.entry.id for delta in deltas)
        return Step("sync", f"finish the merge with {upstream}", writes, entries=entries)
    outcomes = [settlement.outcome for settlement in overruled]
    replaced = [delta.old.id for delta in deltas if delta.old and delta.new]
    return Step(
        "resolve",
        f"settle {counted(len(overruled), 'conflict')} with {upstream}",
        writes,
        entries=tuple(dict.fromkeys(delta.entry.id for delta in deltas)),
        replaces=tuple(dict.fromkeys([*replaced, *(loser.id for winner, loser in outcomes if winner and loser)])),
        sources=tuple(dict.fromkeys(source for winner, _ in outcomes if winner for source in winner.sources)),
        reason="; ".join(dict.fromkeys(settlement.reason for settlement in overruled)),
    )
