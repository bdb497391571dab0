"""Reading folders that someone else may have tampered with: no symlink is followed, and no pipe is waited on."""

import hashlib
import os
import stat
from pathlib import Path

from memgit.errors import RefusedError
from memgit.store.files import MAX_FILE_BYTES

_MIB = 1024 * 1024


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def list_leaves(folder: Path) -> list[str]:
    """Return the sorted relative paths of everything below `folder` but real folders. A link to a folder is a leaf."""
    leaves = []
    pending = [""]
    while pending:
        prefix = pending.pop()
        with os.scandir(folder / prefix) as children:
            for child in children:
                if child.is_dir(follow_symlinks=False):
                    pending.append(f"{prefix}{child.name}/")
                else:
                    leaves.append(prefix + child.name)
    return sorted(leaves)


def read_regular(file: Path, max_bytes: int = MAX_FILE_BYTES) -> bytes | None:
    """Return None for a file that is missing, a symlink or not regular. One past `max_bytes` is an error."""
    try:
        if not stat.S_ISREG(file.lstat().st_mode):
            return None
    except (FileNotFoundError, NotADirectoryError):
        return None
    # A link or a pipe may have taken the file's place since that look, and the file may grow while it is read.
    descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    with os.fdopen(descriptor, "rb") as stream:
        if os.fstat(descriptor).st_size <= max_bytes:
            data = stream.read(max_bytes + 1)
            if len(data) <= max_bytes:
                return data
    raise RefusedError("limit", f"{file} is larger than {max_bytes // _MIB} MiB", "make it smaller, then try again")
