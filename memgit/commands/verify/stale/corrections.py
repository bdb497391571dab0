"""An entry's text with a new value in it."""

import re

from memgit.model import Entry, Kind
from memgit.text.subjects import FORMER_VALUE


def with_value_replaced(entry: Entry, was: str, now: str) -> str | None:
    """Put `now` for `was`, and keep that as "(was ...)". Return None unless the entry is one line that has it once.

    The note ends the entry, unless more follows after a colon, a dash or a cell's end.
    """
    text = FORMER_VALUE.sub("", entry.text)
    places = list(re.finditer(rf"(?:still )?(?<![\w.,/-]){re.escape(was)}(?![\w/-]|[.,]\w)", text, re.ASCII))
    if len(places) != 1 or "\n" in text or re.search(r"[()|\[\]]", was + now):
        return None
    head, tail = text[: places[0].start()], text[places[0].end() :]
    further = re.search(r" ?\|" if entry.kind is Kind.ROW else r": | [—–-] ", tail)
    if further:
        return f"{head}{now}{tail[: further.start()]} (was {was}){tail[further.start() :]}"
    return f"{head}{now}{tail.removesuffix('.')} (was {was})"
