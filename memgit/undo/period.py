"""`undo --to`: putting one entry, or one file, back as it was, however many changes have come since."""

from memgit.commands.diff.period import Period
from memgit.commands.naming import Namer, find_past_place, name_at, revision_in_name, select_to_change
from memgit.engine.plan import Plan
from memgit.errors import NotFoundError
from memgit.history.successors import Successor
from memgit.messages import quoted
from memgit.model import Entry
from memgit.remedies import Command, Remedy
from memgit.store.diff import Delta
from memgit.store.identity import is_exact_copy
from memgit.store.layouts import LISTED_ROLES
from memgit.store.selection import Choice, ambiguity_error, find_matches, match_entries, select_place
from memgit.store.snapshot import Snapshot
from memgit.undo.steps import Reversal


def reverse_entry(plan: Plan, period: Period, query: str, path: str | None) -> list[Reversal]:
    """Return nothing if the entry is as it was. Of twins, `path` picks the one in that file."""
    if path is not None:
        _require_file_of_entries(period, path)
    delta = _find_change(period, plan.start, query, path)
    if delta is None:
        return []
    paths = list(dict.fromkeys(entry.path for entry in (delta.old, delta.new) if entry))
    plan.named.update(paths)
    what = quoted(delta.entry.text)
    return [_reversal(period, paths, what, period.doubles_of(delta))]


def reverse_file(period: Period, path: str) -> list[Reversal]:
    """Return nothing if the file is as it was."""
    _require_file_of_entries(period, path)
    is_unchanged = period.before.snapshot.read(path) == period.after.snapshot.read(path)
    return [] if is_unchanged else [_reversal(period, [path], path, None)]


def _require_file_of_entries(period: Period, path: str) -> None:
    before, after = period.before.snapshot, period.after.snapshot
    if after.role(path) not in LISTED_ROLES or (before.read(path) is None and after.read(path) is None):
        hint = Remedy(Command("memgit", "list"), " shows every entry, with its file")
        raise NotFoundError("no-file", f"{path} is no file of entries, now or then; nothing changed", hint)


def _reversal(period: Period, paths: list[str], what: str, deltas: list[Delta] | None) -> Reversal:
    start = period.before.commit
    return Reversal(
        commit=None,
        message="",
        before=period.before.snapshot,
        after=period.after.snapshot,
        paths=paths,
        successor_of=Successor,
        deltas=deltas,
        subject=f"undo changes to {what} since {start[:7] if start else 'the start'}",
    )


def _find_change(period: Period, present: Snapshot, query: str, path: str | None) -> Delta | None:
    """An entry that has been reworded since the command was offered is not found, since more would be undone."""
    workspace = period.workspace
    deltas = [change.delta for change in period.changes]
    past = find_past_place(workspace, present, query)
    is_place = bool(past or select_place(present, query))
    if past and past.commit == period.before.commit:
        matches = [delta for delta in deltas if _is_same(delta.old, past.selection.entry)]
        # Of doubles that fared differently, only one that is gone is named by its old place.
        matches = [delta for delta in matches if delta.new is None] or matches
    elif is_place:
        living = select_to_change(workspace, present, query).entry
        matches = [delta for delta in deltas if _is_same(delta.new, living)]
    else:
        matches = _match_changes(deltas, query, path)

    if len(matches) > 1:
        choices = [_choice(period, delta) for delta in matches]
        raise ambiguity_error(query, choices, Namer(workspace, present).place_of)
    if matches:
        return matches[0]
    if is_place or find_matches(present, query):
        return None
    message = f"no entry matches {quoted(query)}; it may have been undone or reworded already, and nothing changed"
    changes = Command("memgit", "diff", revision_in_name(period.before.commit or "HEAD"))
    raise NotFoundError("no-entry", message, Remedy(changes, " shows what differs now"))


def _match_changes(deltas: list[Delta], query: str, path: str | None) -> list[Delta]:
    """Match an id or a piece of text against each entry as it is now, or as it was if it is gone."""
    by_entry = {delta.entry: delta for delta in deltas if path in (None, delta.entry.path)}
    return [by_entry[entry] for entry in match_entries(list(by_entry), query)] if query else []


def _is_same(side: Entry | None, entry: Entry) -> bool:
    return side is not None and is_exact_copy(side, entry) and side.headings == entry.headings


def _choice(period: Period, delta: Delta) -> Choice:
    start = period.before.commit
    if delta.new is None and start:
        return Choice(delta.entry, "gone", name_at(start, delta.entry))
    return Choice(delta.entry)
