"""What a kind of evidence has to answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from memgit.errors import NotFoundError
from memgit.formats.refs import Ref
from memgit.history.past_files import PastFiles
from memgit.remedies import Command, Remedy
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memgit.history.turns.library import TurnLibrary

OwnedRef_contra = TypeVar("OwnedRef_contra", contravariant=True)


@dataclass(frozen=True)
class Passage:
    """A piece of evidence. `commit` is set when it survives only in history, and names a version that has it."""

    ref: str
    heading: str
    path: str
    line: int
    commit: str | None
    text: str
    basis: str | None = None
    """When it was found by way of an entry: `recorded` or `inferred`."""
    day: date | None = field(default=None, repr=False, compare=False, kw_only=True)
    said: str | None = field(default=None, repr=False, compare=False, kw_only=True)
    """What to compare an entry with, if not all of `text`: a record's own words, or "" if they are out of reach."""
    parts: "Sequence[Passage]" = field(default=(), repr=False, compare=False, kw_only=True)
    """Set if this is all that a writer read. An entry may then come from any one of these, or from none."""

    @property
    def words(self) -> str:
        return self.text if self.said is None else self.said

    def as_said(self) -> "Passage":
        return self if self.said is None else replace(self, text=self.said)


class Places(NamedTuple):
    """Where to look for evidence: a store's files at one moment, their earlier versions, and its conversations."""

    snapshot: Snapshot
    past: PastFiles
    find_turns: "Callable[[Snapshot], TurnLibrary] | None" = None
    near: str = ""
    """The folder of the entry that cites the evidence, if any. It decides between copies."""


class EvidenceKind(Protocol[OwnedRef_contra]):
    """One kind of evidence. Its other methods are given only the refs that it `owns`."""

    must_exist: bool
    """A writer refuses a ref that has no passages, and the gate reports one that `is_known_missing`."""
    can_support: bool
    """`blame` and `resolve` compare its passages with an entry. If not, only `source` reads them."""
    roles: tuple[Role, ...]
    """The files that hold it. They are indexed, so `search` finds it and `blame` can infer it as an origin."""

    def split(self, path: str, text: str, role: Role) -> list[Passage]:
        """Return the passages that can report a fact, in one version of a file that has one of `roles`."""

    def owns(self, ref: Ref) -> bool:
        """Whether the ref is of this kind, by its spelling alone."""

    def passages(self, ref: OwnedRef_contra, places: Places) -> list[Passage]:
        """Return what the ref names, each piece with its heading; [] if it is not found."""

    def day(self, ref: OwnedRef_contra, places: Places) -> date | None:
        """Return the day of the evidence, if it has one. This is also asked of a ref that has no passages."""

    def is_known_missing(self, ref: OwnedRef_contra, places: Places) -> bool:
        """Whether a ref that has no passages is certain to name nothing, and is not just out of sight."""

    def explain_missing(self, ref: OwnedRef_contra, places: Places) -> NotFoundError:
        """Return the error, with its hints, for a ref that has no passages."""


def not_in_store(ref: Ref, places: Places, hint: str = "") -> NotFoundError:
    """Return the error for evidence that the store should hold, and does not."""
    repo = places.past.repo
    return NotFoundError(
        "source-missing",
        f"{ref} is not in the store, its archives or its history",
        hint or Remedy(Command("memgit", "note", "SLUG", "TEXT"), " writes in today's log, and prints a source"),
        repo.deepen_hint if repo else "",
    )
