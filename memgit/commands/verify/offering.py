"""The fix of a certain finding, with a sentence on what it does."""

from memgit.commands.memories.removing import without_entry
from memgit.commands.offer_maker import OfferMaker, describe_removal
from memgit.commands.offers import Offer
from memgit.commands.verify.command import VerifiedEntry
from memgit.messages import safe_excerpt
from memgit.store.memories import Memories

_MAX_QUOTED_CHARS = 400


def offer_fix(maker: OfferMaker, verified: VerifiedEntry) -> Offer | None:
    """Return None unless the finding is certain, and its fix would work whenever it is pasted."""
    if verified.command is None or not maker.can_change(verified, verified.name):
        return None
    snapshot = maker.snapshot
    if not verified.correction:
        document = snapshot.document(verified.path)
        entry = next(entry for entry in document.entries if entry.line == verified.line)
        writes = without_entry(snapshot, entry)
        return maker.to_write(verified.command, f"{describe_removal('this entry', entry, writes)}.", removes=True)

    effect = f'Rewords this entry to "{safe_excerpt(verified.correction, _MAX_QUOTED_CHARS)}"'
    if Memories(snapshot).is_note_or_index(verified.path):
        effect += ", and the rest of its memory where that repeats the words"
    loses_line = verified.correction.count("\n") < verified.text.count("\n")
    return maker.to_write(verified.command, f"{effect}.", removes=loses_line)
