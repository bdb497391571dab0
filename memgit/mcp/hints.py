"""Wording hints and fixes for an agent, which has tools where a person has a shell.

Only the `Command` and `Option` parts of a `Remedy` are reworded. Its prose may quote the user, and stays as it is.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from memgit.mcp.pages import as_text
from memgit.mcp.tools import TOOLS, Tool
from memgit.patterns import lazy_pattern
from memgit.remedies import Command, Option, Remedy

_SHELL_WORDS = lazy_pattern(r"`(?:memgit|git) |(?:^|[ `])--[a-z]")
_OPTION = lazy_pattern(r"--[a-z][a-z-]*")

# The caller is the judge, so these options have no argument of their name.
_WAYS_TO_JUDGE = {"--questions FILE": "a call without `answers`", "--judge rules": '`"answers": []`'}


class Adviser:
    """Words the advice in a reply of `tool`, which is one of `tools`. `hide` takes the secrets out of a text."""

    def __init__(
        self, tool: Tool | None, root: Path, hide: Callable[[str], str], tools: Iterable[Tool] = TOOLS
    ) -> None:
        self._tools = {offered.name: offered for offered in tools}
        self._arguments = tool.schema["properties"] if tool else {}
        self._root = root
        self._hide = hide

    def __call__(self, advice: str) -> str:
        words = []
        needs_shell = False
        for part in _parts_of(advice):
            reworded = self._reword(part)
            if reworded is None:
                needs_shell = True
                reworded = Remedy(part, folder=self._root) if isinstance(part, Command) else part
            words.append(reworded)
        if needs_shell:
            words.append(f" (no tool has that shell command or option: it is for your user to run, in {self._root})")
        return "".join(words)

    def _reword(self, part: str | Command) -> str | None:
        """Return None for what takes a shell."""
        if isinstance(part, Command):
            return self._as_call(part)
        if isinstance(part, Option):
            option = part.strip("`")
            name = _argument_for(option)
            return f"`{name}`" if name in self._arguments else _WAYS_TO_JUDGE.get(option)
        return None if _SHELL_WORDS.search(part) else part

    def _as_call(self, command: Command) -> str | None:
        (program, name, *words), *others = command.runs
        # The tool for `skills restore` is `skills_restore`.
        if words and f"{name}_{words[0]}" in self._tools:
            name = f"{name}_{words.pop(0)}"
        # These have no tool, but `blame` shows the entries of a file, and the commits behind them.
        if name == "list" or (name == "log" and not words):
            name, words = "blame", ["FILE", *words]
        if program != "memgit" or others or name not in self._tools:
            return None
        # Once its quotes are escaped, a secret may no longer look like one.
        arguments = _read_arguments(self._tools[name], map(self._hide, words))
        if arguments is None:
            return None
        return f"`{name}` with {as_text(arguments)}" if arguments else f"`{name}`"


def _parts_of(advice: str | Command) -> Iterator[str | Command]:
    if isinstance(advice, Remedy):
        for part in advice.parts:
            yield from _parts_of(part)
    else:
        yield advice


def _argument_for(option: str) -> str:
    return "sources" if option == "--source" else option.removeprefix("--").replace("-", "_")


def _read_arguments(tool: Tool, words: Iterable[str]) -> dict[str, Any] | None:
    """Return the arguments that a command's words stand for, or None if the tool cannot take them all."""
    schemas = tool.schema["properties"]
    positional = [name for name in schemas if name in tool.required or name == "target"]
    arguments: dict[str, Any] = {}
    unread = iter(words)
    for word in unread:
        if not _OPTION.fullmatch(word):
            if not positional:
                return None
            arguments[positional.pop(0)] = word
            continue
        name = _argument_for(word)
        if name not in schemas:
            return None
        if schemas[name]["type"] == "boolean":
            arguments[name] = True
        elif schemas[name]["type"] == "array":
            arguments.setdefault(name, []).append(next(unread, ""))
        else:
            arguments[name] = next(unread, "")
    return arguments
