"""What a run gives back, and how a command turns that into its own result."""

from dataclasses import fields
from typing import Any, Generic, NamedTuple, TypeVar

from memgit.model import Result

T = TypeVar("T")
R = TypeVar("R", bound=Result)


class Outcome(NamedTuple, Generic[T]):
    """`result` has what every writer reports. `value` is whatever the job returned."""

    result: Result
    value: T

    def extended(self, kind: type[R], **extra: Any) -> R:
        """Return the result as a subclass with more fields."""
        common = {spec.name: getattr(self.result, spec.name) for spec in fields(Result)}
        return kind(**common, **extra)


def empty_outcome(run: str, dry_run: bool) -> Outcome[None]:
    """Return the outcome of a run that committed, asked and found nothing."""
    return Outcome(Result(run, dry_run, changes=(), questions=(), findings=(), captured=None), None)
