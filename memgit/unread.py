"""What a command could not read of the conversations. The library only notes it; whoever is watching shows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from memgit.model import Finding

unread: ContextVar[list[list[Finding]] | None] = ContextVar("unread", default=None)
"""The `Owner.problems` of each store that was asked."""


@contextmanager
def watching_unread() -> Iterator[list[Finding]]:
    """At the end, the list has one finding for each cause, however many files share it."""
    summary: list[Finding] = []
    of_stores: list[list[Finding]] = []
    token = unread.set(of_stores)
    try:
        yield summary
    finally:
        unread.reset(token)
        by_cause: dict[str, dict[str | None, Finding]] = {}
        for problems in of_stores:
            for problem in problems:
                by_cause.setdefault(problem.message, {})[problem.path] = problem
        for by_path in by_cause.values():
            first, *others = by_path.values()
            summary.append(replace(first, path=f"{first.path} and {len(others):,} more") if others else first)
