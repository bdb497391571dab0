"""`edit`: rewording an entry, or the part of one, that a person named."""

from collections.abc import Sequence

from memgit.commands.add import EntryResult, read_text_and_sources, require_writable
from memgit.commands.memories.carrying import carry_rewording, with_part_reworded
from memgit.commands.memories.parts import select_part, with_new_hook
from memgit.commands.pieces import report_dropped_text, with_piece_replaced
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.formats.descriptions import is_description
from memgit.formats.entries import MARKER, child_spans, format_entry, is_protected, marker_of, read_stamp, with_raw
from memgit.formats.refs import split_tags
from memgit.messages import quoted
from memgit.model import Entry, Kind
from memgit.remedies import Command, Remedy
from memgit.store.layouts import Role
from memgit.store.selection import Selection
from memgit.store.snapshot import Snapshot, saved
from memgit.text.cleaning import without_marker


def edit(
    workspace: Workspace,
    entry: str,
    text: str,
    sources: Sequence[str],
    reason: str | None,
    piece: bool,
    protected: bool,
    dry_run: bool,
) -> EntryResult:
    def job(plan: Plan) -> Entry:
        bare, refs = read_text_and_sources(workspace, plan.snapshot, text, sources)
        selection = select_part(workspace, plan.snapshot, entry)
        require_editable(plan.snapshot, selection.entry, protected=protected)
        plan.named.add(selection.entry.path)
        if piece:
            raw = with_piece_replaced(selection.entry, entry, bare, refs)
            # The piece alone would not tell, in the log, which entry this was.
            bare = with_raw(selection.entry, raw).text
        else:
            raw = with_new_hook(plan.snapshot, selection, entry, bare, refs) or reworded_raw(selection, bare, refs)
            report_dropped_text(plan, selection, entry, raw)
        return _plan_edit(plan, selection.entry, raw, bare, refs, reason=reason or "", protected=protected)

    outcome = run_job(workspace, job, dry_run=dry_run, cites_caller=True)
    return outcome.extended(EntryResult, entry=outcome.value)


def _plan_edit(
    plan: Plan, entry: Entry, raw: str, text: str, sources: Sequence[str], *, reason: str, protected: bool
) -> Entry:
    """Give an entry the lines `raw`. `text` is what the user wrote, for the commit's subject."""
    changed, reworded = with_part_reworded(plan.snapshot.document(entry.path), entry, raw)
    writes = saved(changed)
    carried = carry_rewording(plan.snapshot.with_files(writes), entry, reworded)
    # A description is no entry that history could follow by its id.
    pairs = [(old, new) for old, new in [(entry, reworded), *carried.parts] if not is_description(old)]
    plan.add(
        "edit",
        f"edit {quoted(read_stamp(text).body)}",
        writes | carried.writes,
        entries=[new.id for _, new in pairs],
        replaces=[old.id for old, _ in pairs],
        sources=sources,
        reason=reason,
        waives=["protected-removed"] if protected else [],
        written=[new for old, new in pairs if new.id != old.id],
    )
    for _, part in carried.parts:
        message = f"changed to agree, and now reads {quoted(part.text, 80)}"
        plan.report("carried", message, level="note", path=part.path, line=part.line)
    return plan.snapshot.document(entry.path).find(reworded) or reworded


def require_editable(snapshot: Snapshot, entry: Entry, *, protected: bool) -> None:
    """Raise `RefusedError` for an entry that must stay as it is. `protected` allows a rule to be changed."""
    require_writable(snapshot, entry.path, "add a correction to another memory file instead")
    if snapshot.role(entry.path) is Role.LOG:
        message = f"{entry.where} is in a log, and logs only grow; nothing changed"
        hint = Remedy("add a correction to today's log with ", Command("memgit", "note", "correction", "TEXT"))
        raise RefusedError("log-rewritten", message, hint)
    if is_protected(entry) and not protected:
        message = f"{entry.id} is a [{read_stamp(entry.text).category}] entry, which is protected; nothing changed"
        raise RefusedError("protected", message, "pass --protected to change it all the same")


def reworded_raw(selection: Selection, text: str, sources: Sequence[str]) -> str:
    """Return the entry's raw lines, with `text` in place of the selected ones.

    Its stamp stays, and so does its tag unless there are `sources`.
    """
    entry = selection.entry
    if is_description(entry):
        return text
    lines = entry.raw.split("\n")
    part = selection.part or range(len(lines))
    selected = lines[part.start : part.stop]
    if len(selected) == len(lines):
        is_bullet = entry.kind is Kind.BULLET
    else:
        is_bullet = MARKER.match("\n".join(selected)) is not None

    if part.start > 0 and not is_bullet:
        new_lines = _reworded_continuation(entry, selected, text)
    else:
        kind = Kind.BULLET if is_bullet else entry.kind
        new_lines = _reworded_from_its_start(entry, selected, kind, text, sources, is_first=part.start == 0)
    return "\n".join(lines[: part.start] + new_lines + lines[part.stop :])


def _reworded_continuation(entry: Entry, selected: list[str], text: str) -> list[str]:
    """Lines in the middle of an entry keep their indentation and their tags."""
    old = "\n".join(selected)
    indent = old.removesuffix(old.lstrip())
    tagged = format_entry(text, Kind.PARAGRAPH, _tags_for(entry, old))
    return [indent + line for line in tagged.split("\n")]


def _reworded_from_its_start(
    entry: Entry, selected: list[str], kind: Kind, text: str, sources: Sequence[str], *, is_first: bool
) -> list[str]:
    """Reword the entry itself if `is_first`, and otherwise one of its child bullets."""
    if kind is Kind.ROW and not text.startswith("|"):
        raise UsageError("not-a-row", f"{entry.id} is a table row; nothing changed", "give the whole row: | a | b |")
    old = "\n".join(selected)
    text = without_marker(text, kind)
    # Rewording a bullet says nothing about its children, unless the new text brings its own.
    first_child = len(selected)
    if kind is Kind.BULLET and not child_spans(text):
        first_child = min((span.start for span in child_spans(old) if span.start > 0), default=first_child)
    own_lines, children = selected[:first_child], selected[first_child:]
    if is_first:
        text = _with_stamp_of(entry, text)
    tags = _tags_for(entry, "\n".join(own_lines), sources)
    return [format_entry(text, kind, tags, marker_of(old)), *children]


def _with_stamp_of(entry: Entry, text: str) -> str:
    """Carry over the entry's date and category, where `text` gives none."""
    old = read_stamp(entry.text)
    if old.body == entry.text:
        return text
    given = read_stamp(text)
    return str(given._replace(day=given.day or old.day, category=given.category or old.category))


def _tags_for(entry: Entry, old: str, sources: Sequence[str] = ()) -> Sequence[str]:
    # In a `§` file every character counts against the host's limit, so the sources are only in trailers.
    if entry.kind is Kind.DELIMITED:
        return ()
    _, old_tags = split_tags(old)
    return sources or old_tags
