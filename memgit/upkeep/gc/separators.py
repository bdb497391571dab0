"""Repairing a `§` file in which a separator has become part of an entry, which then has no date and never ages."""

from memgit.engine.plan import Plan
from memgit.formats.blocks import DELIMITER, Dialect
from memgit.formats.entries import FENCE, read_entry, read_stamp
from memgit.messages import quoted
from memgit.model import Entry
from memgit.store.snapshot import saved
from memgit.upkeep.removal import locate, writable_files


def plan_separator_repairs(plan: Plan) -> None:
    """Take each stray `§` out in a step of its own. No other character of an entry goes."""
    for path in writable_files(plan):
        document = plan.snapshot.document(path)
        if document.dialect is not Dialect.DELIMITED:
            continue
        # A `§` that ends the file refuses every other edit, so the last entry comes first.
        for entry in reversed(document.entries):
            pieces = _split_at_strays(entry.raw)
            if pieces != [entry.raw.strip()]:
                _plan_repair(plan, entry, pieces)


def _split_at_strays(raw: str) -> list[str]:
    """Return the entries in `raw`. Between words, a `§` may be text, unless a date and a category follow it."""
    lines = _without_glued_separator(raw).split("\n")
    is_separator = [set(line.replace(" ", "").strip()) == {DELIMITER} for line in lines]
    worded = [index for index, line in enumerate(lines) if line.strip() and not is_separator[index]]
    runs: list[list[int]] = []
    is_code = False
    for index in worded:
        line = lines[index]
        # An indented or fenced entry is an example, as in a note on the file's own format.
        may_open_entry = not is_code and not line.startswith(("  ", "\t")) and _has_full_stamp(line)
        if not runs or (may_open_entry and any(is_separator[runs[-1][-1] : index])):
            runs.append([])
        runs[-1].append(index)
        if FENCE.match(line):
            is_code = not is_code
    return ["\n".join(lines[run[0] : run[-1] + 1]).strip() for run in runs]


def _without_glued_separator(raw: str) -> str:
    """Take off a `§` that opens the entry on the line of its date. Before other words, it may be a section sign."""
    rest = raw.lstrip(f"{DELIMITER} \t\n")
    return rest if _has_full_stamp(rest) else raw


def _has_full_stamp(text: str) -> bool:
    stamp = read_stamp(text.strip())
    return bool(stamp.day and stamp.category)


def _plan_repair(plan: Plan, entry: Entry, pieces: list[str]) -> None:
    current = locate(plan.snapshot, entry)
    assert current
    document = plan.snapshot.document(entry.path)
    first = pieces[0] if pieces else None
    repaired = document.replaced({current: first})
    if len(pieces) > 1:
        position = document.entries.index(current)
        repaired = repaired.inserted(repaired.index_of(repaired.entries[position]) + 1, pieces[1:], entry.kind)
    ids = [read_entry(piece, entry.kind)[0] for piece in pieces]
    subject = f"remove a stray {DELIMITER}"
    if first:
        subject += f" from {quoted(read_stamp(first).body)}"
    plan.add(
        "edit" if pieces else "prune",
        subject,
        saved(repaired),
        entries=ids or [entry.id],
        replaces=[entry.id] if pieces else [],
        waives=["mass-loss", "protected-removed"],
    )
