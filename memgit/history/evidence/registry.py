"""Every kind of evidence. To add one, write a class that follows `EvidenceKind` and add it to `KINDS`.

A new `kind:value` ref needs no parser: it arrives as a `KindValueRef`.
"""

from typing import Any

from memgit.formats.refs import Ref
from memgit.history.evidence.conversations import ConversationTurns
from memgit.history.evidence.kind import EvidenceKind
from memgit.history.evidence.log_sections import LogSections
from memgit.history.evidence.outside import OutsideEvidence
from memgit.history.evidence.recall_notes import RecallNotes
from memgit.history.evidence.records import ObservationRecords
from memgit.store.layouts import Role

KINDS: tuple[EvidenceKind[Any], ...] = (
    LogSections(),
    RecallNotes(),
    ObservationRecords(),
    ConversationTurns(),
    # Last, since it owns every `kind:value` ref.
    OutsideEvidence(),
)


def kind_of(ref: Ref) -> EvidenceKind[Any]:
    """Return the first kind that owns `ref`."""
    return next(kind for kind in KINDS if kind.owns(ref))


def kinds_by_role() -> dict[Role, EvidenceKind[Any]]:
    """Return the first kind that reads the files of each role that holds evidence."""
    return {role: kind for kind in reversed(KINDS) for role in kind.roles}
