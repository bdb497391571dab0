"""Progress of long work. The library only counts; whoever is watching decides what to show."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

watcher: ContextVar[Callable[[str], None] | None] = ContextVar("watcher", default=None)
"""Is called with a line such as "tracing 3 of 80", and with "" when the work is over."""

_MIN_STEPS = 25
_MAX_UPDATES = 100


def counting(verb: str, steps: Sequence[T]) -> Iterator[T]:
    """Yield `steps`, telling the watcher how far along they are if there are many."""
    for page in counting_pages(verb, steps, len(steps) // _MAX_UPDATES + 1):
        yield from page


def counting_pages(verb: str, steps: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Like `counting`, for work that takes `size` steps at a time."""
    with tally(verb, len(steps)) as show:
        for done in range(0, len(steps), size):
            show(done)
            yield steps[done : done + size]


@contextmanager
def tally(verb: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Give a function to call with how many steps are done, for work that cannot list them beforehand."""
    show = watcher.get() if total is None or total >= _MIN_STEPS else None
    of_total = "" if total is None else f" of {total:,}"
    is_shown = False

    def count(done: int) -> None:
        nonlocal is_shown
        if show:
            is_shown = True
            show(f"{verb} {done:,}{of_total}")

    try:
        yield count
    finally:
        if show and is_shown:
            show("")
