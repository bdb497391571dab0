"""Reading the arguments that several methods share, so that each means the same everywhere."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TypeVar

from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.refs import require_refs
from memgit.store.snapshot import Snapshot

T = TypeVar("T")


def as_list(values: Iterable[T]) -> list[T]:
    """Take a lone string or path as one value, and not as its characters."""
    if isinstance(values, str | os.PathLike):
        return [values]  # type: ignore[list-item]
    return list(values)


def read_limit(limit: int) -> int | None:
    """Return where a slice stops. A limit of 0 means all."""
    if limit and limit < 0:
        raise UsageError("usage", "the limit cannot be negative", "give 0 for all")
    return limit or None


def refuse_future(since: date | None, today: date) -> None:
    if since and since > today:
        raise UsageError("bad-date", f"--since {since} is in the future", f"give a day up to {today}")


def resolve_sources(workspace: Workspace, snapshot: Snapshot, sources: Sequence[str]) -> list[str]:
    """Return refs in their canonical spelling, or raise for one that names nothing."""
    # Every command loads this module, and only writers need the gate.
    from memgit.gate.rules.new_secrets import refuse_secret

    refs = require_refs(sources)
    for ref in refs:
        refuse_secret(str(ref), "a source", snapshot.allowed_secrets())
        workspace.sources.require(snapshot, ref)
    return [str(ref) for ref in refs]


def expand_home(path: str, env: Mapping[str, str]) -> str:
    """Expand `~/` in a path that passed through no shell."""
    if path.startswith("~/") and "HOME" in env:
        return env["HOME"] + path.removeprefix("~")
    return path
