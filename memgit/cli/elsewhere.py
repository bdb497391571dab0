"""Saying where an entry is that a command did not find: in another store, or in the past.

A writer itself changes only the store that it opened.
"""

from __future__ import annotations

from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memgit.errors import MemgitError, NotFoundError, RefusedError
from memgit.messages import quoted
from memgit.remedies import Command, Remedy, for_folder

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping, Sequence
    from contextlib import AbstractContextManager

    from memgit.api import Store
    from memgit.cli.nearby import Stores
    from memgit.cli.options import Session
    from memgit.projects.nearby import NearbyStore

Target = TypeVar("Target", bound="str | None")


def pointing_to_entries(
    session: Session, *entries: str, look_up: Callable[[Store, str], object] = lambda store, entry: store.blame(entry)
) -> AbstractContextManager[None]:
    """If a writer does not find `entries`, and a store nearby has them, give its error the command for that store."""
    if not entries:
        return nullcontext()
    return pointing_elsewhere(session, look_up, entries)


@contextmanager
def pointing_elsewhere(
    session: Session, look_up: Callable[[Store, Target], object], targets: Sequence[Target]
) -> Iterator[None]:
    """The same for any targets. `look_up` changes nothing, and fails for a store that lacks the target."""
    try:
        yield
    except (NotFoundError, RefusedError) as error:
        _point_to_holders(session, error, look_up, targets)
        raise


@contextmanager
def pointing_to_the_past(stores: Stores, entry: str | None) -> Iterator[None]:
    """If a reader does not find `entry`, and `log` does, give its error that command."""
    try:
        yield
    except MemgitError as error:
        # `source` takes words that match no entry for a bad ref.
        if entry and error.code in ("no-entry", "bad-ref") and _is_in_log(stores, entry):
            log = Command("memgit", "log", *(["--"] if entry.startswith("-") else []), entry)
            error.hints = (Remedy("the history has it; ", log, " shows what became of it"),)
        raise


def _is_in_log(stores: Stores, entry: str) -> bool:
    try:
        return any(stores.ask_about(entry, lambda one, named: one.store.log(named, limit=1)).values)
    except MemgitError as error:
        # `log` then lists the entries to choose from.
        return error.code == "ambiguous"


def _point_to_holders(
    session: Session, error: MemgitError, look_up: Callable[[Store, Any], object], targets: Sequence[str | None]
) -> None:
    from memgit.cli.nearby import Stores
    from memgit.projects.asking import find_holders, spell_within

    stores = Stores.nearby(session)

    def spelled_in(store: NearbyStore) -> dict[object, object]:
        return {one: one and spell_within(store, one, stores.all[0], takes_folders=False) for one in targets}

    def look_up_all(store: NearbyStore) -> None:
        for target in spelled_in(store).values():
            look_up(stores.sessions[store].store, target)

    context = click.get_current_context()
    hints = []
    holders = find_holders(error, stores.all, look_up_all)
    for store in holders:
        there = stores.sessions[store]
        command = _as_typed(context, there, spelled_in(store))
        if not context.params["dry_run"]:
            command = there.ready_to_write(command)
        hint = Remedy("to make the change there, run ", command)
        hints.append(for_folder(hint, there.folder_for_commands()))
    if holders:
        named = ", ".join(quoted(target) for target in targets if target) or "what to change"
        places = " and in ".join(map(stores.describe, holders))
        error.message = f"found {named} in {places}, not in the store here; nothing changed"
        error.args = (error.message,)
        error.hints = tuple(hints)


def _as_typed(context: click.Context, there: Session, spellings: Mapping[object, object]) -> Command:
    """Return the running command with its own arguments and options, and without the shared ones."""
    options: list[object] = []
    arguments: list[object] = []
    for parameter in context.command.params:
        name = parameter.name or ""
        given = context.params.get(name)
        if context.get_parameter_source(name) is not click.core.ParameterSource.COMMANDLINE:
            given = there.project if name == "project" else None
        for value in given if isinstance(given, tuple) else [given]:
            if value is None:
                continue
            word = value if name == "text" else spellings.get(value, value)
            if isinstance(parameter, click.Argument):
                arguments.append(word)
            else:
                options += [parameter.opts[-1]] if value is True else [parameter.opts[-1], word]
    if any(str(argument).startswith("-") for argument in arguments):
        return Command("memgit", context.info_name, *options, "--", *arguments)
    return Command("memgit", context.info_name, *arguments, *options)
