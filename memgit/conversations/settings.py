"""The settings under `[conversations]`. The file is tracked, so none of them lets private text out."""

from typing import NamedTuple

from memgit.store.settings import Settings, read_table


class ConversationSettings(NamedTuple):
    read: bool = True
    """Whether the hosts' records are read at all."""
    excerpts: bool = True
    """Whether an excerpt is kept of the turn that an entry came from."""
    brief: bool = True
    """Whether a conversation starts with word of the memories that are wrong."""


def conversation_settings(settings: Settings) -> ConversationSettings:
    return read_table(ConversationSettings(), settings.tables.get("conversations", {}), "conversations")
