"""Trace, check and undo the Markdown memory of AI agents.

What `__all__` lists is the public API. It is loaded on first use, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memgit.api import Store
    from memgit.commands.add import EntryResult
    from memgit.commands.blame import Blame
    from memgit.commands.check.command import CheckResult
    from memgit.commands.diff.command import Diff
    from memgit.commands.excerpts import ExcerptsResult
    from memgit.commands.forget import ForgetResult
    from memgit.commands.note import NoteResult
    from memgit.commands.resolve.command import ResolveResult
    from memgit.commands.search import Hit
    from memgit.commands.setup import InitResult
    from memgit.commands.sourced import SourcedEntry
    from memgit.commands.verify.command import VerifyResult
    from memgit.engine.judging import Judging
    from memgit.errors import GitError, JudgeError, MemgitError, NotFoundError, RefusedError, UsageError
    from memgit.history.evidence.kind import Passage
    from memgit.history.revisions import Revision
    from memgit.model import Change, Entry, Finding, Question, Result
    from memgit.recall.due import DueResult
    from memgit.recall.event import EventResult
    from memgit.recall.find import SeriesMatch
    from memgit.recall.save import SaveResult
    from memgit.reflect.commands import ReflectResult
    from memgit.reflect.inventory import Inventory
    from memgit.reflect.summary import FleetResult
    from memgit.report.command import Report
    from memgit.review.command import Review
    from memgit.skills.catalog import Catalog
    from memgit.skills.claims import ClaimsResult
    from memgit.skills.library import Skill
    from memgit.skills.sweep import SweepResult
    from memgit.status.command import Status
    from memgit.store.window import Idle
    from memgit.sync.command import SyncResult
    from memgit.text.relations import Relation, compare
    from memgit.upkeep.flush.command import FlushResult
    from memgit.upkeep.gc.command import GcResult
    from memgit.upkeep.rotation import WindowResult
    from memgit.upkeep.stamping import StampResult

__all__ = [
    "Blame",
    "Catalog",
    "Change",
    "CheckResult",
    "ClaimsResult",
    "Diff",
    "DueResult",
    "Entry",
    "EntryResult",
    "EventResult",
    "ExcerptsResult",
    "Finding",
    "FleetResult",
    "FlushResult",
    "ForgetResult",
    "GcResult",
    "GitError",
    "Hit",
    "Idle",
    "InitResult",
    "Inventory",
    "JudgeError",
    "Judging",
    "MemgitError",
    "NotFoundError",
    "NoteResult",
    "Passage",
    "Question",
    "ReflectResult",
    "RefusedError",
    "Relation",
    "Report",
    "ResolveResult",
    "Result",
    "Review",
    "Revision",
    "SaveResult",
    "SeriesMatch",
    "Skill",
    "SourcedEntry",
    "StampResult",
    "Status",
    "Store",
    "SweepResult",
    "SyncResult",
    "UsageError",
    "VerifyResult",
    "WindowResult",
    "compare",
]

_NAMES_BY_MODULE = {
    "api": ("Store",),
    "commands.blame": ("Blame",),
    "commands.check.command": ("CheckResult",),
    "commands.verify.command": ("VerifyResult",),
    "commands.add": ("EntryResult",),
    "commands.diff.command": ("Diff",),
    "commands.excerpts": ("ExcerptsResult",),
    "commands.forget": ("ForgetResult",),
    "commands.note": ("NoteResult",),
    "commands.resolve.command": ("ResolveResult",),
    "commands.search": ("Hit",),
    "commands.setup": ("InitResult",),
    "commands.sourced": ("SourcedEntry",),
    "engine.judging": ("Judging",),
    "errors": ("GitError", "JudgeError", "MemgitError", "NotFoundError", "RefusedError", "UsageError"),
    "history.evidence.kind": ("Passage",),
    "history.revisions": ("Revision",),
    "model": ("Change", "Entry", "Finding", "Question", "Result"),
    "recall.due": ("DueResult",),
    "recall.event": ("EventResult",),
    "recall.find": ("SeriesMatch",),
    "recall.save": ("SaveResult",),
    "reflect.commands": ("ReflectResult",),
    "reflect.inventory": ("Inventory",),
    "reflect.summary": ("FleetResult",),
    "report.command": ("Report",),
    "review.command": ("Review",),
    "skills.catalog": ("Catalog",),
    "skills.claims": ("ClaimsResult",),
    "skills.library": ("Skill",),
    "skills.sweep": ("SweepResult",),
    "status.command": ("Status",),
    "store.window": ("Idle",),
    "sync.command": ("SyncResult",),
    "text.relations": ("Relation", "compare"),
    "upkeep.flush.command": ("FlushResult",),
    "upkeep.gc.command": ("GcResult",),
    "upkeep.rotation": ("WindowResult",),
    "upkeep.stamping": ("StampResult",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"memgit.{module}"), name)
    raise AttributeError(f"module 'memgit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
