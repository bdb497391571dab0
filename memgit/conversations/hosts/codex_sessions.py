"""Which of Codex's rollouts are a store's own: all those of its home, or those begun in its checkout."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from memgit.conversations.places import (
    DirEntry,
    begun_in,
    checkout_of,
    home_of_store,
    jsonl_files_below,
    list_folder,
    open_transcript,
    records_in,
)
from memgit.conversations.problems import MAX_ROW_BYTES
from memgit.conversations.transcript import Owner, Transcript
from memgit.conversations.turns import Turn
from memgit.formats.structured import load_json
from memgit.patterns import lazy_pattern
from memgit.store.codex_home import codex_home

if TYPE_CHECKING:
    from memgit.conversations.hosts.codex import Rollout

_FOLDERS = ("sessions", "archived_sessions")
# Below `sessions` are the year, the month and the day.
_DEPTH = 3
_NAME = lazy_pattern(r"rollout-(?:\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-)?(?P<id>.+)\.jsonl")


def find_transcripts(owner: Owner) -> Iterator[Transcript]:
    users_home = Path(codex_home(owner.env))
    home = home_of_store(owner, users_home) if owner.layout.name == "codex" else None
    files = _rollouts(home, owner, is_users=home == users_home) if home else []
    if home != users_home and list_folder(users_home, owner) and (checkout := checkout_of(owner)):
        files += begun_in(_rollouts(users_home, owner, is_users=True), checkout.holds, owner)
    for file in files:
        if named := _NAME.fullmatch(file.name):
            yield from open_transcript(file, named["id"], RolloutReader(file.path), owner)


def _rollouts(home: Path, owner: Owner, *, is_users: bool) -> list[DirEntry]:
    folders = [records_in(home, name, owner, is_users=is_users) for name in _FOLDERS]
    return [file for folder in folders if folder for file in jsonl_files_below(folder, owner, _DEPTH)]


class RolloutReader:
    """Reads the rows of one file. It looks at the first only when another is wanted."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __call__(self, conversation: str, record: Mapping[str, Any]) -> list[Turn] | None:
        return self.rollout.read_record(conversation, record)

    @cached_property
    def rollout(self) -> "Rollout":
        from memgit.conversations.hosts.codex import Rollout

        with suppress(OSError), Path(self._path).open("rb") as stream:
            return Rollout.from_first_row(load_json(stream.readline(MAX_ROW_BYTES).decode("utf-8", "replace")))
        return Rollout()
