"""Trace, check and undo the Markdown memory of AI agents.

What `__all__` lists is the public API. It is loaded on first use, so that commands start quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memgit.api.judging import Judging
    from memgit.api.store import Store
    from memgit.errors import GitError, JudgeError, MemgitError, NotFoundError, RefusedError, UsageError
    from memgit.meaning.relations import Relation, compare
    from memgit.model import Change, Entry, Finding, Question, Result

__all__ = [
    "Change",
    "Entry",
    "Finding",
    "GitError",
    "JudgeError",
    "Judging",
    "MemgitError",
    "NotFoundError",
    "Question",
    "RefusedError",
    "Relation",
    "Result",
    "Store",
    "UsageError",
    "compare",
]

_MODULES = ("memgit.errors", "memgit.model", "memgit.meaning.relations", "memgit.api.store", "memgit.api.judging")


def __getattr__(name: str) -> Any:
    if name in __all__:
        return next(getattr(module, name) for module in map(import_module, _MODULES) if hasattr(module, name))
    raise AttributeError(f"module 'memgit' has no attribute {name!r}")
