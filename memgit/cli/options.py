"""The options that every command shares, and the session that they configure."""

from __future__ import annotations

import re
import sys
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click

from memgit.cli.output import Output
from memgit.cli.terms import terms_in
from memgit.errors import MemgitError
from memgit.formats.dates import is_plausible, read_loose_day
from memgit.remedies import Command

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Mapping
    from pathlib import Path

    from memgit.api import Store
    from memgit.engine.workspace import Workspace
    from memgit.remedies import Folder

F = TypeVar("F", bound="Callable[..., Any]")

# No real argument can hold NUL.
_SHIELD = "\0"


class Session(Output):
    """One run of the command line: the shared options, the store they name, and where results go."""

    def __init__(self, env: Mapping[str, str]) -> None:
        super().__init__(env)
        self.root: str | None = None
        self.today: date | None = None
        self.project: Path | None = None
        """The checkout that the store was found from, if the store would not find it by itself."""
        self.actor = env.get("MEMGIT_ACTOR") or None

    @property
    def named_root(self) -> str | None:
        from memgit.engine.workspace import root_in_environment

        return self.root or root_in_environment(self.env)

    @cached_property
    def store(self) -> Store:
        return self.open(self.named_root)

    @property
    def store_for_agent(self) -> Store:
        """The store, for a write that cites the conversation in whose shell it runs."""
        from memgit.api import called_by
        from memgit.conversations.callers import callers_in_shell

        return called_by(self.store, callers_in_shell(self.env))

    def open(self, root: str | None) -> Store:
        from memgit.api import Store

        return Store(root, today=self.today, actor=self.actor, env=self.env)

    def workspace(self) -> Workspace:
        from memgit.api import open_workspace

        return open_workspace(self.store)

    def only_read(self) -> None:
        """Promise that nothing more is written, so that git and the disk are not asked the same thing again."""
        from memgit.api import opened_once

        self.store = opened_once(self.store)

    def folder_for_commands(self) -> Folder:
        try:
            return self.shortened(self.workspace().folder_for_commands())
        except (MemgitError, OSError):
            return self.named_root

    def ready_to_write(self, writer: Command) -> Command:
        """Return a writer's command, after an `init` if the store has no repository to commit in."""
        return writer if self.workspace().repo else Command("memgit", "init").and_then(writer)

    def allowed_secrets(self) -> Collection[str]:
        try:
            return self.workspace().snapshot().allowed_secrets()
        except (MemgitError, OSError):
            return ()


def parse_day(text: str) -> date:
    day = read_loose_day(text.strip())
    if day and is_plausible(day):
        return day
    raise click.BadParameter(f"{text!r} is not a date such as 2026-01-05")


def _remember(ctx: click.Context, param: click.Parameter, value: object) -> None:
    """Put a shared option on the session. An absent one must not erase what was given before the command."""
    if value and param.name and ctx.obj:
        setattr(ctx.obj, param.name, value)


def shared_options(function: F) -> F:
    """Add the options that work before or after a command."""
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember}
    for option in (
        click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.", **shared),
        click.option("--today", type=parse_day, metavar="DATE", help="Act as if today were this day.", **shared),
        click.option(
            "-C", "--root", metavar="DIR", help="The memory's folder. Default: the one around here.", **shared
        ),
    ):
        function = option(function)
    return function


class TextCommand(click.Command):
    """Takes an argument such as "- a bullet" or "-5% today" as text, where click would see an option."""

    no_option = r"-[^\s=]*\s"
    """What starts with a dash and is hidden from click. A space before any `=` shows that it is no option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        shielded = [_SHIELD + argument if re.match(self.no_option, argument) else argument for argument in args]
        rest = super().parse_args(ctx, shielded)
        for name, value in ctx.params.items():
            ctx.params[name] = _unshielded(value)
        return rest

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Explain the terms that the help uses, before its example."""
        metavars = [param.metavar or param.human_readable_name for param in self.params]
        if terms := terms_in(" ".join([self.help or "", *metavars])):
            with formatter.section("Terms"):
                formatter.write_dl(terms)
        super().format_epilog(ctx, formatter)


def _unshielded(value: object) -> object:
    if isinstance(value, str):
        return value.removeprefix(_SHIELD)
    if isinstance(value, tuple):
        return tuple(_unshielded(part) for part in value)
    return value


def command(
    name: str,
    example: str,
    *,
    writes: bool = False,
    group: click.Group | None = None,
    cls: type[TextCommand] = TextCommand,
) -> Callable[[Callable[..., int | None]], click.Command]:
    """Make a command whose function takes the session first, and `dry_run` if it `writes`.

    Put it above the command's own options. What the function returns is the exit status.
    """

    def decorate(function: Callable[..., int | None]) -> click.Command:
        # click leaves a paragraph that opens with \b unwrapped.
        epilog = "\b\nExample:\n" + "\n".join(f"  {line}" for line in example.split("\n"))
        made = click.command(name, cls=cls, epilog=epilog)(click.pass_obj(function))
        if group:
            group.add_command(made)
        if writes:
            click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")(made)
        return shared_options(made)

    return decorate


source_option = click.option(
    "--source", "sources", metavar="REF", multiple=True, help="The evidence for it. May be repeated."
)


at_option = click.option("--at", metavar="WHEN", help="Show the memory as it was then.")


def limit_option(default: int, nouns: str) -> Callable[[F], F]:
    words = f"At most this many {nouns}; 0 for all. Default: {default}."
    return click.option("-n", "--limit", type=click.IntRange(0), metavar="N", default=default, help=words)


def text_or_stdin(text: str) -> str:
    """Read standard input for "-"."""
    if text != "-":
        return text
    from memgit.formats.text import plain_text

    return plain_text(sys.stdin.buffer.read())
