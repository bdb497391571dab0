"""Who wins a conflict: the version the user names, then the evidence, then the side the user names."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from memgit.errors import RefusedError, UsageError
from memgit.formats.entries import ENTRY_ID, is_protected
from memgit.history.weighing import Side, weigh
from memgit.merge.sides import Conflict, Keep
from memgit.messages import counted, excerpt
from memgit.model import Entry
from memgit.secrets import hide_secrets
from memgit.text.relations import Relation, assess

Examine = Callable[[Keep, Entry, Entry], Side]
"""Look up the evidence for one side's entry, against its rival."""

_MAX_SHOWN = 20


class Wish(NamedTuple):
    """One `--keep`. `target` is a path or an entry's id, or empty for every conflict."""

    side: Keep | None
    target: str


class Settlement(NamedTuple):
    conflict: Conflict
    keep: Keep
    reason: str

    @property
    def outcome(self) -> tuple[Entry | None, Entry | None]:
        """The entry that won and the one that lost."""
        _, remote, local = self.conflict.entries or (None, None, None)
        if self.keep is Keep.BOTH:
            return local or remote, None
        return (local, remote) if self.keep is Keep.LOCAL else (remote, local)


def read_wishes(words: Sequence[str]) -> list[Wish]:
    wishes = []
    for word in words:
        side, _, target = word.partition(":")
        if ENTRY_ID.fullmatch(word):
            wishes.append(Wish(None, word))
        elif side in tuple(Keep):
            wishes.append(Wish(Keep(side), target))
        else:
            hint = "give local, remote or both, perhaps with :PATH or :ID after it, or the id of the version to keep"
            raise UsageError("bad-keep", f"{word!r} does not name a side", hint)
    if len({wish.side for wish in wishes if not wish.target}) > 1:
        raise UsageError("bad-keep", "two sides cannot both win every conflict", "to keep both, use `--keep both`")
    return wishes


class Referee:
    """Decides what it can and notes the rest, so that one stop shows every conflict."""

    def __init__(self, wishes: Sequence[Wish], examine: Examine) -> None:
        self._wishes = wishes
        self._examine = examine
        self._open: list[Conflict] = []
        self.settled: list[Settlement] = []

    def decide(self, conflict: Conflict) -> Keep:
        ids = [entry.id for entry in conflict.entries or () if entry]
        found = self._wished(conflict, *ids) or self._weighed(conflict)
        found = found or self._wished(conflict, conflict.path) or self._wished(conflict, "")
        if found is None:
            self._open.append(conflict)
            return Keep.LOCAL
        self.settled.append(found)
        return found.keep

    def refuse_open(self, upstream: str) -> None:
        if not self._open:
            return
        lines = [f"{counted(len(self._open), 'conflict')} with {upstream}; nothing was merged or pushed"]
        for conflict in self._open[:_MAX_SHOWN]:
            lines += self._describe(conflict)
        lines += [f"and {len(self._open) - _MAX_SHOWN} more"] * (len(self._open) > _MAX_SHOWN)
        first = self._open[0]
        entry = first.entries and (first.entries.remote or first.entries.local)
        can_keep_both = all(conflict.can_keep_both for conflict in self._open)
        others = ", `--keep remote` or `--keep both`" if can_keep_both else " or `--keep remote`"
        hints = [f"settle them all with `memgit sync --keep local`{others}"]
        hints += [f"or one at a time, as in `--keep {entry.id if entry else f'remote:{first.path}'}`"]
        raise RefusedError("conflict", "\n  ".join(lines), *hints[: len(self._open)])

    def _wished(self, conflict: Conflict, *targets: str) -> Settlement | None:
        _, remote, local = conflict.entries or (None, None, None)
        versions = {entry.id: side for entry, side in ((remote, Keep.REMOTE), (local, Keep.LOCAL)) if entry}
        for wish in self._wishes:
            side = wish.side or versions.get(wish.target)
            if side and wish.target in targets and (side is not Keep.BOTH or conflict.can_keep_both):
                return Settlement(conflict, side, "chosen with --keep")
        return None

    def _weighed(self, conflict: Conflict) -> Settlement | None:
        _, remote, local = conflict.entries or (None, None, None)
        if not remote or not local or is_protected(remote) or is_protected(local):
            return None
        for keep, fuller, other in ((Keep.REMOTE, remote, local), (Keep.LOCAL, local, remote)):
            found = assess(other.text, fuller.text)
            if found.is_certain and found.relation in (Relation.DUPLICATE, Relation.REFINES):
                return Settlement(conflict, keep, "it says all that the other does")
        theirs = self._examine(Keep.REMOTE, remote, local)
        ruling = weigh(theirs, self._examine(Keep.LOCAL, local, remote))
        keep = Keep.REMOTE if ruling.winner is theirs else Keep.LOCAL
        return Settlement(conflict, keep, ruling.reason) if ruling.is_firm else None

    def _describe(self, conflict: Conflict) -> Iterator[str]:
        if conflict.entries is None:
            yield conflict.path
            _, theirs, ours = conflict.texts
            yield f"  local   {_difference(ours, theirs if theirs is not None else conflict.texts.base)}"
            yield f"  remote  {_difference(theirs, ours if ours is not None else conflict.texts.base)}"
            return
        base, remote, local = conflict.entries
        yield local.where if local else conflict.path
        if base:
            yield f"  was     {base.id}  {_shown(base.text)}"
        for side, entry, rival in ((Keep.LOCAL, local, remote), (Keep.REMOTE, remote, local)):
            evidence = f"  ({self._examine(side, entry, rival).summary})" if entry and rival else ""
            yield f"  {side:6}  {f'{entry.id}  {_shown(entry.text)}' if entry else '(deleted)'}{evidence}"


def _shown(text: str) -> str:
    return excerpt(hide_secrets(text), 300)


def _difference(text: str | None, other: str | None) -> str:
    """Show the lines that only `text` has."""
    if text is None:
        return "(deleted)"
    if "\0" in text:
        return "(binary)"
    ours, theirs = (hide_secrets(side or "").split("\n") for side in (text, other))
    codes = SequenceMatcher(None, theirs, ours).get_opcodes()
    lines = [line for tag, _, _, start, end in codes if tag != "equal" for line in ours[start:end] if line.strip()]
    return _shown(" / ".join(lines)) or "(has fewer lines)"
