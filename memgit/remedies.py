"""Commands that memgit offers to its user, and the advice around them.

People paste these into a shell, and they hold names that an agent chose. So a command is kept as a list of
arguments, and is quoted only here.
"""

import os
import re
import shlex
from pathlib import PurePath
from typing import NamedTuple, Self


class InHome(NamedTuple):
    """A folder below the home folder, which a person's shell finds from `~`."""

    below: str

    def __str__(self) -> str:
        return f"~/{self.below}"


Folder = str | os.PathLike[str] | InHome | None
"""Where a command has to run, if that is not where its reader stands."""

# A command with no name in it may be written straight into prose, as in "run `memgit init`".
_COMMAND_IN_PROSE = r"`(git|memgit) ([^`]+)`"
_NEEDS_NO_FOLDER = {"-C", "--root", "--help"}


class Command:
    """A run of git or memgit, as in `Command("git", "add", "--", path)`."""

    def __init__(self, *arguments: object) -> None:
        self.runs = [[str(argument) for argument in arguments]]

    def and_then(self, following: "Command") -> "Command":
        """Return both as one line, in which `following` runs only if this command succeeds."""
        both = Command()
        both.runs = self.runs + following.runs
        return both

    def render(self, folder: Folder = None) -> str:
        runs = [[_start(program, arguments, folder), *map(shlex.quote, arguments)] for program, *arguments in self.runs]
        return " && ".join(map(" ".join, runs))


class Option(str):
    """An option of the command that is running, as in `Remedy("choose with ", Option("--file"))`.

    It reads as it is given. The MCP server puts the tool's argument in its place.
    """


class Remedy(str):
    """Advice made of prose and commands, as in `Remedy("run ", Command("memgit", "init"), " first")`.

    It is a string, as a finding's `fix` and an error's hints are to callers. It also keeps its parts, so
    that `for_folder` and the MCP server can word it again.
    """

    parts: tuple[str | Command, ...]
    is_placed = False
    """Whether `for_folder` has settled where its commands run."""
    folder: Folder

    def __new__(cls, *parts: str | Command, folder: Folder = None) -> Self:
        words = []
        for part in parts:
            if isinstance(part, Command):
                words.append(f"`{part.render(folder)}`")
            elif isinstance(part, Remedy):
                words.append(for_folder(part, folder))
            else:
                words.append(_prose_for_folder(part, folder))
        remedy = super().__new__(cls, "".join(words))
        remedy.parts = parts
        remedy.folder = folder
        return remedy


def for_folder(advice: str, folder: Folder) -> str:
    """Return `advice` with its commands set to run in `folder`."""
    parts = advice.parts if isinstance(advice, Remedy) else (advice,)
    placed = Remedy(*parts, folder=folder)
    placed.is_placed = True
    return placed


def needs_folder(advice: str) -> bool:
    """Whether `advice` may hold a command, and nobody has yet said where that runs."""
    return "`" in advice and not (isinstance(advice, Remedy) and advice.is_placed)


def _prose_for_folder(prose: str, folder: Folder) -> str:
    def with_option(command: re.Match[str]) -> str:
        program, rest = command.groups()
        return f"`{_start(program, rest.split(), folder)} {rest}`"

    return prose if folder is None else re.sub(_COMMAND_IN_PROSE, with_option, prose)


def from_home(folder: Folder, home: str | None) -> Folder:
    """Return the short form of a folder that lies below `home`, and any other as it is."""
    if folder is None or isinstance(folder, InHome) or not home or not PurePath(home).is_absolute():
        return folder
    # A store's root has its links resolved, and HOME may not.
    for start in (home, os.path.realpath(home)):
        if PurePath(start).name and PurePath(start) in PurePath(folder).parents:
            return InHome(PurePath(folder).relative_to(start).as_posix())
    return folder


def _start(program: str, arguments: list[str], folder: Folder) -> str:
    """Return the program and its `-C`, quoted. git and memgit both take that before their other arguments."""
    if folder is None or not _NEEDS_NO_FOLDER.isdisjoint(arguments):
        return shlex.quote(program)
    if isinstance(folder, InHome):
        # A shell expands the tilde only if it and its slash are unquoted.
        return f"{shlex.quote(program)} -C ~/{shlex.quote(folder.below)}"
    return shlex.join([program, "-C", os.fspath(folder)])
