"""The rule against a note that loses the fields by which its host finds it. The host itself can drop them."""

from collections.abc import Iterator, Sequence

from memgit.formats.front_matter import front_matter_of, read_fields
from memgit.gate.changeset import Changeset
from memgit.gate.restoring import CHECK_FIX
from memgit.model import Finding
from memgit.remedies import Remedy
from memgit.store.layouts import Role

CODE = "front-matter-lost"
_NEEDED = ("name", "description")


def check_front_matter(changeset: Changeset) -> Iterator[Finding]:
    if not changeset.after.layout.topics_are_memories:
        return
    for path in changeset.having(Role.TOPIC):
        text = changeset.after.text(path)
        if missing := missing_fields(text):
            earlier = read_fields(changeset.before.text(path))
            if lost := [key for key in missing if key in earlier]:
                yield describe_loss(path, text, lost)


def missing_fields(text: str) -> list[str]:
    """A note that is deleted or emptied is another kind of loss, and misses none."""
    fields = read_fields(text)
    return [key for key in _NEEDED if key not in fields] if text.strip() else []


def describe_loss(path: str, text: str, lost: Sequence[str]) -> Finding:
    what = " and ".join(lost) if front_matter_of(text) else "front matter"
    message = f"this note has lost its {what}, by which the agent chooses what to read"
    return Finding(CODE, "warning", path, 1, message, Remedy(CHECK_FIX, " puts that back"), key=(path, *lost))
