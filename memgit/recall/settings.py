"""Whether a store keeps recall notes, and the settings under `[recall]`."""

from typing import NamedTuple

from memgit.errors import RefusedError
from memgit.store.layouts import CONFIG_PATH, Role
from memgit.store.settings import read_table
from memgit.store.snapshot import Snapshot


class RecallSettings(NamedTuple):
    idle_minutes: int = 60
    include_cron: bool = False
    request_phrases: tuple[str, ...] = ()
    remind_agent: bool = True
    max_conversations: int = 20
    max_transcript_chars: int = 16_000


def recall_settings(snapshot: Snapshot) -> RecallSettings:
    return read_table(RecallSettings(), snapshot.settings.tables.get("recall", {}), "recall")


def has_recall(snapshot: Snapshot) -> bool:
    return snapshot.layout.first(Role.RECALL) is not None


def require_recall(snapshot: Snapshot) -> None:
    if not has_recall(snapshot):
        raise RefusedError(
            "no-recall",
            f"the {snapshot.layout.name} layout has no recall notes; nothing changed",
            # Without a folder of its own, this `init` would change the layout of the store at hand.
            "name a Hermes home with --root, or start a new store with `memgit -C FOLDER init --layout recall`",
            f"this store's layout is set in {CONFIG_PATH}" if snapshot.settings.layout else "",
        )
