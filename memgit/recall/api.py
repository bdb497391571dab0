"""`Recall`: one method for each `recall` command. Each imports its own code, since hooks call `event` often."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memgit.engine.arguments import as_list, read_limit
from memgit.engine.workspace import Workspace, explains_os_errors
from memgit.errors import UsageError

if TYPE_CHECKING:
    import os
    from collections.abc import Callable, Sequence
    from datetime import datetime

    from memgit.engine.judging import Judging
    from memgit.model import Result
    from memgit.recall.commands import DueResult, SaveResult
    from memgit.recall.events import EventResult
    from memgit.recall.series import SeriesMatch


class Recall:
    """Notes that sum up conversations, kept in series."""

    def __init__(self, open_workspace: Callable[[], Workspace]) -> None:
        self._open = open_workspace

    @explains_os_errors
    def save(
        self,
        name: str,
        *,
        title: str,
        start: datetime | str,
        end: datetime | str,
        summary: str,
        decisions: Sequence[str] = (),
        outcome: str | None = None,
        pitfalls: Sequence[str] = (),
        skills: Sequence[str] = (),
        conversation: str | None = None,
        judging: Judging | None = None,
        dry_run: bool = False,
    ) -> SaveResult:
        """Write the next note of a series and its lines in the index, unless it has nothing new.

        A `conversation` that has a note already stays in that series, whatever `name` is.
        """
        from memgit.recall.commands import save
        from memgit.recall.drafts import make_draft

        workspace = self._open()
        texts = (summary, as_list(decisions), outcome, as_list(pitfalls), as_list(skills))
        draft = make_draft(title, start, end, *texts, conversation, workspace.now)
        return save(workspace, name, draft, judging, dry_run)

    @explains_os_errors
    def find(self, query: str = "", *, conversation: str | None = None, limit: int = 10) -> Sequence[SeriesMatch]:
        """Return the series that match by name and content, best first. A `conversation`'s own comes first."""
        from memgit.recall.activity import require_recall
        from memgit.recall.series import find_series

        if not query.strip() and not conversation:
            raise UsageError("empty", "there is nothing to look for", "give some words, or --conversation ID")
        snapshot = self._open().snapshot()
        require_recall(snapshot)
        return find_series(snapshot, query, conversation, read_limit(limit))

    @explains_os_errors
    def reindex(self, *, dry_run: bool = False) -> Result:
        """Rebuild the index from the notes, keeping its dates and remarks."""
        from memgit.recall.commands import reindex

        return reindex(self._open(), dry_run)

    @explains_os_errors
    def event(
        self,
        conversation: str,
        *,
        transcript: str | os.PathLike[str] | None = None,
        prompt: str | None = None,
        cron: bool = False,
        ended: bool = False,
        at: datetime | str | None = None,
        dry_run: bool = False,
    ) -> EventResult:
        """Record that a conversation was active, and notice a request to remember it. Nothing is committed.

        In a layout that has no recall notes this does nothing, so a hook may call it for any store.
        """
        from memgit.recall.events import record_event

        return record_event(self._open(), conversation, transcript, prompt, cron, ended, at, dry_run)

    @explains_os_errors
    def due(
        self,
        *,
        include_cron: bool = False,
        drop: Sequence[str] = (),
        judging: Judging | None = None,
        dry_run: bool = False,
    ) -> DueResult:
        """Have a judge write the notes that are due. Conversations in `drop` leave the queue without one."""
        from memgit.recall.commands import due

        return due(self._open(), include_cron, as_list(drop), judging, dry_run)
