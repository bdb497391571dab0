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
    show = watcher.get()
    if show is None or len(steps) < _MIN_STEPS:
        yield from steps
        return
    steps_per_update = len(steps) // _MAX_UPDATES + 1
    try:
        for done, step in enumerate(steps):
            if done % steps_per_update == 0:
                show(f"{verb} {done:,} of {len(steps):,}")
            yield step
    finally:
        show("")
