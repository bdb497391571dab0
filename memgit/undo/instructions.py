"""Keeping an undo out of the instruction files that its target does not name."""

from collections.abc import Sequence
from dataclasses import replace

from memgit.commands.sourced import NamedSource, Share
from memgit.engine.plan import Plan
from memgit.history.sources import RECORDED
from memgit.remedies import Command, Remedy
from memgit.undo.steps import Reversal


def without_unnamed(plan: Plan, reversals: Sequence[Reversal], arguments: Sequence[object]) -> list[Reversal]:
    """Leave those files out of `reversals`, and say how `memgit undo ARGUMENTS` reaches each."""
    kept = []
    for reversal in reversals:
        left = [path for path in reversal.paths if _is_unnamed(plan, path)]
        for path in left:
            _report_unnamed(plan, path, arguments)
        paths = [path for path in reversal.paths if path not in left]
        if paths or not left:
            kept.append(replace(reversal, paths=paths))
    return kept


def without_unnamed_shares(plan: Plan, source: NamedSource, shares: Sequence[Share]) -> list[Share]:
    """Do the same for single entries."""
    left = [share for share in shares if _is_unnamed(plan, share.entry.path)]
    inferred = {share.entry.path for share in left if share.basis != RECORDED}
    for path in dict.fromkeys(share.entry.path for share in left):
        _report_unnamed(plan, path, ["--source", source, *(["--inferred"] if path in inferred else [])])
    return [share for share in shares if share not in left]


def _is_unnamed(plan: Plan, path: str) -> bool:
    return plan.snapshot.is_instructions(path) and path not in plan.named


def _report_unnamed(plan: Plan, path: str, arguments: Sequence[object]) -> None:
    fix = Remedy(Command("memgit", "undo", *map(str, arguments), "--file", path), " takes that back too")
    plan.report("not-named", "an instruction file changes only when it is named", path=path, fix=fix)
