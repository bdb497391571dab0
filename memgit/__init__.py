"""Trace, check and undo the Markdown memory of AI agents.

What `__all__` lists is the public API. It is loaded on first use, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memgit.api.blame import Blame
    from memgit.api.check import CheckResult
    from memgit.api.entries import EntryResult, ForgetResult, NoteResult
    from memgit.api.flush import FlushResult
    from memgit.api.gc import GcResult
    from memgit.api.judging import Judging
    from memgit.api.recall_events import EventResult
    from memgit.api.recall_notes import DueResult, SaveResult
    from memgit.api.reflect import ReflectResult
    from memgit.api.report import Report
    from memgit.api.resolve import ResolveResult
    from memgit.api.search import Hit
    from memgit.api.setup import InitResult
    from memgit.api.skills import ClaimsResult, SweepResult
    from memgit.api.status import Status
    from memgit.api.store import Store
    from memgit.api.sync import SyncResult
    from memgit.api.upkeep import StampResult, WindowResult
    from memgit.errors import GitError, JudgeError, MemgitError, NotFoundError, RefusedError, UsageError
    from memgit.history.sources import Passage
    from memgit.history.timeline import Revision
    from memgit.jobs.recall.series import SeriesMatch
    from memgit.jobs.skills.catalog import Catalog
    from memgit.jobs.skills.library import Skill
    from memgit.jobs.window import Idle
    from memgit.meaning.relations import Relation, compare
    from memgit.model import Change, Entry, Finding, Question, Result
    from memgit.reflect.inventory import Inventory
    from memgit.reflect.summary import FleetResult

__all__ = [
    "Blame",
    "Catalog",
    "Change",
    "CheckResult",
    "ClaimsResult",
    "DueResult",
    "Entry",
    "EntryResult",
    "EventResult",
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
    "Revision",
    "SaveResult",
    "SeriesMatch",
    "Skill",
    "StampResult",
    "Status",
    "Store",
    "SweepResult",
    "SyncResult",
    "UsageError",
    "WindowResult",
    "compare",
]

_NAMES_BY_MODULE = {
    "api.blame": ("Blame",),
    "api.check": ("CheckResult",),
    "api.entries": ("EntryResult", "ForgetResult", "NoteResult"),
    "api.flush": ("FlushResult",),
    "api.gc": ("GcResult",),
    "api.judging": ("Judging",),
    "api.recall_events": ("EventResult",),
    "api.recall_notes": ("DueResult", "SaveResult"),
    "api.reflect": ("ReflectResult",),
    "api.report": ("Report",),
    "api.resolve": ("ResolveResult",),
    "api.search": ("Hit",),
    "api.setup": ("InitResult",),
    "api.skills": ("ClaimsResult", "SweepResult"),
    "api.status": ("Status",),
    "api.store": ("Store",),
    "api.sync": ("SyncResult",),
    "api.upkeep": ("StampResult", "WindowResult"),
    "errors": ("GitError", "JudgeError", "MemgitError", "NotFoundError", "RefusedError", "UsageError"),
    "history.sources": ("Passage",),
    "history.timeline": ("Revision",),
    "jobs.recall.series": ("SeriesMatch",),
    "jobs.skills.catalog": ("Catalog",),
    "jobs.skills.library": ("Skill",),
    "jobs.window": ("Idle",),
    "meaning.relations": ("Relation", "compare"),
    "model": ("Change", "Entry", "Finding", "Question", "Result"),
    "reflect.inventory": ("Inventory",),
    "reflect.summary": ("FleetResult",),
}


def __getattr__(name: str) -> Any:
    for module, names in _NAMES_BY_MODULE.items():
        if name in names:
            return getattr(import_module(f"memgit.{module}"), name)
    raise AttributeError(f"module 'memgit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
