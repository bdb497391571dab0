"""Reading an item of a judge's answer, and carrying out one that changes an entry."""

from memgit.errors import MemgitError
from memgit.formats.entries import MARKER
from memgit.messages import cause_of
from memgit.model import Entry, Item
from memgit.text.cleaning import clean_text
from memgit.upkeep.flush.grounds import Grounds, UngroundedError
from memgit.upkeep.flush.revising import Reviser, Update
from memgit.upkeep.flush.standalone import with_day
from memgit.upkeep.judge_text import own_words


def split_replaces(item: Item) -> tuple[str, str]:
    """Return the id in `replaces`, and the words of that entry which follow it, if any."""
    entry_id, _, piece = item.replaces.strip().partition(" ")
    piece = piece.strip()
    is_quoted = len(piece) > 1 and piece[0] == piece[-1] == '"'
    return entry_id.rstrip(":"), piece[1:-1] if is_quoted else piece


def revise(
    reviser: Reviser, grounds: Grounds, entry: Entry, item: Item, *, is_default_source: bool = False, move_to: str = ""
) -> None:
    """Update or remove `entry` as `item` says, or raise `UngroundedError`."""
    _, piece = split_replaces(item)
    section = None
    try:
        update = Update(_own_lines(item.text), piece, move_to)
        old = reviser.current(entry)
        whole = reviser.draft(entry, update).text if update.text or piece else ""
        if whole == old.text and not move_to:
            return
        support = grounds.support(whole, old, item.source, is_default=is_default_source)
        section = support.section
        reason = f'the log says "{support.line}"' if support.line else ""
        if not whole:
            reviser.remove(entry, support, reason=reason, is_judged=True)
            return
        # A relative date that the entry had already is not of this day.
        if with_day(old.text, section.log.day) == old.text:
            update = update._replace(text=with_day(update.text, section.log.day))
        reviser.update(entry, update, support, reason=reason, is_judged=True)
    except MemgitError as error:
        raise UngroundedError(cause_of(error), section) from None


def _own_lines(text: str) -> str:
    """Return `own_words` for the text and for each child bullet in it, which keeps its line."""
    bullets = [""]
    indents = [""]
    for line in text.strip().split("\n"):
        marker = MARKER.match(line)
        if marker and bullets[-1]:
            indents.append(line[: marker.end()])
            bullets.append(line[marker.end() :])
        else:
            bullets[-1] += f" {line}"
    lines = [indent + own_words(bullet) for indent, bullet in zip(indents, bullets, strict=True)]
    return clean_text("\n".join(lines)) if any(lines) else ""
