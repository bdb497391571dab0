"""Who wins a conflict: the version the user names, then the evidence, then the side the user names.

The evidence is weighed as `resolve` weighs it, but without inferred origins, and never for a protected entry.
Where an entry is only guessed to be a rewording, nothing but the user can make it lose. A conflict that stays
open stops the sync: markers in a file would be read by an agent as memory.
"""

from collections.abc import Callable, Collection, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from memgit.errors import RefusedError
from memgit.formats.entries import is_protected
from memgit.history.weighing import Side, weigh
from memgit.merge.sides import Keep, MergeConflict, Three
from memgit.messages import counted, safe_excerpt
from memgit.model import Entry
from memgit.remedies import Remedy
from memgit.secrets import hide_secrets
from memgit.sync.options import EVERY_CONFLICT, SyncOptions, Wish
from memgit.text.relations import Relation, assess

Examine = Callable[[Entry, Entry], tuple[Side, Side]]
"""Look up the evidence for the remote and the local version of an entry."""

_FOR_DOUBT = "no commit says that it is a rewording"
_MAX_SHOWN_CONFLICTS = 20
_MAX_SHOWN_CHARS = 300


class Settlement(NamedTuple):
    conflict: MergeConflict
    keep: Keep
    reason: str

    @property
    def is_for_doubt(self) -> bool:
        """Whether both stay only because nothing says that they are one entry."""
        return self.reason == _FOR_DOUBT

    @property
    def winner(self) -> Entry | None:
        """The entry that stays, or None if a deletion won or the conflict was not over an entry."""
        if self.keep is Keep.REMOTE:
            return self.conflict.remote_entry
        if self.keep is Keep.LOCAL:
            return self.conflict.local_entry
        return self.conflict.local_entry or self.conflict.remote_entry

    @property
    def loser(self) -> Entry | None:
        if self.keep is Keep.REMOTE:
            return self.conflict.local_entry
        if self.keep is Keep.LOCAL:
            return self.conflict.remote_entry
        return None


class ConflictPolicy:
    """Decides what it can and notes the rest, so that one stop shows every conflict."""

    def __init__(self, options: SyncOptions, examine: Examine) -> None:
        self._options = options
        self._examine = examine
        self._open: list[MergeConflict] = []
        self.settled: list[Settlement] = []

    def decide(self, conflict: MergeConflict) -> Keep:
        """Settle a conflict. One that stays open gets any answer, so call `refuse_open` before using the merge."""
        settlement = (
            self._by_wish(conflict, _ids_in(conflict))
            or self._without_asking(conflict)
            or self._by_wish(conflict, [conflict.path])
            or self._by_wish(conflict, [EVERY_CONFLICT])
        )
        if settlement is None:
            self._open.append(conflict)
            return Keep.LOCAL
        self.settled.append(settlement)
        return settlement.keep

    def refuse_open(self, upstream: str) -> None:
        """Raise one `RefusedError` that shows the conflicts which nothing settled, if there are any."""
        if not self._open:
            return
        lines = [f"{counted(len(self._open), 'conflict')} with {upstream}; nothing was merged or pushed"]
        for conflict in self._open[:_MAX_SHOWN_CONFLICTS]:
            lines += self._describe(conflict)
        if len(self._open) > _MAX_SHOWN_CONFLICTS:
            lines.append(f"and {len(self._open) - _MAX_SHOWN_CONFLICTS} more")
        raise RefusedError("conflict", "\n  ".join(lines), *self._hints())

    def _by_wish(self, conflict: MergeConflict, targets: Collection[str]) -> Settlement | None:
        for wish in self._options.wishes:
            if wish.target not in targets:
                continue
            side = wish.side or _side_with(conflict, wish.target)
            if side is Keep.BOTH and not conflict.can_keep_both:
                continue
            if side:
                return Settlement(conflict, side, "chosen with --keep")
        return None

    def _without_asking(self, conflict: MergeConflict) -> Settlement | None:
        if conflict.may_be_two_entries:
            return Settlement(conflict, Keep.BOTH, _FOR_DOUBT)
        settlement = self._by_evidence(conflict)
        if settlement and conflict.is_guess:
            return Settlement(conflict, Keep.BOTH, _FOR_DOUBT)
        return settlement

    def _by_evidence(self, conflict: MergeConflict) -> Settlement | None:
        remote, local = conflict.remote_entry, conflict.local_entry
        if not remote or not local or is_protected(remote) or is_protected(local):
            return None
        if _covers(remote, local):
            return Settlement(conflict, Keep.REMOTE, "it says all that the other does")
        if _covers(local, remote):
            return Settlement(conflict, Keep.LOCAL, "it says all that the other does")

        remote_evidence, local_evidence = self._examine(remote, local)
        ruling = weigh(remote_evidence, local_evidence)
        if not ruling.is_firm:
            return None
        keep = Keep.REMOTE if ruling.winner is remote_evidence else Keep.LOCAL
        return Settlement(conflict, keep, ruling.reason)

    def _hints(self) -> Iterator[str]:
        keep_local = self._options.adding(Wish(Keep.LOCAL)).as_command()
        can_keep_both = all(conflict.can_keep_both for conflict in self._open)
        other_sides = ", `--keep remote` or `--keep both`" if can_keep_both else " or `--keep remote`"
        yield Remedy("settle them all with ", keep_local, other_sides)
        if len(self._open) > 1:
            first = self._open[0]
            entry = first.remote_entry or first.local_entry
            wish = Wish(None, entry.id) if entry else Wish(Keep.REMOTE, first.path)
            yield Remedy("or give one --keep for each, starting as in ", self._options.adding(wish).as_command())

    def _describe(self, conflict: MergeConflict) -> Iterator[str]:
        if conflict.entries is None:
            yield conflict.path
            yield from _describe_texts(conflict.texts)
            return
        base, remote, local = conflict.entries
        yield local.where if local else conflict.path
        if base:
            yield f"  was     {base.id}  {_shown(base.text)}"
        remote_evidence, local_evidence = self._examine(remote, local) if remote and local else (None, None)
        yield f"  local   {_describe_entry(local, local_evidence)}"
        yield f"  remote  {_describe_entry(remote, remote_evidence)}"


