"""Having git compare lines that need not be in the repository, such as those of an untracked file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memgit.git.objects import FILE_MODE
from memgit.git.repo import Repo

if TYPE_CHECKING:
    from unidiff.patch import Hunk

_PATCH_OPTIONS = ("-p", "-U3", "--text", "--no-renames", "--diff-algorithm=histogram", "--no-indent-heuristic")


def compare_lines(repo: Repo, files: Sequence[tuple[Sequence[str], Sequence[str]]]) -> list[list["Hunk"]]:
    """Return the hunks between the old and new lines of each file. They hold line numbers, and not the lines' text.

    Git is given a number for each file and each distinct line, in a scratch object store. So the repository is
    not written to, no secret reaches the disk, and unidiff meets no odd name, encoding or line ending.
    """
    if not files:
        return []
    import tempfile

    from unidiff.patch import PatchSet

    numbers: dict[str, int] = {}
    with tempfile.TemporaryDirectory(prefix="memgit-") as folder:
        old_tree = _write_tree(repo, Path(folder, "old"), [_numbered(old, numbers) for old, _ in files])
        new_tree = _write_tree(repo, Path(folder, "new"), [_numbered(new, numbers) for _, new in files])
        patch = repo.run("diff-tree", *_PATCH_OPTIONS, old_tree, new_tree, extra_env=_objects_in(Path(folder)))
    hunks = {int(file.path): list(file) for file in PatchSet(patch.decode())}
    return [hunks.get(position, []) for position in range(len(files))]


def _numbered(lines: Sequence[str], numbers: dict[str, int]) -> str:
    return "".join(f"{numbers.setdefault(line, len(numbers))}\n" for line in lines)


def _write_tree(repo: Repo, folder: Path, texts: Sequence[str]) -> str:
    """Store the texts as files named 0, 1, 2 and so on, in the object store above `folder`."""
    folder.mkdir()
    listing = ""
    for position, text in enumerate(texts):
        (folder / str(position)).write_text(text, "ascii")
        listing += f"{folder}/{position}\n"
    env = _objects_in(folder.parent)
    ids = repo.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=os.fsencode(listing), extra_env=env)
    records = [f"{FILE_MODE} blob {blob}\t{position}\n" for position, blob in enumerate(ids.decode().split())]
    return repo.run("mktree", stdin="".join(records).encode(), extra_env=env).decode().strip()


def _objects_in(folder: Path) -> dict[str, str]:
    return {"GIT_OBJECT_DIRECTORY": str(folder)}
