"""Running a program that we do not trust to finish, to stay quiet, or to clean up after itself."""

import os
import re
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

from memgit.errors import RefusedError

INSIDE_VARIABLE = "MEMGIT_INSIDE"
"""Set for every child, so that memgit's own hooks do nothing when a judge or an agent sets them off."""

MAX_OUTPUT_BYTES = 4 * 1024 * 1024
_PASS_VARIABLE = "MEMGIT_PASS_ENV"
_BASIC_VARIABLES = (
    "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME "
    "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy "
    "ALL_PROXY all_proxy DO_NOT_TRACK"
).split()
_GRACE_SECONDS = 1.0
_POLL_SECONDS = 0.05
_CHUNK_BYTES = 65_536


class Stop(Enum):
    """Why a program did not end by itself."""

    NOT_STARTED = "could not be started"
    DEADLINE = "ran past its deadline"
    OUTPUT = "printed too much"
    CANCELLED = "was cancelled"


@dataclass(frozen=True)
class Finished:
    """How a program ended. `status` is None if it never started."""

    status: int | None
    stdout: bytes
    stderr: bytes
    stop: Stop | None = None

    @property
    def problem(self) -> str | None:
        """Complete the sentence "The program ...", or return None if it succeeded."""
        if self.stop:
            return self.stop.value
        return f"exited with status {self.status}" if self.status else None


def child_environment(env: Mapping[str, str], extra_names: Iterable[str] = ()) -> dict[str, str]:
    """Keep the basics, `extra_names`, which may be globs, and the variables that the user lists in MEMGIT_PASS_ENV."""
    users_names = re.findall(r"\w+", env.get(_PASS_VARIABLE, ""))
    globs = (*_BASIC_VARIABLES, *extra_names, *users_names)
    kept = {name: value for name, value in env.items() if any(fnmatchcase(name, glob) for glob in globs)}
    kept[INSIDE_VARIABLE] = "1"
    return kept


def settings_folder(env: Mapping[str, str], variable: str, default_name: str) -> Path:
    """Return where a program keeps the user's settings: in the folder that `variable` names, or else in the home."""
    if env.get(variable):
        return Path(env[variable]).absolute()
    return Path(env.get("HOME") or Path.home()).absolute() / default_name


def unusable_settings(path: Path, problem: str) -> RefusedError:
    """Without the user's settings, a program would fall back on a provider that they did not choose."""
    message = f"{path} {problem}, so the provider to ask is not known"
    return RefusedError("agent-failed", message, "correct that, and try again")


def run_process(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    cwd: Path | None = None,
    stdin: bytes = b"",
    timeout_seconds: float | None,
    max_output_bytes: int = MAX_OUTPUT_BYTES,
    cancelled: threading.Event | None = None,
) -> Finished:
    """Run a program in a process group of its own, and end that whole group however this returns.

    Setting `cancelled` from another thread stops it, or keeps it from starting.
    """
    if cancelled and cancelled.is_set():
        return Finished(None, b"", b"", Stop.CANCELLED)
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
    except (OSError, ValueError) as error:
        return Finished(None, b"", str(error).encode("utf-8", "replace"), Stop.NOT_STARTED)
    with child:
        try:
            deadline = None if timeout_seconds is None else time.monotonic() + timeout_seconds
            pipes = _Pipes(child, stdin)
            stop = pipes.exchange(deadline, max_output_bytes, cancelled)
        finally:
            _end_group(child)
    return Finished(child.returncode, bytes(pipes.stdout), bytes(pipes.stderr), stop)


class _Pipes:
    """Feeds a child's stdin and collects its output, without ever blocking on either."""

    def __init__(self, child: "subprocess.Popen[bytes]", stdin: bytes) -> None:
        self._child = child
        self._unsent = memoryview(stdin)
        self.stdout = bytearray()
        self.stderr = bytearray()

    def exchange(self, deadline: float | None, max_output_bytes: int, cancelled: threading.Event | None) -> Stop | None:
        """Return None once the child has ended, or else the reason to stop it."""
        child = self._child
        assert child.stdin and child.stdout and child.stderr
        os.set_blocking(child.stdin.fileno(), False)
        with selectors.DefaultSelector() as selector:
            selector.register(child.stdin, selectors.EVENT_WRITE)
            selector.register(child.stdout, selectors.EVENT_READ, self.stdout)
            selector.register(child.stderr, selectors.EVENT_READ, self.stderr)
            while True:
                # A descendant may keep the pipes open, so the end of the leader is the end, once they are drained.
                has_ended = child.poll() is not None
                ready = selector.select(0 if has_ended else _POLL_SECONDS)
                for key, _ in ready:
                    if key.fileobj is child.stdin:
                        self._send(selector, child.stdin)
                    else:
                        self._receive(selector, key)

                if len(self.stdout) + len(self.stderr) > max_output_bytes:
                    return Stop.OUTPUT
                if has_ended and not ready:
                    return None
                if cancelled and cancelled.is_set():
                    return Stop.CANCELLED
                if deadline is not None and time.monotonic() > deadline:
                    return Stop.DEADLINE

    def _send(self, selector: selectors.BaseSelector, stdin: IO[bytes]) -> None:
        """Write one chunk. Close the pipe once all is sent, or the child has stopped reading."""
        try:
            sent_bytes = os.write(stdin.fileno(), self._unsent[:_CHUNK_BYTES])
        except BlockingIOError:
            sent_bytes = 0
        except BrokenPipeError:
            sent_bytes = len(self._unsent)
        self._unsent = self._unsent[sent_bytes:]
        if not self._unsent:
            selector.unregister(stdin)
            stdin.close()

    def _receive(self, selector: selectors.BaseSelector, key: selectors.SelectorKey) -> None:
        """Read one chunk into the buffer that the pipe was registered with."""
        if chunk := os.read(key.fd, _CHUNK_BYTES):
            key.data.extend(chunk)
        else:
            selector.unregister(key.fileobj)


def _end_group(child: "subprocess.Popen[bytes]") -> None:
    """Ask first, and then kill what is left, since a descendant may ignore TERM."""
    try:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.wait(_GRACE_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
