"""The short line that stays behind when an entry's detail moves to a topic file."""

import re
from dataclasses import replace

from memgit.engine.plan import Plan
from memgit.formats.entries import FENCE, format_entry, format_row, marker_of, read_stamp, split_cells
from memgit.messages import excerpt
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.secrets import find_secrets, hide_secrets
from memgit.text.grounding import find_ungrounded
from memgit.text.tokens import terms
from memgit.upkeep.wording import own_words

SUMMARY_CHARS = 150
_MAX_SHOWN_CHARS = 4000
_PROMPT = (
    "This entry is too long for the index, so its full text moves to a topic file. What one line should stay behind? "
    "For a table row, sum up its longest cell only."
)
_CHOICES = {
    "summary": "Give one item whose `text` is that line, within `max_characters`.",
    "cut": "Keep the entry's opening words.",
}
_MIN_CHARS = 24
_KEY_CELL_CHARS = 90
_CLAUSE_END = lazy_pattern(r"(?<=[^\s\d][.!?])\s|[;。；]|\s[—–-]\s|\s\(|,\s")
_SPANS = lazy_pattern(r"`[^`]*`|\*\*.+?\*\*|\[[^\]]*\]\([^)]*\)|\([^()]*\)")


def ask_summary(plan: Plan, entry: Entry) -> str | None:
    """Return the judge's one line for an entry, if there is a judge and the line keeps to what the entry says."""
    if not plan.judge:
        return None
    room = SUMMARY_CHARS // 2 if entry.kind is Kind.ROW else SUMMARY_CHARS
    evidence = {"entry": excerpt(hide_secrets(entry.text), _MAX_SHOWN_CHARS), "max_characters": room}
    answer = plan.ask("summary", _PROMPT, _CHOICES, evidence)
    if answer is None or answer.choice != "summary" or not answer.items:
        return None
    text, stamp = own_words(answer.items[0].text), read_stamp(entry.text)
    is_faithful = len(terms(text) & terms(entry.text)) * 4 >= max(len(terms(text)), 1)
    if is_faithful and text.isprintable() and not find_ungrounded(text, entry.text) and not find_secrets(text):
        return str(replace(stamp, body=text))
    message = f"the judge's summary of {entry.id} says what the entry does not, so its opening words are used"
    plan.report("answer-rejected", message, path=entry.path)
    return None


def short_line(
    entry: Entry, header: str | None, pointer: str, max_chars: int | None, summary: str | None = None
) -> str:
    """Return the entry as one line of at most `max_chars`, with `pointer` and its latest tag."""
    see = f"(see `{pointer}`)"
    cells = split_cells(entry.text)
    if header and len(cells) > (width := len(split_cells(header.partition("\n")[0]))):
        # An unescaped pipe in the detail reads as more cells than the table has.
        cells[width - 1 :] = ["\\|".join(cells[width - 1 :])]

    def line(room: int) -> str:
        if entry.kind is Kind.ROW:
            text = _short_row(cells, room, see, summary)
        else:
            lines = (line for line in entry.text.split("\n") if line.strip() and not FENCE.match(line))
            text = f"{shorten(summary or next(lines, 'Code'), room)} {see}"
        return format_entry(text, entry.kind, entry.sources[-1:], marker_of(entry.raw))

    room = SUMMARY_CHARS
    while max_chars is not None and room > _MIN_CHARS and len(line(room)) > max_chars:
        room -= 6
    return line(room)


def shorten(text: str, max_chars: int) -> str:
    """Cut at the last clause or word that fits, and never inside code, bold, brackets or a link."""
    text = " ".join(text.split())
    if len(text) <= max_chars:
        return text
    limit = max_chars - 3
    spans = [range(span.start() + 1, span.end()) for span in _SPANS.finditer(text[: 2 * max_chars])]

    def last_cut(pattern: re.Pattern[str]) -> int:
        cuts = (match.start() for match in pattern.finditer(text[: limit + 1]))
        return max((cut for cut in cuts if not any(cut in span for span in spans)), default=0)

    cut = next((cut for cut in map(last_cut, (_CLAUSE_END, re.compile(" "))) if cut >= limit * 0.55), None)
    if cut is None:
        text = text.replace("`", "").replace("**", "")
        space = text.rfind(" ", limit // 2, limit + 1)
        cut = space if space > 0 else limit
    kept = text[:cut].rstrip(" ,;:—–-\\")
    return kept if kept.endswith((".", "!", "?")) else f"{kept}..."


def _short_row(cells: list[str], room: int, see: str, summary: str | None) -> str:
    """Keep the cells that name the row, and give the longest what room is left."""
    detail = max(range(len(cells)), key=lambda n: len(cells[n]))
    named = [shorten(cell, min(_KEY_CELL_CHARS, room)) for cell in cells]
    left = max(room - sum(len(cell) for cell in named[:detail]), room // 2)
    named[detail] = shorten(summary.replace("|", "/") if summary else cells[detail], left)
    return format_row([*named[:-1], f"{named[-1]} {see}"])
