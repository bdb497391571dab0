"""Printing what waits for review."""

from dataclasses import replace

from memgit.cli.corrections import show_conflict, show_ways_out
from memgit.cli.diff import show_change, shown_place
from memgit.cli.fields import show_field_change
from memgit.cli.history import show_origin
from memgit.cli.options import Session
from memgit.cli.verify import show_next_steps, show_verdict, title_of
from memgit.commands.verify.command import VerifiedEntry
from memgit.history.provenance import misses_change
from memgit.messages import counted
from memgit.review.changes import ReviewedChange, ReviewedEntry
from memgit.review.command import Item, Review, items_of
from memgit.review.counting import Unreviewed

_MAX_LOSSES_SHOWN = 8
_MAX_EVIDENCE_LINES = 2


def show_review(session: Session, review: Review) -> None:
    items = items_of(review)
    for item in items:
        show_item(session, item, review)
        _show_commands(session, item)
        session.say()
    if review.accepted and items:
        session.say(f"marked as seen: {_count(review)}")
    else:
        session.say(headline(review))
    if review.captured and review.captured.commit:
        session.remark(f"the agent's edits were committed first, as {review.captured.commit[:7]}")
    show_remarks(session, review)
    if items and review.since and not review.accepted:
        session.remark("`memgit review --accept` marks all of this as seen", "hint")


def headline(review: Review) -> str:
    since = f" since {review.since}" if review.since else ""
    return f"to review{since}: {_count(review)}"


def show_remarks(session: Session, review: Review) -> None:
    session.findings(review.findings)
    if review.seen:
        verb = "stands" if review.seen == 1 else "stand"
        session.remark(f"{counted(review.seen, 'finding')} that you have seen before still {verb}")
        session.remark("`memgit verify` and `memgit resolve --dry-run` list all that do", "hint")


def show_item(session: Session, item: Item, review: Review) -> None:
    if isinstance(item, ReviewedChange):
        _show_reviewed_change(session, item, review)
    elif isinstance(item, VerifiedEntry):
        show_verdict(session, item)
    else:
        show_conflict(session, item)


def _count(review: Review) -> Unreviewed:
    return Unreviewed(len(review.changes), len(review.entries) + len(review.conflicts))


def _show_reviewed_change(session: Session, change: ReviewedChange, review: Review) -> None:
    session.say(_describe_commit(change), lead=_title(change), colour="yellow", fit=True)
    for field in change.front_matter:
        show_field_change(session, field, fit=False)
    doubts = {entry.where: entry for entry in review.entries}
    # Whatever the agent will read is shown. Only what is gone may be counted instead.
    lost = [entry for entry in change.entries if entry.new is None]
    for entry in [*(entry for entry in change.entries if entry.new), *lost[:_MAX_LOSSES_SHOWN]]:
        show_change(session, entry)
        if entry.new and entry.action not in ("moved", "retagged"):
            _show_evidence(session, entry, change.reason)
        if entry.new and (doubt := doubts.get(entry.new.where)):
            session.say(doubt.reason, lead=f"    {title_of(doubt)}: ", colour="red", fit=True)
    if len(lost) > _MAX_LOSSES_SHOWN:
        session.say(f"  and {len(lost) - _MAX_LOSSES_SHOWN:,} more removed")
    if lost:
        _show_grounds(session, change)


def _title(change: ReviewedChange) -> str:
    if change.whole_file or not change.entries:
        return " ".join(change.path.splitlines())
    (entry,) = change.entries
    placed = entry.new or entry.old
    assert placed
    return shown_place(placed)


def _describe_commit(change: ReviewedChange) -> str:
    if change.commit:
        return f" ({change.date}, {change.commit[:7]})"
    return "" if change.committed else " (not committed yet)"


def _show_evidence(session: Session, entry: ReviewedEntry, reason: str | None) -> None:
    best = entry.origins[0] if entry.origins else None
    if best and entry.old and entry.new and misses_change(best, entry.old.text, entry.new.text):
        best = None
    if best:
        show_origin(session, replace(best, lines=best.lines[:_MAX_EVIDENCE_LINES]), "    from ")
    elif reason:
        session.say(reason, lead="    its commit says: ", fit=True)
    else:
        session.say("no evidence was found", lead="    ")


def _show_grounds(session: Session, change: ReviewedChange) -> None:
    """What is gone has no evidence of its own, so show what its commit says."""
    if change.subject:
        session.say(change.reason or change.subject.removeprefix("memory: "), lead="    its commit says: ", fit=True)
    if change.sources:
        session.say(", ".join(change.sources), lead="    and cites: ", fit=True)


def _show_commands(session: Session, item: Item) -> None:
    if isinstance(item, VerifiedEntry):
        show_next_steps(session, item, str(session.project) if session.project else None)
    elif not isinstance(item, ReviewedChange):
        # Nothing is settled here, whatever a plain `resolve` would do.
        show_ways_out(session, replace(item, settled=False))
    elif item.undo:
        lead = "  to remove it: " if item.undo.removes and not item.whole_file else "  to undo: "
        session.say(item.undo.as_value.render(session.folder_for_commands()), lead=lead)
        if item.undo.reaches_further:
            session.say(item.undo.effect, lead="    ")
    else:
        session.say(f"no command undoes it: {item.no_undo}", lead="  ")
