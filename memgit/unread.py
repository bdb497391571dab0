"""What a command could not read of the conversations.

A result that has findings lists it there, for programs. But `search` and `source` return none, and nor does a failure.
So the command line and the MCP server also watch for it here, and say it beside whatever the command gives.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from itertools import chain

from memgit.model import Finding

_watched: ContextVar[list[list[Finding]] | None] = ContextVar("unread", default=None)
"""The `Owner.problems` of each store that was asked."""


@contextmanager
def watching_unread() -> Iterator[list[Finding]]:
    """At the end, the list has the problems, `summarised`."""
    summary: list[Finding] = []
    of_stores: list[list[Finding]] = []
    token = _watched.set(of_stores)
    try:
        yield summary
    finally:
        _watched.reset(token)
        summary += summarised(chain.from_iterable(of_stores))


def watch(problems: list[Finding]) -> None:
    """`problems` may still grow."""
    if (of_stores := _watched.get()) is not None:
        of_stores.append(problems)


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
