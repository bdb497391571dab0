"""`Recall`: one method for each `recall` command. Each imports its own code, since hooks call `event` often."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memgit.engine.arguments import as_list
from memgit.engine.workspace import Workspace, explains_os_errors

if TYPE_CHECKING:
    import os
    from collections.abc import Callable, Sequence
    from datetime import datetime

    from memgit.engine.judging import Judging
    from memgit.model import Result
    from memgit.recall.due import DueResult
    from memgit.recall.event import EventResult
    from memgit.recall.find import SeriesMatch
    from memgit.recall.save import SaveResult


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
        from memgit.recall.drafts import make_draft
        from memgit.recall.save import save

        workspace = self._open()
        draft = make_draft(
            title=title,
            start=start,
            end=end,
            summary=summary,
            decisions=as_list(decisions),
            outcome=outcome,
            pitfalls=as_list(pitfalls),
            skills=as_list(skills),
            conversation=conversation,
            now=workspace.now,
        )
        return save(workspace, name, draft, judging, dry_run)

    @explains_os_errors
    def find(self, query: str = "", *, conversation: str | None = None, limit: int = 10) -> Sequence[SeriesMatch]:
        """Return the series that match by name and content, best first. A `conversation`'s own comes first."""
        from memgit.recall.find import find, require_query

        require_query(query, conversation)
        return find(self._open(), query, conversation, limit)

    @explains_os_errors
    def reindex(self, *, dry_run: bool = False) -> Result:
        """Rebuild the index from the notes, keeping its dates and remarks."""
        from memgit.recall.reindex import reindex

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
        from memgit.recall.event import record_event

        return record_event(
            self._open(),
            conversation,
            transcript=transcript,
            prompt=prompt,
            is_cron=cron,
            is_ended=ended,
            at=at,
            dry_run=dry_run,
        )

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
        from memgit.recall.due import due

        return due(self._open(), include_cron=include_cron, drop=as_list(drop), judging=judging, dry_run=dry_run)
