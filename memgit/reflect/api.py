"""`Reflect`: one method for each `reflect` command. Each imports its own code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memgit.engine.arguments import as_list
from memgit.engine.workspace import Workspace, explains_os_errors

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Unpack

    from memgit.reflect.commands import ReflectResult
    from memgit.reflect.inventory import Inventory
    from memgit.reflect.options import Options, PathLike
    from memgit.reflect.summary import FleetResult


class Reflect:
    """Cleanup of a HappyHerd home by staged agents, for one commander or for all.

    While agents run in the main thread, SIGINT, SIGTERM and SIGHUP wait until they have all been ended.
    """

    def __init__(self, open_workspace: Callable[[], Workspace]) -> None:
        self._open = open_workspace

    @explains_os_errors
    def inventory(self, source_roots: Sequence[PathLike]) -> Inventory:
        """List the files and items of a Claude memory corpus, with their digests. It needs no store."""
        from memgit.reflect.corpus import freeze_corpus

        return freeze_corpus(as_list(source_roots)).inventory

    @explains_os_errors
    def run(
        self, commander: PathLike, *, ignore_other_commanders: bool = False, **options: Unpack[Options]
    ) -> ReflectResult:
        """Have an agent go over the commander with that id or folder. A refused attempt raises, unpublished."""
        from memgit.reflect.commands import run_one

        return run_one(self._open, commander, options, ignores_others=ignore_other_commanders)

    @explains_os_errors
    def run_all(
        self,
        *,
        source_roots: Sequence[PathLike] = (),
        expected_count: int | None = None,
        max_concurrency: int | None = None,
        max_correction_rounds: int | None = None,
        **options: Unpack[Options],
    ) -> FleetResult:
        """Go over every commander, then audit and correct. Once an agent has started, failure is in the result."""
        from memgit.reflect.commands import run_all

        return run_all(
            self._open,
            options,
            source_roots=source_roots,
            expected_count=expected_count,
            max_concurrency=max_concurrency,
            max_correction_rounds=max_correction_rounds,
        )
