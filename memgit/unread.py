"""What a command could not read of the conversations. The library only notes it; whoever is watching shows it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import chain

from memgit.model import Finding

unread: ContextVar[list[list[Finding]] | None] = ContextVar("unread", default=None)
"""The `Owner.problems` of each store that was asked."""


@contextmanager
def watching_unread() -> Iterator[list[Finding]]:
    """At the end, the list has the problems, `summarised`."""
    summary: list[Finding] = []
    of_stores: list[list[Finding]] = []
    token = unread.set(of_stores)
    try:
        yield summary
    finally:
        unread.reset(token)
        summary += summarised(chain.from_iterable(of_stores))


def summarised(problems: Iterable[Finding]) -> list[Finding]:
    """Return one finding for each cause, however many files share it."""
    by_cause: dict[str, dict[str | None, Finding]] = {}
    for problem in problems:
        by_cause.setdefault(problem.message, {})[problem.path] = problem
    summary = []
    for by_path in by_cause.values():
        first, *others = by_path.values()
        summary.append(
            replace(first, message=f"{first.message}, here and in {len(others):,} more") if others else first
        )
    return summary
