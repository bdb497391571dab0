"""Commands that look back."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

import click

from memgit.cli.elsewhere import pointing_to_the_past
from memgit.cli.fields import show_field_change
from memgit.cli.nearby import Stores
from memgit.cli.options import Session, at_option, command, limit_option, parse_day
from memgit.cli.output import sign_of
from memgit.cli.turns import describe_speaker, show_turns

if TYPE_CHECKING:
    from memgit.commands.blame import BlamedEntry
    from memgit.history.evidence.kind import Passage
    from memgit.history.provenance import Origin
    from memgit.history.revisions import Revision

_UNCOMMITTED = "not committed yet"
_NOT_FOR_LAST_CHANGE = "that is no evidence for the last change, whose words it lacks"
_COMMIT_AND_DAY_CHARS = len("abc1234 2026-01-05")
_UNDER_ID = " " * len("m3fa91c2e07  ")


@command("log", 'memgit log "port 8443"\nmemgit log --since 2026-01-05 --until 2026-01-11')
@click.argument("entry", required=False)
@click.option("--since", type=parse_day, metavar="DATE", help="Only commits of this day and later.")
@click.option("--until", type=parse_day, metavar="DATE", help="Only commits of this day and earlier.")
@limit_option(50, "commits")
def log(session: Session, entry: str | None, since: date | None, until: date | None, limit: int) -> None:
    """Show how the memory changed, newest first.

    With ENTRY, show every change to that entry, even if it has been removed.
    """
    # One more than is shown tells whether there are more.
    wanted = limit + 1 if limit else 0
    stores = Stores.to_read(session)
    reading = stores.ask_about(entry, lambda one, named: one.store.log(named, since=since, until=until, limit=wanted))
    has_more = 0 < limit < sum(map(len, reading.values))
    reading.keep_best(lambda revision: revision.date, limit)
    is_empty = not any(reading.values)
    if is_empty:
        stores.mention_no_memory()
    if reading.json(lambda shown: {"commits": shown, "more": has_more}):
        return
    for one, shown in reading:
        for revision in shown:
            _show_revision(one, revision)
    if is_empty and (since or until):
        session.remark("no change was committed on those days")
    elif is_empty and entry:
        session.remark(session.advice("no commit has that entry yet; `memgit diff` shows what is new"))
    if has_more:
        session.remark("there is more; `-n 0` shows it all")


def _show_revision(session: Session, revision: "Revision") -> None:
    subject = revision.subject.removeprefix("memory: ")
    session.say(f"{revision.date} {subject}", lead=f"{_short(revision.commit)} ", colour="yellow", fit=True)
    for change in revision.entries:
        sign, colour = sign_of(change.action)
        where = f" (now in {change.path})" if change.action == "moved" else ""
        session.say(session.safe(change.text) + where, lead=f"  {sign} {change.id} ", colour=colour, fit=True)
        if change.was:
            session.say(change.was, lead=f"{'was':>15} ", fit=True)
    for field in revision.front_matter:
        show_field_change(session, field, fit=True)
    if revision.entries and revision.sources:
        session.say(", ".join(revision.sources), lead=f"{'from':>15} ", fit=True)
    if revision.reason:
        # On one line, so that it cannot pass for a commit, and uncut, since it is shown nowhere else.
        session.say(" ".join(session.safe(revision.reason).split()), lead=f"{'reason':>15} ")


@command("source", 'memgit source "port 8443"\nmemgit source logs/2026-01-05#deploy --entries')
@click.argument("ref", metavar="REF|ENTRY")
@click.option("--entries", is_flag=True, help="List the entries that came from REF, recorded or inferred.")
def source(session: Session, ref: str, entries: bool) -> None:
    """Print the log or conversation that an entry came from.

    A log is found even if it was archived or deleted. A message of a conversation is shown with its neighbours. Exits
    1 if the evidence is not found, and 2 if the argument is neither a REF nor an ENTRY.
    """
    if entries:
        _list_sourced_entries(session, ref)
        return
    stores = Stores.to_read(session)
    with pointing_to_the_past(stores, ref):
        reading = stores.ask_about(ref, lambda one, named: one.store.source(named))
    if reading.json(lambda passages: {"sections": passages}):
        return
    for one, passages in reading:
        _show_passages(one, passages)
        if passages[0].basis == "inferred":
            one.remark("no source was recorded for this entry, so this origin is inferred")


def _list_sourced_entries(session: Session, ref: str) -> None:
    reading = Stores.to_read(session).ask(lambda one: one.store.source_entries(ref))
    if reading.json(lambda entries: {"entries": entries}):
        return
    for one, entries in reading:
        for entry in entries:
            row = f"{entry.basis}  {entry.where}  {one.safe(entry.text)}"
            one.say(row, lead=f"{entry.id}  ", colour="cyan", fit=True)
    if not any(reading.values):
        session.remark("no entry came from it, as far as is recorded or can be inferred")


def _show_passages(session: Session, passages: "Sequence[Passage]") -> None:
    """Passages of one ref from one file share a title."""
    from memgit.history.evidence.conversations import TurnPassage

    last_title = None
    for passage in passages:
        if isinstance(passage, TurnPassage):
            continue
        file = f"{_short(passage.commit)}:{passage.path}" if passage.commit else passage.path
        # A record or an imported item has no heading but its place.
        if passage.heading == f"{passage.path}:{passage.line}":
            file += f":{passage.line}"
        title = f"# {passage.ref} (from {file})"
        if last_title:
            session.say()
        if title != last_title:
            session.say(lead=title, colour="yellow")
        session.say(passage.text)
        last_title = title
    if turns := [passage for passage in passages if isinstance(passage, TurnPassage)]:
        show_turns(session, turns)


@command("blame", 'memgit blame "port 8443"\nmemgit blame memory/MEMORY.md')
@click.argument("target", metavar="[PATH|ENTRY]", required=False)
@at_option
def blame(session: Session, target: str | None, at: str | None) -> None:
    """Show when an entry was written, and where it came from.

    One entry is shown in full, with its rewordings and the lines of the log or conversation behind it. A file gets
    two lines for each entry, and so does the main memory if you name nothing.

    An origin is "recorded" if the entry or its commit names it. It is "inferred" if it is only the best match for the
    entry's words, which can be wrong.
    """
    stores = Stores.to_read(session)
    with pointing_to_the_past(stores, target):
        reading = stores.ask_about(target, lambda one, named: one.store.blame(named, at=at))
    if reading.json():
        return
    for one, found in reading:
        show_entry = _show_in_full if len(found.entries) == 1 else _show_briefly
        for entry in found.entries:
            show_entry(one, entry)
        one.findings(found.findings)
        if found.entries and one.workspace().repo is None:
            one.remark("this store is not in a git repository, so it is not known when an entry was written")
            one.remark("`memgit init` starts its history", "hint")


def _show_briefly(session: Session, entry: "BlamedEntry") -> None:
    session.say(f"{entry.where}  {session.safe(entry.text)}", lead=f"{entry.id}  ", colour="cyan", fit=True)
    shown = list(entry.origins[:1])
    if shown and _speaker_of(session, shown[0]) and shown[0].heading is None:
        # A conversation that cannot be read says less than the next origin may.
        shown = list(entry.origins[:2])
    evidence = " or ".join(_describe_origin(session, origin, is_brief=True) for origin in shown)
    if shown and _misses_last_change(entry, shown[0]):
        evidence += f"; {_NOT_FOR_LAST_CHANGE}"
    whence = f"from {evidence}" if evidence else "no source found"
    session.say(f"{_describe_first_write(entry)}, {whence}", lead=_UNDER_ID)


def _show_in_full(session: Session, entry: "BlamedEntry") -> None:
    session.say(f"{entry.where}  {session.safe(entry.text)}", lead=f"{entry.id}  ", colour="cyan")
    for version in entry.history:
        what = f"in {version.path}" if version.action == "moved" else session.safe(version.text)
        # What `init` found may be years older than its commit.
        action = "adopted" if version.op == "init" and version.action == "added" else version.action
        row = f"{action:8} {what}"
        if version.commit:
            session.say(f"{version.date} {row}", lead=f"  {_short(version.commit)} ", colour="yellow", fit=True)
        else:
            # Only a commit dates a change. This one may be years old.
            session.say(row, lead=f"  {_UNCOMMITTED:{_COMMIT_AND_DAY_CHARS}} ", colour="yellow", fit=True)
        if version.reason:
            session.say(version.reason, lead=f"  {'':{_COMMIT_AND_DAY_CHARS}} {'reason':8} ", fit=True)
    if not entry.origins:
        session.say("no source found in a log or a conversation", lead="  ")
        _show_commit_subject(session, entry)
        return
    best, *others = entry.origins
    show_origin(session, best, "  from ")
    if _misses_last_change(entry, best):
        session.say(_NOT_FOR_LAST_CHANGE, lead="    ")
    for origin in others:
        if best.lines and origin.lines and _speaker_of(session, best) and _speaker_of(session, origin):
            # It is the origin of another of the entry's sentences.
            show_origin(session, origin, "  and  ")
        else:
            session.say(_describe_origin(session, origin), lead="  or   ", colour="green")


def _misses_last_change(entry: "BlamedEntry", origin: "Origin") -> bool:
    from memgit.history.provenance import misses_change

    earlier = next((version.text for version in entry.history if version.text != entry.text), None)
    return earlier is not None and misses_change(origin, earlier, entry.text)


def _show_commit_subject(session: Session, entry: "BlamedEntry") -> None:
    """With no evidence, what a person or an agent wrote in the commit is the only reason that there is."""
    wording = next((version for version in entry.history if version.action in ("added", "edited")), None)
    if wording and wording.commit and not wording.subject.startswith("memory: "):
        session.say(wording.subject, lead=f"  commit {_short(wording.commit)} says: ", fit=True)


def show_origin(session: Session, origin: "Origin", lead: str) -> None:
    session.say(_describe_origin(session, origin), lead=lead, colour="green")
    for line in origin.lines:
        session.say(line, lead="    | ", fit=True)


def _describe_first_write(entry: "BlamedEntry") -> str:
    if not entry.history or not entry.complete:
        return "not known when it was written"
    first = entry.history[-1]
    if first.commit is None:
        return _UNCOMMITTED
    return f"{'adopted' if first.op == 'init' else 'written'} {_short(first.commit)} {first.date}"


def _describe_origin(session: Session, origin: "Origin", *, is_brief: bool = False) -> str:
    if speaker := _speaker_of(session, origin):
        # Words seldom show that talk says just what an entry does, so only the opposite is worth a remark.
        basis = _describe_basis(origin) if origin.supported is False else origin.basis
        # Unlike a log's ref, a turn's does not tell its day.
        day = f" on {origin.date}" if origin.date and not is_brief else ""
        return f"{origin.ref}, {speaker} ({basis}){day}"
    heading = f', "{origin.heading}"' if origin.heading and not is_brief else ""
    return f"{origin.ref}{heading} ({_describe_basis(origin)})"


def _speaker_of(session: Session, origin: "Origin") -> str:
    """Return "" for an origin that is in no conversation."""
    from memgit.history.provenance import TurnOrigin

    if not isinstance(origin, TurnOrigin):
        return ""
    if origin.speaker == "unknown":
        return "speaker unknown"
    return describe_speaker(session, origin.speaker, origin.tool, origin.target)


def _describe_basis(origin: "Origin") -> str:
    if origin.basis != "recorded" or origin.supported:
        return origin.basis
    if origin.heading is None:
        return "recorded" if origin.supported is None else "recorded, but missing"
    if origin.supported is None:
        return "recorded; cannot tell if it says this"
    return "recorded, but it does not say this"


def _short(commit: str) -> str:
    return commit[:7]
