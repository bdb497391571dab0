"""What the commit that git is making changes, and in which stores."""

# ruff: noqa: PTH112, PTH118, PTH119, PTH120, PTH123

import os
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from memgit.hooks.triage import PossibleStore, ask_git, initialised_above
from memgit.store.layout_files import CONFIG_PATH

Changes = Mapping[str, str | None]
"""The new blob of each changed file, by absolute path. None where no regular file is left."""

_MAX_ANCESTORS = 8
_SHORTEST_AMEND = "--am"
"""Git takes any beginning of a long option that no other option has."""


class CommitDiff(NamedTuple):
    """A commit's changes against its parent, which is None for a first commit."""

    parent: str | None
    changes: Changes


def read_staged(top: str, env: Mapping[str, str], parent: str = "HEAD") -> CommitDiff:
    """Compare the index with `parent`, or with nothing if there is no such commit."""
    command = ("diff-index", "--cached", "--ita-invisible-in-index", "--raw", "-z", "--no-renames")
    listing = ask_git(top, env, *command, parent, "--")
    if listing is not None:
        return CommitDiff(parent, _read_raw_diff(top, listing))
    empty_tree = ask_git(top, env, "hash-object", "-t", "tree", "--stdin") or ""
    listing = ask_git(top, env, *command, empty_tree.strip(), "--")
    return CommitDiff(None, _read_raw_diff(top, listing or ""))


def read_head(top: str, env: Mapping[str, str], parent: str | None) -> CommitDiff:
    command = ("diff-tree", "-r", "--root", "--no-commit-id", "--raw", "-z", "--no-renames")
    listing = ask_git(top, env, *command, "HEAD", "--")
    return CommitDiff(parent, _read_raw_diff(top, listing or ""))


def find_possible_stores(
    top: str, files: Sequence[str], named: Sequence[str], test: Callable[[PossibleStore, str], bool]
) -> list[PossibleStore]:
    """Return the folders for which one of `files` passes `test`. If any are `named`, no other counts."""
    roots = named or _roots_around(top, files)
    folders = [PossibleStore(root) for root in dict.fromkeys(roots)]
    return [folder for folder in folders if any(test(folder, file) for file in files)]


def _roots_around(top: str, files: Sequence[str]) -> list[str]:
    """Return the top, and the initialised stores below it that have one of `files`."""
    roots = [top]
    seen = {top, os.path.dirname(top)}
    for file in files:
        roots += [store.root for store in initialised_above(file, seen)]
    # A commit may delete a store whole.
    roots += [file.removesuffix(f"/{CONFIG_PATH}") for file in files if file.endswith(f"/{CONFIG_PATH}")]
    return roots


def is_amending() -> bool:
    """Git tells no hook that it is amending, so read the command line of the git that started this process.

    A program that amends without running `git` goes unnoticed, and gets trailers for its latest change only.
    """
    process = os.getppid()
    for _ in range(_MAX_ANCESTORS):
        process, words = _describe_process(process)
        if words and os.path.basename(words[0]) in ("git", "git-commit"):
            return has_amend_option(words[1:])
        if process <= 1:
            break
    return False


def has_amend_option(words: Sequence[str]) -> bool:
    is_amend = False
    rest = iter(words)
    for word in rest:
        if word == "--":
            break
        if _is_followed_by_message(word):
            next(rest, None)
        elif word.startswith(_SHORTEST_AMEND) and "--amend".startswith(word):
            is_amend = True
        elif word == "--no-amend":
            is_amend = False
        elif word.startswith(("--fixup", "--squash")):
            return False
    return is_amend


def _is_followed_by_message(word: str) -> bool:
    """Whether the next word is a message or its file, whatever it looks like: true of `-m`, and of `-qam`."""
    if word in ("--message", "--file"):
        return True
    return word.startswith("-") and word[1:].lstrip("aeinqsv") in ("m", "F")


def _describe_process(process: int) -> tuple[int, list[str]]:
    """Return its parent and its arguments, or 0 and none if they cannot be read."""
    try:
        return _read_proc(process) if os.path.isdir("/proc/self") else _ask_ps(process)
    except (OSError, ValueError):
        return 0, []


def _read_proc(process: int) -> tuple[int, list[str]]:
    with open(f"/proc/{process}/stat", "rb") as stream:
        # "PID (NAME) STATE PARENT ...", where the name may hold spaces and parentheses.
        _, _, after_name = stream.read().rpartition(b")")
    with open(f"/proc/{process}/cmdline", "rb") as stream:
        words = os.fsdecode(stream.read()).split("\0")
    _state, parent, *_ = after_name.split()
    return int(parent), words


def _ask_ps(process: int) -> tuple[int, list[str]]:
    import subprocess

    command = ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(process)]
    output = subprocess.run(command, capture_output=True, check=False).stdout
    parent, *words = os.fsdecode(output).split()
    return int(parent), words


def _read_raw_diff(top: str, listing: str) -> Changes:
    """Read pairs of fields such as ":100644 100644 OLD NEW M" and "memory/MEMORY.md"."""
    fields = listing.split("\0")
    changes = {}
    for record, path in zip(fields[::2], fields[1::2], strict=False):
        _, new_mode, _, new_blob, _ = record.split()
        is_regular_file = new_mode.startswith("100")
        changes[os.path.join(top, path)] = new_blob if is_regular_file else None
    return changes