def _describe_entry(entry: Entry | None, evidence: Side | None) -> str:
    if entry is None:
        return "(deleted)"
    description = f"{entry.id}  {_shown(entry.text)}"
    if evidence:
        description += f"  ({evidence.full_summary})"
    return description


def _ids_in(conflict: MergeConflict) -> list[str]:
    if conflict.entries is None:
        return []
    return [entry.id for entry in conflict.entries if entry]


def _side_with(conflict: MergeConflict, entry_id: str) -> Keep | None:
    if conflict.local_entry and conflict.local_entry.id == entry_id:
        return Keep.LOCAL
    if conflict.remote_entry and conflict.remote_entry.id == entry_id:
        return Keep.REMOTE
    return None


def _covers(entry: Entry, other: Entry) -> bool:
    """Whether `entry` certainly says all that `other` does."""
    assessment = assess(other.text, entry.text)
    return assessment.is_certain and assessment.relation in (Relation.DUPLICATE, Relation.REFINES)


def _describe_texts(texts: Three[str | None]) -> Iterator[str]:
    """Show each side against the other, or against the base if the other is deleted."""
    base, remote, local = texts
    yield f"  local   {_own_lines(local, base if remote is None else remote)}"
    yield f"  remote  {_own_lines(remote, base if local is None else local)}"


def _own_lines(text: str | None, other: str | None) -> str:
    """Show the lines that only `text` has."""
    if text is None:
        return "(deleted)"
    if "\0" in text:
        return "(binary)"
    # Hide first, since one line of a longer secret may not look like one.
    lines = hide_secrets(text).split("\n")
    other_lines = hide_secrets(other or "").split("\n")
    own = []
    for tag, _, _, start, end in SequenceMatcher(None, other_lines, lines).get_opcodes():
        if tag != "equal":
            own += [line for line in lines[start:end] if line.strip()]
    return _shown(" / ".join(own)) or "(has fewer lines)"


def _shown(text: str) -> str:
    return safe_excerpt(text, _MAX_SHOWN_CHARS)
