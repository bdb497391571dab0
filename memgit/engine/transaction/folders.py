"""Moving what git never saw of a folder, such as keys, links and caches, after its files have moved."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from memgit.engine.transaction.system import remove_empty_folders
from memgit.store.files import is_linked


def carry_folders(root: Path, folders: Iterable[Sequence[str]]) -> None:
    """Rename all that is left in each old folder into the new one. This may be repeated after a crash.

    Nothing is overwritten or deleted, and the commits have landed, so what cannot move stays where it is.
    """
    for new, old in folders:
        if (root / old).is_dir() and not is_linked(root, old) and not is_linked(root, new):
            with suppress(OSError):
                _move_contents(root / old, root / new)
                remove_empty_folders(root, root / old)


def _move_contents(old: Path, new: Path) -> None:
    """Raises `OSError` if `old` does not end up empty."""
    new.mkdir(parents=True, exist_ok=True)
    for child in list(old.iterdir()):
        target = new / child.name
        if not target.is_symlink() and not target.exists():
            child.rename(target)
        elif _is_real_folder(child) and _is_real_folder(target):
            with suppress(OSError):
                _move_contents(child, target)
    old.rmdir()


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
