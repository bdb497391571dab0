"""Writing the files of excerpts: one writer at a time, and for their owner's eyes only."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from memgit.conversations.excerpts import (
    Excerpt,
    Kept,
    describe_unreadable,
    excerpt_folder,
    file_name,
    format_kept,
    list_files,
    parse_kept,
)
from memgit.engine.transaction.system import hold_lock, replace_file
from memgit.git.repo import Repo
from memgit.model import Finding

_FOLDER_MODE = 0o700
_FILE_MODE = 0o600


class ExcerptFiles:
    """The excerpts of a repository. A file that cannot be read is told to `problems`."""

    def __init__(self, repo: Repo) -> None:
        self.folder = excerpt_folder(repo.common_dir)
        self.problems: list[Finding] = []

    def conversations(self) -> list[str]:
        return list(list_files(self.folder))

    def read(self, conversation: str) -> Kept | None:
        """Return None for a file that cannot be read, and so must not be added to."""
        file = self.folder / file_name(conversation)
        if not file.exists():
            return Kept(conversation)
        kept = parse_kept(conversation, file.read_bytes())
        if kept is None:
            self.problems.append(describe_unreadable(file))
        return kept

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this from reading a file to writing it. Linked work trees share the files, and not the store's lock."""
        self._make_folder()
        with hold_lock(self.folder.with_name("excerpts-lock")):
            yield

    def write(self, kept: Kept) -> None:
        replace_file(self.folder / file_name(kept.conversation), format_kept(kept), _FILE_MODE)

    def keep(self, conversation: str, excerpts: Iterable[Excerpt]) -> None:
        with self.locked():
            before = self.read(conversation)
            if before and (after := before.adding(excerpts)) != before:
                self.write(after)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Lend a folder that is as private as the excerpts, and that a purge finds if a kill leaves it."""
        import tempfile

        self._make_folder()
        with tempfile.TemporaryDirectory(prefix=".", dir=self.folder, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def remove_leftovers(self) -> None:
        """Remove the temporary files and scratch folders of runs that were killed."""
        import shutil

        for leftover in set(self.folder.iterdir()) - set(list_files(self.folder).values()):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink()

    def _make_folder(self) -> None:
        self.folder.mkdir(_FOLDER_MODE, parents=True, exist_ok=True)
