"""Naming the index's file after all that its contents depend on, other than git's objects."""

import os
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from pathlib import Path

from memgit.git.repo import Repo
from memgit.store.layouts import Layout

_PACKAGE = Path(__file__).parents[2]
# The packages that work out what is stored. An answer from other code must not be used.
_DERIVING_PACKAGES = ("commands/verify", "conversations", "formats", "history", "secrets", "skills", "store", "text")


def index_file(repo: Repo, layout: Layout, prefix: str) -> Path:
    """Linked work trees share the file. Another store, layout or version of memgit gets its own."""
    from Stemmer import version as stemmer_version

    rules = [(rule.glob, rule.role.value, rule.dialect.value, rule.is_dated, rule.skips) for rule in layout.rules]
    depends_on = (_installed_code(), stemmer_version(), repo.prefix, rules, altered_parents(repo))
    digest = blake2b(ascii(depends_on).encode(), digest_size=6).hexdigest()
    return index_folder(repo) / f"{prefix}{digest}.sqlite"


def index_folder(repo: Repo) -> Path:
    return repo.common_dir / "memgit"


def altered_parents(repo: Repo) -> object:
    """Each of these changes the history of a commit, though not its id."""
    grafts = repo.common_dir / "info" / "grafts"
    grafted = grafts.read_bytes() if grafts.is_file() else b""
    return sorted(repo.shallow_commits), grafted, "GIT_NO_REPLACE_OBJECTS" in repo.env


@cache
def _installed_code() -> list[tuple[str, int, int]]:
    """Describe the modules that work out what is stored. A version number would have to be raised by hand."""
    return sorted(module for package in _DERIVING_PACKAGES for module in _modules_below(package))


def _modules_below(package: str) -> Iterator[tuple[str, int, int]]:
    with os.scandir(_PACKAGE / package) as files:
        for file in files:
            name = f"{package}/{file.name}"
            if file.name.endswith(".py"):
                status = file.stat()
                yield name, status.st_size, status.st_mtime_ns
            elif file.name != "__pycache__" and file.is_dir():
                yield from _modules_below(name)
