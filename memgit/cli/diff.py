"""`diff`, and how it shows entries and lines."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from memgit.cli.fields import show_field_change
from memgit.cli.nearby import Stores
from memgit.cli.options import Session, command
from memgit.cli.output import sign_of
from memgit.messages import counted
from memgit.remedies import Command, Remedy

if TYPE_CHECKING:
    from memgit.commands.diff.command import Diff, DiffedEntry
    from memgit.model import Entry

_UNDER_TEXT = " " * len("  + m3fa91c2e07 ")
_MARKS = {"removed": ("[-", "-]", "red"), "added": ("{+", "+}", "green"), "": ("", "", None)}
_LINE_COLOURS = {"-": "red", "+": "green", "@": "cyan"}
_ACTIONS = {"added": "added", "edited": "reworded", "moved": "moved", "retagged": "retagged", "removed": "removed"}


@command("diff", "memgit diff\nmemgit diff 2026-01-05 2026-01-12\nmemgit diff HEAD~3..HEAD --patch")
@click.argument("old", metavar="[A", required=False)
@click.argument("new", metavar="[B]]", required=False)
@click.option("-p", "--patch", is_flag=True, help="Show lines as a unified diff, those of logs and headings too.")
def diff(session: Session, old: str | None, new: str | None, patch: bool) -> None:
    """Compare two versions of the memory, entry by entry.

    A and B are commits, or dates for the end of that day, and may be written A..B. By default A is the last commit,
    and B is the files as they are now. Changed words are marked [-removed-]{+added+}.

    An entry that came and went in between is not shown. `git apply` takes the output of --patch, unless a file is not
    UTF-8, or a hunk has a hidden secret or a control character. File modes are not compared.
    """
    stores = Stores.to_read(session)
    reading = stores.ask(lambda one: one.store.diff(old, new, patch=patch))
    if not any(found.entries for found in reading.values):
        stores.mention_no_memory()
    if reading.json():
        return
    has_patch = False
    for one, found in reading:
        if found.patch is None:
            _show_entries(one, found)
        elif found.patch and has_patch:
            # The lines of two stores in one patch could be applied to neither.
            one.remark("it has changed too, but a patch is for one store")
            versions = filter(None, (old, new))
            one.remark(Remedy(Command("memgit", "diff", *versions, "--patch"), " prints its own"), "hint")
        elif found.patch:
            _show_patch(one, found.patch)
            has_patch = True
        one.findings(found.findings)


def _show_patch(session: Session, patch: str) -> None:
    for line in patch.split("\n")[:-1]:
        # The CR of a CRLF is part of the line to `git apply`, and harmless on a terminal.
        text = line.removesuffix("\r")
        session.say_pieces([(session.safe(text), _LINE_COLOURS.get(line[0]))], ending=line[len(text) :] + "\n")


def _show_entries(session: Session, found: "Diff") -> None:
    by_place: dict[str, list[DiffedEntry]] = {}
    for change in found.entries:
        entry = change.new or change.old
        assert entry
        by_place.setdefault(shown_place(entry), []).append(change)
    for place, changes in by_place.items():
        session.say(lead=place, colour="yellow")
        for change in changes:
            show_change(session, change)
        session.say()

    if found.front_matter:
        session.say(lead="front matter", colour="yellow")
        for field in found.front_matter:
            show_field_change(session, field, fit=False)
        session.say()

    counts = Counter(change.action for change in found.entries)
    totals = [f"{counts[action]:,} {word}" for action, word in _ACTIONS.items() if counts[action]]
    if found.front_matter:
        totals.append(f"{counted(len(found.front_matter), 'field')} changed")
    if totals:
        session.say(", ".join(totals))
    elif found.paths:
        session.remark(f"no entry changed; --patch shows what did, in {counted(len(found.paths), 'file')}")


def show_change(session: Session, change: "DiffedEntry") -> None:
    old, new = change.old, change.new
    remarks = []
    pieces: list[tuple[str, str | None]] = [(session.safe(change.text), None)]
    if old and new:
        older, newer = _wordings(session, old, new)
        pieces = _marked(older, newer)
        if shown_place(old) != shown_place(new):
            remarks.append(f"was in {shown_place(old)}")
        if not any(colour for _, colour in pieces) and (old.text, old.sources) != (new.text, new.sources):
            remarks.append("what changed is hidden" if older == newer else "only the spacing changed")

    sign, colour = sign_of(change.action)
    # However many lines an entry has, none may pass for another entry.
    indented = [(text.replace("\n", f"\n{_UNDER_TEXT}"), colour) for text, colour in pieces]
    session.say_pieces([(f"  {sign} {change.id} ", colour), *indented])
    for remark in remarks:
        session.say(f"({remark})", lead=_UNDER_TEXT)


def _wordings(session: Session, old: "Entry", new: "Entry") -> list[str]:
    """Return both texts with secrets hidden, and with their tags if those differ."""
    from memgit.formats.refs import format_tags

    wordings = []
    for entry in (old, new):
        tags = format_tags(entry.sources) if old.sources != new.sources else ""
        wordings.append(f"{session.safe(entry.text)} {session.safe(tags.strip())}".rstrip())
    return wordings


def _marked(older: str, newer: str) -> list[tuple[str, str | None]]:
    from memgit.text.word_diff import diff_words

    pieces = []
    for text, change in diff_words(older, newer):
        opening, closing, colour = _MARKS[change]
        pieces.append((opening + text + closing, colour))
    return pieces


def shown_place(entry: "Entry") -> str:
    from memgit.store.identity import place_of

    return str(place_of(entry)).replace("\n", "\ufffd")
