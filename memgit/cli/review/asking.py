"""Going through a review at a terminal. Each decision is recorded at once, so quitting loses nothing."""

import click

from memgit.cli.options import Session
from memgit.cli.review.choices import KEEP, Choice, choices_for
from memgit.cli.review.listing import headline, show_item, show_remarks
from memgit.commands.verify.command import VerifiedEntry
from memgit.engine.workspace import explains_os_errors
from memgit.errors import MemgitError
from memgit.review.changes import ReviewedChange
from memgit.review.command import Item, Review, items_of, keys_of, mark_seen

_SKIP = "s"
_QUIT = "q"


def go_through(session: Session, review: Review) -> bool:
    """Return False if the reviewer quit."""
    session.say(headline(review))
    show_remarks(session, review)
    if not items_of(review):
        return True
    reviewer = _Reviewer(session, review)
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

    @property
    def left(self) -> int:
        return sum(not keys_of(item) <= self._decided for item in items_of(self._review))

    def run(self) -> bool:
        # Or what waits in a first review would drop out of its week.
        self._mark([])
        while waiting := self._waiting():
            item = waiting[0]
            self._session.say()
            show_item(self._session, item, self._review)
            self._show_effect(item)
            if not self._decide(item, len(waiting)):
                return False
        return True

    def _waiting(self) -> list[Item]:
        passed = self._decided | self._skipped
        return [item for item in items_of(self._review) if not keys_of(item) <= passed]

    def _show_effect(self, item: Item) -> None:
        if isinstance(item, VerifiedEntry) and item.correction:
            self._session.say(item.correction, lead="  it should read: ")
        elif isinstance(item, ReviewedChange) and item.undo:
            self._session.say(item.undo.effect, lead="  undo: ")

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
        """Return False if the item is still open, as after an edit that was not saved."""
        result = choice.act()
        if result is None and key != KEEP:
            self._session.remark("nothing changed")
            return False
        if result:
            self._session.result(result)
        commits = [change.commit for change in result.changes if change.commit] if result else []
        self._mark([item], commits)
        self._decided |= keys_of(item)
        if commits:
            # A write can settle other items, and shift the lines of the rest.
            self._review = self._session.store.review(project=self._session.project)
        return True

    def _mark(self, items: list[Item], commits: list[str] | None = None) -> None:
        _, findings = explains_os_errors(mark_seen)(self._session.workspace(), items, commits or ())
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
