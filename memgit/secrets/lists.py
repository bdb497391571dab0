"""The items of a list that stands under a label, such as the heading "API keys"."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from memgit.patterns import lazy_pattern
from memgit.secrets.labels import Label, Names, find_labels, names_something_public
from memgit.secrets.spans import lower_aligned

_OPENS_LIST = lazy_pattern(r"[*_:：]{0,4}[ \t]*\r?\n(?:[ \t]*\r?\n)?")
# The marker is optional, since an entry's text has none.
_ITEM = lazy_pattern(r"(?P<marker>[ \t]{0,8}[-*+] )?(?:(?P<name>[^\n:]{1,40}):[*_]{0,2} )?(?P<value>[^\n]*)\n?")
_MAX_OPENING_CHARS = 60


def find_items_under(text: str, labels: Sequence[Label]) -> Iterator[tuple[Label, int]]:
    """Yield the offset of each item's value, with the label that ends the heading or the line above the list."""
    searched_to = 0
    for label in labels:
        position = _list_start(text, label) if label.start >= searched_to else None
        if position is None:
            continue
        first = position
        while position < len(text) and (item := _ITEM.match(text, position)):
            is_alone = position == first and "\n" not in item[0]
            if not item["marker"] and not is_alone:
                break
            if not names_something_public(item["name"] or ""):
                yield label, item.start("value")
            position = searched_to = item.end()


@lru_cache(maxsize=1024)
def heads_secrets(heading: str) -> bool:
    """Whether the list under this heading would be searched by `find_items_under`."""
    line = f"{heading}\n"
    return any(_list_start(line, label) for label in find_labels(line, lower_aligned(line)))


def _list_start(text: str, label: Label) -> int | None:
    """A list of "tokens" or "keys" is as often one of coins or of settings."""
    if label.names not in (Names.PASSWORD, Names.CREDENTIAL):
        return None
    opening = _OPENS_LIST.match(text, label.end)
    if opening is None:
        return None
    line = text[max(label.start - _MAX_OPENING_CHARS, 0) : label.start].rpartition("\n")[2]
    is_title = line.startswith("#") or ":" in opening[0] or "：" in opening[0]
    return opening.end() if is_title else None
