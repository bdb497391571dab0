"""The page of commands, from `--help`."""

from collections.abc import Iterator

import click

from memgit.cli.app import GROUPS, cli
from memgit.cli.terms import TERMS
from scripts.reference.markdown import table

_SHARED = ("root", "today", "as_json")
_INTRO = """\
# Commands

This is what `memgit COMMAND --help` prints. [Terms](terms.md) explains the words, and [Formats](formats.md) has the
exit codes and the JSON. Every command also takes these options, before or after its name:

| Option | Meaning |
|---|---|
| `-C DIR`, `--root DIR` | The store. Default: `MEMGIT_ROOT`, `AEON_REPO_ROOT`, or the one around the current folder. |
| `--today DATE` | Act as if today were this day. Commits get that date too. |
| `--json` | Print the result, or the error, as JSON. |
"""


def commands() -> Iterator[tuple[str, click.Context]]:
    """Yield each command that can be run, with its group and the context of its help."""
    # Click keeps a command's help option as the first context names it, so this has to name it as memgit does.
    top = click.Context(cli, info_name="memgit", terminal_width=110, max_content_width=110, **cli.context_settings)
    for title, names in GROUPS.items():
        for name in names:
            context = click.Context(cli.get_command(top, name), top, name)
            children = getattr(context.command, "commands", {})
            leaves = [click.Context(command, context, child) for child, command in children.items()]
            if not leaves or context.command.invoke_without_command:
                leaves.insert(0, context)
            yield from ((title, leaf) for leaf in leaves if not leaf.command.hidden)


def render() -> str:
    parts = [_INTRO, table(("Argument", "Meaning"), TERMS.items())]
    group = None
    for title, context in commands():
        if title != group:
            parts.append(f"## {title}\n")
            group = title
        parts.append(f"### {context.command_path}\n\n```text\n{_own_help(context)}\n```\n")
    return "\n".join(parts)


def _own_help(context: click.Context) -> str:
    """Return a command's help without the shared options and the terms, which the page has once."""
    command = context.command
    formatter = context.make_formatter()
    command.format_usage(context, formatter)
    command.format_help_text(context, formatter)
    options = [param for param in command.params if isinstance(param, click.Option) and param.name not in _SHARED]
    if options:
        with formatter.section("Options"):
            formatter.write_dl([option.get_help_record(context) for option in options if not option.hidden])
    click.Command.format_epilog(command, context, formatter)
    return formatter.getvalue().rstrip("\n")
