"""Changing a file without replacing it, so that a process which has it open goes on appending to the right one.

Appends never wait for us, and always go to the end. So the file's length is changed apart from its text, and
the difference is made up with blanks (`_` here, with `x` and `y` as another's appends):

    to grow     old x   ->  old x __ y   ->  newer x y      append blanks, then write over all up to their end
    to shrink   older x ->  new__ x      ->  new x __  ->  new x

Only the last cut can lose anything, if an append comes between looking at the length and cutting. So while
appends keep coming it is left out, and a line of blanks stays.

Unlike a rename, a write can stop halfway. Each is recorded first, so that `mend` can finish it.
"""

import base64
import errno
import json
import os
import time
from pathlib import Path

from memgit.engine.transaction.system import replace_file, temporary_for
from memgit.formats.text import decode
from memgit.git.repo import Repo

_QUIET_SECONDS = 0.05
_CUT_ATTEMPTS = 3


class OverwrittenError(Exception):
    """Somebody did more to the file than append to it."""


def rewrite(repo: Repo, file: Path, before: bytes, after: bytes) -> None:
    """Turn the `before` that a file begins with into `after`, and keep all that follows it."""
    with file.open("r+b", buffering=0) as stream:
        _OpenFile(repo, file, stream.fileno()).change(before, after)
    _record_file(repo).unlink(missing_ok=True)


def mend(repo: Repo) -> None:
    """Finish a write that was cut short, unless its file has been edited since."""
    record = _record_file(repo)
    temporary_for(record).unlink(missing_ok=True)
    if not record.exists():
        return
    name, *contents = json.loads(record.read_bytes())
    old, new = map(base64.b64decode, contents)
    file = repo.top / name
    if file.is_file() and not file.is_symlink():
        with file.open("r+b", buffering=0) as stream:
            _OpenFile(repo, file, stream.fileno()).finish(old, new)
    record.unlink()


class _OpenFile:
    def __init__(self, repo: Repo, file: Path, fd: int) -> None:
        self._repo = repo
        self._file = file
        self._fd = fd
        self._recorded: tuple[bytes, bytes] | None = None

    def change(self, before: bytes, after: bytes) -> None:
        if len(after) > len(before):
            self._grow(before, after)
        elif before.startswith(after) and self._read() == before and self._cut(len(before), len(after)):
            # This needed no record, so an append can be taken back on a full disk.
            return
        else:
            self._overwrite(before, after)
            self._close_gap(after, len(before))

    def finish(self, old: bytes, new: bytes) -> None:
        padded = _pad(new, len(old))
        current = self._read()[: len(old)]
        if len(current) < len(old):
            return
        if all(byte in pair for byte, *pair in zip(current, old, padded, strict=True)):
            self._write(padded)
            self._close_gap(new, len(old))

    def _grow(self, before: bytes, after: bytes) -> None:
        current = self._read()
        blanks = _blanks(len(after) - len(before), like=after)
        self._record(current + blanks, after + current[len(before) :])
        end = self._append(blanks)
        old = self._read()[:end]
        if not old.startswith(before):
            raise OverwrittenError
        appended = old[len(before) : -len(blanks)]
        self._overwrite(old, after + appended)

    def _append(self, blanks: bytes) -> int:
        """Add to the end, wherever that is by now, and return where the addition ends."""
        with self._file.open("ab", buffering=0) as stream:
            if not os.path.sameopenfile(stream.fileno(), self._fd):
                raise OverwrittenError
            count = stream.write(blanks)
            end = stream.tell()
        if count < len(blanks):
            self._cut(end, end - count)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(self._file))
        return end

    def _close_gap(self, text: bytes, end: int) -> None:
        """Take out the blanks between `text` and the offset `end`, if the appends pause."""
        for _ in range(_CUT_ATTEMPTS):
            if len(text) == end or self._cut(end, len(text)):
                return
            current = self._read()
            time.sleep(_QUIET_SECONDS)
            if self._read() != current or not current.startswith(_pad(text, end)):
                return
            text += current[end:]
            end = len(current)
            self._overwrite(current, text)

    def _cut(self, length: int, new_length: int) -> bool:
        """Shorten the file if it is still `length` long, and return whether it was."""
        if os.lseek(self._fd, 0, os.SEEK_END) != length:
            return False
        os.ftruncate(self._fd, new_length)
        os.fsync(self._fd)
        return True

    def _overwrite(self, old: bytes, new: bytes) -> None:
        """Write `new` over the `old` that the file begins with, and blanks over the rest of that."""
        self._record(old, new)
        if not self._read().startswith(old):
            raise OverwrittenError
        self._write(_pad(new, len(old)))

    def _record(self, old: bytes, new: bytes) -> None:
        if self._recorded != (old, new):
            name = self._file.relative_to(self._repo.top).as_posix()
            record = [name, base64.b64encode(old).decode(), base64.b64encode(new).decode()]
            replace_file(_record_file(self._repo), json.dumps(record).encode(), 0o600)
            self._recorded = (old, new)

    def _write(self, data: bytes) -> None:
        offset = 0
        while offset < len(data):
            offset += os.pwrite(self._fd, data[offset:], offset)
        os.fsync(self._fd)

    def _read(self) -> bytes:
        return os.pread(self._fd, os.fstat(self._fd).st_size, 0)


def _record_file(repo: Repo) -> Path:
    return repo.private_dir / "rewrite.json"


def _pad(text: bytes, length: int) -> bytes:
    return text + _blanks(length - len(text), like=text)


def _blanks(length: int, *, like: bytes) -> bytes:
    """Return one blank line of `length` bytes, in the encoding of the text `like`."""
    _, encoding = decode(like)
    line = (" " * length + encoding.newline).encode(encoding.codec)
    return line[len(line) - length :]
