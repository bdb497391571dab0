"""What a sync was asked to do, and the command that asks for it again."""

from collections.abc import Sequence
from typing import NamedTuple

from memgit.errors import UsageError
from memgit.formats.entries import ENTRY_ID
from memgit.merge.sides import Keep
from memgit.remedies import Command

EVERY_CONFLICT = ""


class Wish(NamedTuple):
    """One `--keep`: `remote`, `remote:PATH`, `remote:ID` or `ID`. It prints as it is typed.

    Without a `side`, the side that has the entry `target` wins. So only `SIDE:ID` can choose an entry's deletion.
    """

    side: Keep | None
    target: str = EVERY_CONFLICT

    def __str__(self) -> str:
        return ":".join(filter(None, (self.side, self.target)))


class SyncOptions(NamedTuple):
    remote: str | None
    wishes: Sequence[Wish]
    include_unrelated: bool
    pushes: bool
    dry_run: bool

    def as_command(self) -> Command:
        """A hint repeats every option, or pasting it could push what was to stay here, or push to another remote."""
        arguments = [self.remote] if self.remote else []
        if self.include_unrelated:
            arguments.append("--include-unrelated")
        if not self.pushes:
            arguments.append("--no-push")
        if self.dry_run:
            arguments.append("--dry-run")
        for wish in self.wishes:
            arguments += ["--keep", str(wish)]
        return Command("memgit", "sync", *arguments)

    def adding(self, wish: Wish) -> "SyncOptions":
        """A wish for every conflict takes the place of an earlier one, which it would contradict."""
        earlier = [other for other in self.wishes if other.target != wish.target]
        return self._replace(wishes=[*earlier, wish])


def read_wishes(arguments: Sequence[str]) -> list[Wish]:
    """Parse the values of `--keep`, or raise `UsageError`."""
    wishes = [_read_wish(argument) for argument in arguments]
    overall_winners = {wish.side for wish in wishes if wish.target == EVERY_CONFLICT}
    if len(overall_winners) > 1:
        raise UsageError("bad-keep", "two sides cannot both win every conflict", "to keep both, use `--keep both`")
    return wishes


def _read_wish(argument: str) -> Wish:
    if ENTRY_ID.fullmatch(argument):
        return Wish(None, argument)
    side, _, target = argument.partition(":")
    if side not in tuple(Keep):
        hint = "give local, remote or both, perhaps with :PATH or :ID after it, or the id of the version to keep"
        raise UsageError("bad-keep", f"{argument!r} does not name a side", hint)
    return Wish(Keep(side), target)
