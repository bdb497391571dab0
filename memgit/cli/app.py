"""The top-level command: which commands there are, and how a failure ends."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from memgit.cli.options import Session, shared_options
from memgit.errors import MemgitError, UsageError
from memgit.progress import watcher
from memgit.remedies import Command, Remedy
from memgit.unread import watching_unread

# The sections of `--help`, and in each the commands with the module of memgit.cli that defines them.
GROUPS = {
    "Start here": {
        "verify": "verify",
        "blame": "history",
        "undo": "corrections",
        "review": "review",
        "status": "store",
    },
    "Entries": {
        "list": "entries",
        "search": "entries",
        "add": "entries",
        "edit": "entries",
        "forget": "entries",
        "resolve": "corrections",
        "note": "entries",
    },
    "History": {"log": "history", "diff": "diff", "source": "history", "report": "report", "excerpts": "excerpts"},
    "The store": {"init": "store", "commit": "store", "check": "check", "allow": "store", "sync": "sync"},
    "Upkeep": {
        "flush": "flush",
        "gc": "gc",
        "rotate": "upkeep",
        "window": "upkeep",
        "stamp": "upkeep",
        "idle": "upkeep",
    },
    "Other memory": {"projects": "projects", "skills": "skills", "recall": "recall", "reflect": "reflect"},
    "Git and agents": {"hook": "hook", "mcp": "mcp", "merge-driver": "sync"},
}
_MODULES = {name: module for group in GROUPS.values() for name, module in group.items()}
_NAME_COLUMN_CHARS = 8


class LazyGroup(click.Group):
    """Imports a command only when it runs, and lists commands by what they are for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"memgit.cli.{_MODULES[cmd_name]}")
        commands = [value for value in vars(module).values() if isinstance(value, click.Command)]
        return next(command for command in commands if command.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _MODULES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], _MODULES, 1)
            hint = "`memgit --help` lists the commands"
            if close:
                hint = Remedy("did you mean ", Command("memgit", close[0]), "?")
            raise UsageError("usage", f"{args[0]!r} is not a memgit command", hint)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in GROUPS.items():
            rows = []
            for name in names:
                command = self.get_command(ctx, name)
                assert command
                rows.append((name.ljust(_NAME_COLUMN_CHARS), (command.help or "").partition("\n")[0]))
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group("memgit", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="memgit-md", prog_name="memgit")
@shared_options
def cli() -> None:
    """Trace, check and undo the Markdown memory of an AI agent.

    Run it in the folder that holds the agent's memory, which is called the store, or in the project that the agent
    works on. An entry is one memory, such as a bullet. `memgit COMMAND --help` says more, with an example.
    """


def invoke(args: Sequence[str], session: Session) -> int:
    """Run one command line and return its exit status."""
    # Known before parsing, so that a usage error can be JSON too.
    options = args[: args.index("--")] if "--" in args else args
    session.as_json = "--json" in options
    with watching_unread() as unread:
        status = _run_command(args, session)
    session.findings([problem for problem in unread if problem.code not in session.told])
    return status


def _run_command(args: Sequence[str], session: Session) -> int:
    try:
        status = cli.main(list(args), "memgit", standalone_mode=False, obj=session)
        return status if isinstance(status, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "memgit"
        session.fail(UsageError("usage", error.format_message(), f"see `{command} --help`"))
        return 2
    except MemgitError as error:
        session.fail(error)
        return 2 if isinstance(error, UsageError) else 1
    except click.Abort:
        # As a shell reports Ctrl-C.
        return 128 + signal.SIGINT


def run() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # As an exception, so that a run is taken back and child processes end.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        # Each line of progress wipes the one before it.
        watcher.set(lambda line: click.echo(f"\r\x1b[K{line}", nl=False, err=True))
    status = invoke(sys.argv[1:], Session(os.environ))
    # Spares the interpreter a last walk over objects that are about to go anyway.
    gc.freeze()
    sys.exit(status)
