"""How much a review would show, without the work of finding its evidence."""

from collections.abc import Iterable
from dataclasses import dataclass

from memgit.commands.resolve.listing import open_pairs
from memgit.commands.verify.examining import Examination
from memgit.engine.workspace import Workspace
from memgit.messages import counted
from memgit.review.findings import key_of_conflict, key_of_verdict
from memgit.review.grouping import group_changes
from memgit.review.unseen import Backlog
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class Unreviewed:
    """`findings` counts those of `verify` and of `resolve`."""

    changes: int
    findings: int

    def __str__(self) -> str:
        parts = [counted(self.changes, "change")] if self.changes else []
        parts += [counted(self.findings, "finding")] if self.findings else []
        return " and ".join(parts) or "nothing"


def count_unreviewed(workspace: Workspace, snapshot: Snapshot, examinations: Iterable[Examination]) -> Unreviewed:
    keys = [key_of_conflict((pair.first, pair.second)) for pair in open_pairs(workspace, snapshot)]
    for examination in examinations:
        verdict, _, evidence, *_ = examination.conclusion
        if verdict.needs_attention:
            keys.append(key_of_verdict(examination.entry, verdict, evidence))
    if workspace.repo is None:
        return Unreviewed(0, len(keys))
    backlog = Backlog(workspace, snapshot)
    unseen_keys = [key for key in keys if key not in backlog.marks.findings]
    return Unreviewed(len(group_changes(backlog.changes)), len(unseen_keys))
