"""The record of one agent's attempt at one commander, from its start to its commit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from memgit.errors import MemgitError
from memgit.reflect.roster import TIERS, Commander, Memory
from memgit.reflect.staging import new_nonce


class Phase(StrEnum):
    """How far an attempt got. The three about coverage are those of an import that gave no reply."""

    NOT_STARTED = "not-started"
    NO_REPLY = "no-reply"
    COVERAGE_INVALID = "coverage-invalid"
    COVERAGE_INCOMPLETE = "coverage-incomplete"
    COVERAGE_SEALED = "coverage-sealed"
    REPLIED = "replied"
    """It replied, and got no further, since the reply was refused."""
    VERIFIED = "verified"
    """It passed its own checks, and made no commit."""
    PUBLISHED = "published"


COVERAGE_PHASES = (Phase.COVERAGE_INVALID, Phase.COVERAGE_INCOMPLETE, Phase.COVERAGE_SEALED)


@dataclass
class Attempt:
    """Filled in as the attempt goes on. `round` is 0 for the first, and counts corrections after that."""

    commander: Commander
    round: int
    before: Memory
    nonce: str = field(default_factory=new_nonce)
    phase: Phase = Phase.NOT_STARTED
    elapsed_seconds: float = 0.0
    reply: Mapping[str, Any] | None = None
    staged: Memory | None = None
    """What the agent left, once that has been verified."""
    coverage_rows: int = 0
    dispositions: Sequence[Mapping[str, Any]] = ()
    """The rows of an import's sidecar, once that has been verified."""
    passed: list[str] = field(default_factory=list)
    """The names of the checks that it has passed."""
    error: MemgitError | None = None
    run: str | None = None
    commit: str | None = None

    @property
    def after(self) -> Memory:
        """The memory as this attempt leaves it. One that failed or is unfinished changes nothing."""
        if self.error or self.staged is None:
            return self.before
        return self.staged

    @property
    def changed_tiers(self) -> list[str]:
        return [tier for tier in TIERS if self.after[tier] != self.before[tier]]

    @property
    def status(self) -> str:
        if self.error is None:
            return "success"
        return "blocked" if self.error.code == "blocked" else "failed"
