"""Going through a review at a terminal. Each decision is recorded at once, so quitting loses nothing."""

from collections.abc import Collection

import click

from memgit.cli.options import Session
from memgit.cli.review.choices import KEEP, UNDO, Choice, choices_for
from memgit.cli.review.listing import headline, show_item, show_remarks
from memgit.commands.verify.command import VerifiedEntry
from memgit.engine.workspace import explains_os_errors
from memgit.errors import MemgitError
from memgit.review.changes import ReviewedChange
from memgit.review.command import Item, Review, is_as_shown, items_of, keys_of, mark_seen, refresh

_SKIP = "s"
_QUIT = "q"


def go_through(session: Session, review: Review) -> bool:
    """Return False if the reviewer quit."""
    session.say(headline(review))
    show_remarks(session, review)
    reviewer = _Reviewer(session, review)
    # The next review counts from this one, though nothing may be decided in it, or even be there to decide.
    reviewer.mark([])
    if not items_of(review):
        return True
    is_finished = reviewer.run()
    session.say()
    session.say(f"left for next time: {reviewer.left:,}" if reviewer.left else "all reviewed")
    return is_finished


class _Reviewer:
    def __init__(self, session: Session, review: Review) -> None:
        self._session = session
        self._review = review
        self._decided: set[str] = set()
        self._skipped: set[str] = set()
        self._last_written: Item | None = None
        """The item of the last write, unless all has been verified since."""

    @property
    def left(self) -> int:
        return sum(not keys_of(item) <= self._decided for item in items_of(self._review))

    def run(self) -> bool:
        while waiting := self._waiting():
            item = waiting[0]
            self._session.say()
            show_item(self._session, item, self._review)
            self._show_effect(item)
            if not self._decide(item, len(waiting)):
                return False
        return True

    def _waiting(self) -> list[Item]:
        """A write can settle findings and bring new ones. Verifying is slow, so it waits for the end of each part."""
        waiting = self._undecided()
        written = self._last_written
        if written and (not waiting or isinstance(written, ReviewedChange) != isinstance(waiting[0], ReviewedChange)):
            self._review = self._session.store.review(project=self._session.project)
            self._last_written = None
            return self._undecided()
        return waiting

    def _undecided(self) -> list[Item]:
        passed = self._decided | self._skipped
        return [item for item in items_of(self._review) if not keys_of(item) <= passed]

    def _show_effect(self, item: Item) -> None:
        if isinstance(item, VerifiedEntry) and item.correction:
            self._session.say(item.correction, lead="  it should read: ")
        elif isinstance(item, ReviewedChange) and item.undo:
            self._session.say(item.undo.effect, lead="  undo: ")
        elif isinstance(item, ReviewedChange):
            self._session.say(f"no key undoes it: {item.no_undo}", lead="  ")

    def _decide(self, item: Item, waiting: int) -> bool:
        """Ask until something is decided. Return False to quit."""
        choices = choices_for(self._session, item)
        while (key := _read_key(choices, waiting)) != _QUIT:
            if key == _SKIP:
                self._skipped |= keys_of(item)
                return True
            try:
                if self._act(item, key, choices[key]):
                    return True
            except MemgitError as error:
                self._session.fail(error)
            except click.Abort:
                click.echo()
        return False

    def _act(self, item: Item, key: str, choice: Choice) -> bool:
        """Return False to ask again, as after an edit that was not saved."""
        is_change = isinstance(item, ReviewedChange)
        if key == UNDO and self._has_changed(item):
            self._session.remark("this has changed since it was shown, so nothing was undone")
            self._refresh()
            return True
        result = choice.act()
        if result:
            self._session.result(result, nothing=None)
        commits = [change.commit for change in result.changes if change.commit] if result else []
        if not commits and key != KEEP:
            self._session.remark("nothing changed")
            return False
        # A finding that a commit has settled is news if it ever comes back.
        self.mark([item] if is_change or not commits else [], commits)
        self._decided |= keys_of(item)
        if commits:
            self._last_written = item
            self._refresh()
        return True

    @explains_os_errors
    def _has_changed(self, item: Item) -> bool:
        return isinstance(item, ReviewedChange) and not is_as_shown(self._session.workspace(), item)

    @explains_os_errors
    def _refresh(self) -> None:
        self._review = refresh(self._session.workspace(), self._review)

    @explains_os_errors
    def mark(self, items: Collection[Item], commits: Collection[str] = ()) -> None:
        _, findings = mark_seen(self._session.workspace(), items, commits)
        self._session.findings(finding for finding in findings if finding.code not in self._session.told)


def _read_key(choices: dict[str, Choice], waiting: int) -> str:
    labels = {key: choice.label for key, choice in choices.items()} | {_SKIP: "skip", _QUIT: "quit"}
    menu = "  ".join(f"[{key}] {label}" for key, label in labels.items())
    click.echo(f"{waiting:,} to go  {menu} ", nl=False)
    try:
        while (key := click.getchar().lower()) not in labels:
            # A terminal that has closed gives nothing, for ever.
            if not key:
                raise EOFError
    except (EOFError, KeyboardInterrupt):
        key = _QUIT
    click.echo(key)
    return key
