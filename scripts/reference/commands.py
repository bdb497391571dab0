"""The page of commands, from `--help`."""

from collections.abc import Iterator

import click

from memgit.cli.app import GROUPS, cli

_SHARED = ("root", "today", "as_json", "help")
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
    parts = [_INTRO]
    group = None
    for title, context in commands():
        if title != group:
            parts.append(f"## {title}\n")
            group = title
        parts.append(f"### {context.command_path}\n\n```text\n{_help_without_shared_options(context)}\n```\n")
    return "\n".join(parts)


def _help_without_shared_options(context: click.Context) -> str:
    command = context.command
    params = command.params
    command.params = [param for param in params if param.name not in _SHARED]
    command.add_help_option = False
    try:
        return command.get_help(context)
    finally:
        command.params = params
        command.add_help_option = True
