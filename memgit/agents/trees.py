"""Reading folders that someone else may have tampered with: no symlink is followed, and no pipe is waited on."""

import hashlib
import os
import stat
from pathlib import Path

from memgit.errors import RefusedError
from memgit.store.files import MAX_FILE_BYTES


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def list_leaves(folder: Path) -> list[str]:
    """Return the sorted relative paths of all below `folder` that is not a real folder itself."""
    leaves, pending = [], [""]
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
    with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as stream:
        is_small = os.fstat(stream.fileno()).st_size <= max_bytes
        data = stream.read(max_bytes + 1) if is_small else b""
    if not is_small or len(data) > max_bytes:
        raise RefusedError("limit", f"{file} is larger than {max_bytes >> 20} MiB", "make it smaller, then try again")
    return data
