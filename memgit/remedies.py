"""Commands that memgit offers to its user, and the advice around them.

People paste these into a shell, and they hold names that an agent chose. So a command is kept as a list of
arguments, and is quoted only here.
"""

import os
import shlex
from typing import Self

Folder = str | os.PathLike[str] | None
"""Where a command has to run, if that is not where its reader stands."""


class Command:
    """A run of git or memgit, as in `Command("git", "add", "--", path)`."""

    def __init__(self, *arguments: object) -> None:
        self._runs = [[str(argument) for argument in arguments]]

    def and_then(self, following: "Command") -> "Command":
        """Return both as one line, in which `following` runs only if this command succeeds."""
        both = Command()
        both._runs = self._runs + following._runs
        return both

    def render(self, folder: Folder = None) -> str:
        # git and memgit both take `-C` before their other arguments.
        option = [] if folder is None else ["-C", os.fspath(folder)]
        return " && ".join(shlex.join([program, *option, *arguments]) for program, *arguments in self._runs)


class Remedy(str):
    """Advice made of prose and commands, as in `Remedy("run ", Command("memgit", "init"), " first")`.

    It is a string, as a finding's `fix` and an error's hints are to callers. It also keeps its parts, so
    that `for_folder` can word it again.
    """

    parts: tuple[str | Command, ...]

    def __new__(cls, *parts: str | Command, folder: Folder = None) -> Self:
        words = []
        for part in parts:
            if isinstance(part, Command):
                words.append(f"`{part.render(folder)}`")
            else:
                words.append(for_folder(part, folder))
        remedy = super().__new__(cls, "".join(words))
        remedy.parts = parts
        return remedy


def for_folder(advice: str, folder: Folder) -> str:
    """Return `advice` with its commands set to run in `folder`. Plain prose comes back as it is."""
    return Remedy(*advice.parts, folder=folder) if isinstance(advice, Remedy) else advice
