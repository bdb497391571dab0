"""Commands for single entries."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from memgit.cli.elsewhere import pointing_to_entries
from memgit.cli.options import F, Session, at_option, command, limit_option, source_option, text_or_stdin
from memgit.messages import place

if TYPE_CHECKING:
    from collections.abc import Sequence

    from memgit import Entry, Hit, Store
    from memgit.cli.nearby import Stores

_reason_option = click.option("--reason", help="Why, for the commit. `log` shows it.")
_protected_option = click.option("--protected", is_flag=True, help="Allow this for a [rule] or [meta] entry.")


@command("add", 'memgit add "Staging uses port 8443" --source logs/2026-01-05#deploy', writes=True)
@click.argument("text")
@source_option
@click.option("--file", metavar="PATH", help="The memory file to add it to. Default: the main one.")
@click.option("--section", metavar="TITLE", help="The heading to add it under, made if missing.")
@click.option("--category", metavar="CAT", help="Open the entry with [DATE][CAT], as in env or pref.")
def add(
    session: Session,
    text: str,
    sources: tuple[str, ...],
    file: str | None,
    section: str | None,
    category: str | None,
    dry_run: bool,
) -> None:
    """Add an entry, with its evidence.

    If the store has these very words already, nothing is added, unless --section or --file names another place.
    Similar entries are named, and never overwritten. TEXT may be - for standard input.
    """
    text = text_or_stdin(text)
    with pointing_to_entries(session, *filter(None, [file])):
        result = session.store_for_agent.add(
            text, sources=sources, file=file, section=section, category=category, dry_run=dry_run
        )
    session.result(result, "nothing added", about=result.entry.id)


@command("edit", 'memgit edit "port 8443" "Staging uses port 9443"\nmemgit edit --piece "8443" "9443"', writes=True)
@click.argument("entry")
@click.argument("text")
@source_option
@_reason_option
@click.option("--piece", is_flag=True, help="Replace only the piece of text that ENTRY is, and keep the rest.")
@_protected_option
def edit(
    session: Session,
    entry: str,
    text: str,
    sources: tuple[str, ...],
    reason: str | None,
    piece: bool,
    protected: bool,
    dry_run: bool,
) -> None:
    """Reword an entry.

    TEXT replaces the whole entry, and a new --source replaces its old one. With --piece, the rest of the entry and
    its sources stay. If ENTRY points into one child of a bullet, only that child changes. TEXT may be - for standard
    input.

    In a project's checkout, Claude Code's private memory is another store. For an entry of that, nothing changes, and
    you are given the command to run.
    """
    text = text_or_stdin(text)

    # `blame` knows no descriptions.
    def look_up(store: Store, entry: str) -> object:
        return store.edit(entry, text, piece=piece, protected=True, dry_run=True)

    with pointing_to_entries(session, entry, look_up=look_up):
        result = session.store_for_agent.edit(
            entry, text, sources=sources, reason=reason, piece=piece, protected=protected, dry_run=dry_run
        )
    session.result(result, "nothing changed", about=result.entry.id)


@command("forget", 'memgit forget "port 8443" --reason "staging is gone"', writes=True)
@click.argument("entry")
@_reason_option
@click.option(
    "--retract", is_flag=True, help="It was never true: list its copies, and keep `flush` from adding it again."
)
@_protected_option
def forget(session: Session, entry: str, reason: str | None, retract: bool, protected: bool, dry_run: bool) -> None:
    """Remove an entry. It stays in history.

    If ENTRY points into one child of a bullet, only that child goes. The file name of a Claude Code note removes that
    note and its line in the index.

    --retract also stops close rewordings of the claim, but not a loose paraphrase. To lift it, undo its commit.

    In a project's checkout, Claude Code's private memory is another store. For an entry of that, nothing changes, and
    you are given the command to run.
    """
    with pointing_to_entries(session, entry):
        result = session.store.forget(entry, reason=reason, retract=retract, protected=protected, dry_run=dry_run)
    session.result(result)


@command("note", 'memgit note deploy "Lesson: migrate before restarting"', writes=True)
@click.argument("slug")
@click.argument("text")
def note(session: Session, slug: str, text: str, dry_run: bool) -> None:
    """Write down what happened, in today's log.

    SLUG is one word that names the new section. Prints the section's REF, which `add` and `edit` take as --source.
    TEXT may be - for standard input.
    """
    result = session.store.note(slug, text_or_stdin(text), dry_run=dry_run)
    if not session.json(result):
        session.say(result.ref)
        if dry_run:
            session.remark("this was a dry run, so that section does not exist")
        session.remarks(result)


@command("list", "memgit list --at 2026-01-05")
@at_option
def list_(session: Session, at: str | None) -> None:
    """List the entries, each with its id and its place.

    Logs are left out.
    """
    from memgit.cli.nearby import Stores

    stores = Stores.to_read(session)
    reading = stores.ask(lambda one: one.store.list(at=at))
    if not any(reading.values):
        stores.mention_no_memory()
    is_json = reading.json(lambda entries: {"entries": entries})
    for one, entries in reading:
        if not is_json:
            _show_entries(one, entries)
        if at is None:
            _mention_garbled_topics(one)


def _show_entries(session: Session, entries: Sequence[Entry]) -> None:
    for entry in entries:
        session.say(f"{entry.where}  {session.safe(entry.text)}", lead=f"{entry.id}  ", colour="cyan", fit=True)


def search_options(function: F) -> F:
    function = limit_option(20, "results")(function)
    function = click.option("--conversations", is_flag=True, help="Also search the agent's conversations.")(function)
    function = click.option("--history", is_flag=True, help="Also search removed entries and deleted logs.")(function)
    return click.argument("query", nargs=-1, required=True)(function)


@command("search", 'memgit search "staging port" --history')
@search_options
def search(session: Session, query: tuple[str, ...], history: bool, conversations: bool, limit: int) -> None:
    """Search the entries and the logs, best match first.

    It matches words and their other forms, but not synonyms. Each result opens with an id or a REF, which `source`
    takes.
    """
    from memgit.cli.nearby import Stores

    search_stores(Stores.to_read(session), " ".join(query), history, conversations, limit)


def search_stores(stores: Stores, query: str, history: bool, conversations: bool, limit: int) -> None:
    def find(one: Session) -> Sequence[Hit]:
        # Among several stores, one without a repository still has its present entries to offer.
        has_past = not stores.labels or one.workspace().repo is not None
        return one.store.search(query, history=history and has_past, conversations=conversations, limit=limit)

    reading = stores.ask(find)
    reading.keep_best(lambda hit: hit.score, limit)
    if not any(reading.values):
        stores.mention_no_memory()
    for one, _ in reading:
        _mention_garbled_topics(one)
    if reading.json(lambda hits: {"results": hits}):
        return
    for one, hits in reading:
        for hit in hits:
            sources = "".join(f" [source: {source}]" for source in hit.sources)
            one.say(_whereabouts(hit) + one.safe(hit.text) + sources, lead=f"{hit.ref}  ", colour="cyan", fit=True)
    if not any(reading.values):
        stores.session.remark("nothing found" if history else "nothing found; --history also searches what was removed")


def _mention_garbled_topics(session: Session) -> None:
    from memgit.store.garbled import find_garbled
    from memgit.store.layouts import Role

    session.findings(find_garbled(session.workspace().snapshot(), Role.TOPIC))


def _whereabouts(hit: Hit) -> str:
    from memgit.commands.search import TurnHit

    if isinstance(hit, TurnHit):
        return f"({hit.speaker}) "
    if hit.commit:
        return f"(gone since {hit.commit[:7]}) "
    # A ref says where its section is, and an entry's id does not.
    if "/" in hit.ref:
        return ""
    return f"{place(hit.path, hit.line)}  "
