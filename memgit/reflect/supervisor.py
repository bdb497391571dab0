"""Running agents side by side under one deadline, and stopping them all on a signal.

Each agent runs in a thread that owns its process group and its staging folder. Python runs signal
handlers in the main thread only, so no number of signals can cut a thread's clean-up short. A
signal is held back until the threads have ended, and then delivered to whoever handled it before.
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
    def __init__(self, timeout_seconds: float | None) -> None:
        self.cancelled = threading.Event()
        self._deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
        self._handlers: dict[int, Any] = {}
        self._signal: int | None = None
        self._is_stopping = False
        self._raises = False

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            heeded = (number for number in _SIGNALS if signal.getsignal(number) not in (signal.SIG_IGN, None))
            self._handlers = {number: signal.signal(number, self._on_signal) for number in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._signal is not None:
            signal.raise_signal(self._signal)
            raise RefusedError("cancelled", "a signal stopped the run", "`memgit log` shows what was published")

    @property
    def seconds_left(self) -> float | None:
        return None if self._deadline is None else max(self._deadline - time.monotonic(), 0.0)

    def check(self) -> None:
        if self._is_stopping:
            raise Interrupted

    def run_batch(self, tasks: Sequence[Callable[[], T]]) -> list[T]:
        """Run the tasks at once. However this ends, all of them have."""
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
        """Let the first signal raise at once, so that a transaction is taken back. Later ones leave it in peace."""
        self._raises = True
        try:
            self.check()
            yield
        finally:
            self._raises = False

    def _on_signal(self, number: int, _frame: object) -> None:
        if self._signal is None:
            self._signal = number
            self._stop()
            if self._raises:
                raise Interrupted

    def _stop(self) -> None:
        # A handler may run inside `Event.set`, whose lock is not reentrant.
        if not self._is_stopping:
            self._is_stopping = True
            self.cancelled.set()
