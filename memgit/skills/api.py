"""`Skills`: one method for each `skills` command. Each imports its own code, since hooks call `record` often."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memgit.engine.arguments import as_list
from memgit.engine.workspace import Workspace, explains_os_errors

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from memgit.engine.judging import Judging
    from memgit.model import Result
    from memgit.skills.catalog import Catalog
    from memgit.skills.claims import ClaimsResult
    from memgit.skills.library import Skill
    from memgit.skills.sweep import SweepResult


class Skills:
    """A store's SKILL.md skills. Wherever a `name` is asked for, the skill's folder does as well."""

    def __init__(self, open_workspace: Callable[[], Workspace]) -> None:
        self._open = open_workspace

    @explains_os_errors
    def list(self) -> Sequence[Skill]:
        """Return every skill, archived ones too."""
        from memgit.skills.library import open_library

        return open_library(self._open()).skills

    @explains_os_errors
    def catalog(self, *, stale: str | None = None) -> Catalog:
        """Return the list for a prompt. `stale` is `hide` or `last`, and overrides the setting."""
        from memgit.skills.catalog import catalog, read_stale_option

        hide_stale = read_stale_option(stale)
        return catalog(self._open(), hide_stale)

    @explains_os_errors
    def record(self, name: str, *, event: str = "use", dry_run: bool = False) -> Result:
        """Count a `view`, `use`, `success` or `patch`. Only reviving a stale skill makes a commit.

        `confirm` is the success of a use that was counted already.
        """
        from memgit.skills.states import record_event, require_event

        require_event(event)
        return record_event(self._open(), name, event, dry_run)

    @explains_os_errors
    def pin(self, name: str, *, dry_run: bool = False) -> Result:
        """Keep a skill active however long it is idle."""
        from memgit.skills.states import set_pinned

        return set_pinned(self._open(), name, pinned=True, dry_run=dry_run)

    @explains_os_errors
    def unpin(self, name: str, *, dry_run: bool = False) -> Result:
        """Let a skill age again."""
        from memgit.skills.states import set_pinned

        return set_pinned(self._open(), name, pinned=False, dry_run=dry_run)

    @explains_os_errors
    def archive(self, name: str, *, dry_run: bool = False) -> Result:
        """Move a skill's whole folder into the archive."""
        from memgit.skills.moves import archive

        return archive(self._open(), name, dry_run)

    @explains_os_errors
    def restore(self, name: str, *, dry_run: bool = False) -> Result:
        """Make a stale or archived skill active, in the category that it had."""
        from memgit.skills.moves import restore

        return restore(self._open(), name, dry_run)

    @explains_os_errors
    def sweep(self, *, dry_run: bool = False) -> SweepResult:
        """Mark idle skills stale, archive those idle for longer, and suggest which to restore."""
        from memgit.skills.sweep import sweep

        return sweep(self._open(), dry_run)

    @explains_os_errors
    def claims(
        self,
        *,
        confirm: Sequence[str] = (),
        retire: Sequence[str] = (),
        judging: Judging | None = None,
        dry_run: bool = False,
    ) -> ClaimsResult:
        """Find negative claims, and ask about the expired ones. `confirm` and `retire` decide claims by id."""
        from memgit.skills.claims import review_claims

        return review_claims(self._open(), as_list(confirm), as_list(retire), judging, dry_run)
