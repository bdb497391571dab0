"""The names in a work tree, from its top. No file is compared, so git runs none of the repository's filters."""

import os
from collections.abc import Collection
from typing import NamedTuple

from memgit.git.changes import hook_index_env
from memgit.git.objects import SUBMODULE_MODE
from memgit.git.repo import Repo, split_records


class Tracked(NamedTuple):
    blob: str
    is_submodule: bool
    is_left_out: bool
    """By a sparse checkout."""


def list_index(repo: Repo) -> dict[str, Tracked]:
    listing = repo.run("ls-files", "-z", "-t", "--stage", extra_env=hook_index_env(repo))
    files = {}
    for record in split_records(os.fsdecode(listing)):
        details, _, name = record.partition("\t")
        tag, mode, blob, _ = details.split()
        files[name] = Tracked(blob, mode == SUBMODULE_MODE, tag == "S")
    return files


def list_untracked(repo: Repo) -> list[str]:
    """Return the files that are neither tracked nor ignored. A repository inside comes as a folder with a slash."""
    return split_records(repo.text("ls-files", "-z", "--others", "--exclude-standard"))


def list_ignored(repo: Repo) -> list[str]:
    """Return the ignored files. A folder that is ignored whole comes as its name with a slash."""
    return split_records(repo.text("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))


def select_ignored(repo: Repo, names: Collection[str]) -> set[str]:
    """Return those of `names` that git would ignore, whether or not they exist."""
    if not names:
        return set()
    # The "./" keeps git from reading a name that begins with a colon as pathspec magic.
    listing = os.fsencode("".join(f"./{name}\0" for name in names))
    ignored = repo.text("check-ignore", "-z", "--stdin", "--no-index", stdin=listing, ok=(0, 1, 128))
    return {name.removeprefix("./") for name in split_records(ignored)}
