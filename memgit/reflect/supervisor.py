"""Running agents side by side under one deadline, and stopping them all on a signal.

Each agent runs in a thread that owns its process group and its staging folder. Python runs signal
handlers in the main thread only, so no number of signals can cut a thread's clean-up short. A
signal is held back until the threads have ended, and then delivered to whoever handled it before.

SIGKILL cannot be handled: the agents then run on, and their folders stay in the temporary directory.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from memgit.errors import RefusedError

T = TypeVar("T")

MAX_CONCURRENCY = 3
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_POLL_SECONDS = 0.1


class Interrupted(BaseException):
    """Unwinds a run after a signal. It never leaves the supervisor's `with` block."""


class Supervisor:
    """Handles the signals for as long as its `with` block lasts. The deadline counts from its creation."""

    def __init__(self, timeout_seconds: float | None) -> None:
        self.cancelled = threading.Event()
        self._deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
        self._earlier_handlers: dict[int, Any] = {}
        self._signal: int | None = None
        self._is_stopping = False
        self._is_interruptible = False

    def __enter__(self) -> Self:
        if threading.current_thread() is not threading.main_thread():
            return self
        for number in _SIGNALS:
            # An ignored signal stays ignored. None is a handler from outside Python, which could not be put back.
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                self._earlier_handlers[number] = signal.signal(number, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, handler)
        if self._signal is not None:
            signal.raise_signal(self._signal)
            # The earlier handler has let the process live.
            raise RefusedError("cancelled", "a signal stopped the run", "`memgit log` shows what was published")

    @property
    def seconds_left(self) -> float | None:
        """0 once the deadline has passed, and None if there is none."""
        if self._deadline is None:
            return None
        return max(self._deadline - time.monotonic(), 0.0)

    def check(self) -> None:
        """Raise `Interrupted` if the run is being stopped."""
        if self._is_stopping:
            raise Interrupted

    def run_batch(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """Run the tasks side by side, and return their results. Even if this raises, every task has ended."""
        assert len(tasks) <= MAX_CONCURRENCY
        self.check()
        with ThreadPoolExecutor(MAX_CONCURRENCY) as pool:
            try:
                futures = [pool.submit(task) for task in tasks]
                while wait(futures, _POLL_SECONDS).not_done:
                    continue
            except BaseException:
                self._stop()
                raise
        self.check()
        return [future.result() for future in futures]

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Let the first signal raise at once, so that a transaction is taken back. Later ones are ignored."""
        self._is_interruptible = True
        try:
            self.check()
            yield
        finally:
            self._is_interruptible = False

    def _on_signal(self, number: int, _frame: object) -> None:
        if self._signal is None:
            self._signal = number
            self._stop()
            if self._is_interruptible:
                raise Interrupted

    def _stop(self) -> None:
        # A handler may run inside `Event.set`, whose lock is not reentrant.
        if not self._is_stopping:
            self._is_stopping = True
            self.cancelled.set()
