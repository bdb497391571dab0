"""Progress of long work. The library only counts; whoever is watching decides what to show."""

from collections.abc import Callable, Iterator, Sequence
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
    show = watcher.get() if len(steps) >= _MIN_STEPS else None
    try:
        for done in range(0, len(steps), size):
            if show:
                show(f"{verb} {done:,} of {len(steps):,}")
            yield steps[done : done + size]
    finally:
        if show:
            show("")
