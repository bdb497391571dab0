"""What the commit that git is making changes, and in which stores."""

# ruff: noqa: PTH112, PTH118, PTH119, PTH120, PTH123

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memgit.hooks.triage import PossibleStore, ask_git, initialised_above
from memgit.store.layout_files import CONFIG_PATH

Changes = Mapping[str, str | None]
"""The new blob of each changed file, by absolute path. None where no regular file is left."""

_MAX_ANCESTORS = 8


class Commit(NamedTuple):
    """A commit's changes against its parent, which is None for a first commit."""

    parent: str | None
    changes: Changes


def read_staged(top: str, env: Mapping[str, str], parent: str = "HEAD") -> Commit:
    options = ("diff-index", "--cached", "--ita-invisible-in-index", "--raw", "-z", "--no-renames")
    listing = ask_git(top, env, *options, parent, "--")
    if listing is not None:
        return Commit(parent, _read_raw(top, listing))
    empty_tree = (ask_git(top, env, "hash-object", "-t", "tree", "--stdin") or "").strip()
    return Commit(None, _read_raw(top, ask_git(top, env, *options, empty_tree, "--") or ""))


def read_head(top: str, env: Mapping[str, str], parent: str | None) -> Commit:
    options = ("diff-tree", "-r", "--root", "--no-commit-id", "--raw", "-z", "--no-renames")
    return Commit(parent, _read_raw(top, ask_git(top, env, *options, "HEAD", "--") or ""))


def find_candidates(top: str, files: Iterable[str], named: Sequence[str]) -> list[PossibleStore]:
    """Return those that may hold one of `files`, of the `named` folders, or else of the top and initialised ones."""
    files = list(files)
    if named:
        roots = list(named)
    else:
        seen = {top, os.path.dirname(top)}
        roots = [top, *(store.root for file in files for store in initialised_above(file, seen))]
        # A commit may delete a store whole.
        roots += [file.removesuffix(f"/{CONFIG_PATH}") for file in files if file.endswith(f"/{CONFIG_PATH}")]
    return [store for store in map(PossibleStore, dict.fromkeys(roots)) if any(map(store.may_guard, files))]


def is_amending() -> bool:
    """Git tells no hook that it is amending, so read the command line of the git that started this process."""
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
        if word in ("--message", "--file") or (word[:1] == "-" and word[1:].lstrip("aeinqsv") in ("m", "F")):
            next(rest, None)
        elif len(word) >= len("--am") and "--amend".startswith(word):
            is_amend = True
        elif word == "--no-amend":
            is_amend = False
        elif word.startswith(("--fixup", "--squash")):
            return False
    return is_amend


def _describe_process(process: int) -> tuple[int, list[str]]:
    """Return its parent and its arguments, from /proc, or from `ps` where there is none."""
    try:
        if os.path.isdir("/proc/self"):
            with open(f"/proc/{process}/stat", "rb") as stat, open(f"/proc/{process}/cmdline", "rb") as line:
                return int(stat.read().rpartition(b")")[2].split()[1]), os.fsdecode(line.read()).split("\0")
        import subprocess

        command = ["ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", str(process)]
        parent, *words = os.fsdecode(subprocess.run(command, capture_output=True, check=False).stdout).split()
        return int(parent), words
    except (OSError, ValueError):
        return 0, []


def _read_raw(top: str, listing: str) -> Changes:
    fields = listing.split("\0")
    records = zip(map(str.split, fields[::2]), fields[1::2], strict=False)
    return {os.path.join(top, path): info[3] if info[1].startswith("100") else None for info, path in records}
