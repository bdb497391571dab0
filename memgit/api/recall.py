"""`Recall`: one method for each `recall` command. Each imports its own code, since hooks call `event` often."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memgit.api.workspace import Workspace, explains_os_errors

if TYPE_CHECKING:
    import os
    from collections.abc import Callable
    from datetime import datetime

    from memgit.api.recall_events import EventResult


class Recall:
    """Notes that sum up conversations, kept in series."""

    def __init__(self, open_workspace: Callable[[], Workspace]) -> None:
        self._open = open_workspace

    @explains_os_errors
    def event(
        self,
        conversation: str,
        *,
        transcript: str | os.PathLike[str] | None = None,
        prompt: str | None = None,
        is_cron: bool = False,
        is_end: bool = False,
        at: datetime | None = None,
        dry_run: bool = False,
    ) -> EventResult:
        """Record that a conversation was active, and notice a request to remember it. Nothing is committed.

        In a layout that has no recall notes this does nothing, so a hook may call it for any store.
        """
        from memgit.api.recall_events import record_event

        return record_event(self._open(), conversation, transcript, prompt, is_cron, is_end, at, dry_run)
