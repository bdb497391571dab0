"""What may stand for a long entry when no judge has read it: a neutral label, or a row's identifiers and status.

Nothing is ever cut. "Deploy with --force, but never during a migration" has no part that is true by itself.
"""

import re

from memgit.commands.verify import mood
from memgit.commands.verify.days import DAY
from memgit.commands.verify.progress import find_statuses, is_predicate
from memgit.commands.verify.stale.tasks import opens_with_order
from memgit.formats.entries import read_stamp
from memgit.formats.short_lines import cells_of, longest_cell, short_line, split_pointer
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.records import is_dated_record
from memgit.text.cautions import is_qualified, opens_with_binding
from memgit.text.tokens import Sort, Token, has_cjk, terms, tokenize
from memgit.text.vocabulary import EVENT_VERBS, LIGHT_VERBS, STATE_SIDES

# "Mail relay: ...", "**Mail relay:** ..." or "**Mail relay** - ...".
_LABEL = lazy_pattern(r"(?:\*\*)?(?P<label>[^:：*\n]{2,60}?)(?:(?:\*\*)?(?::(?:\*\*)?\s|：)|\*\* [—–-] )")
_NAME = lazy_pattern(r"[\w$#@&/' ’.-]*\w|`[\w./-]+`(?: \w+)*")
_JOINING_WORDS = ("of", "and")
# These say what kind of remark follows, and name no subject.
_REMARKS = terms("note lesson decision update tip reminder fyi todo fix workaround result summary")
# One word can be an order or a verdict, and Chinese and Japanese have no spaces to show a verb by.
_NO_NAME = lazy_pattern(
    r"^(?:purge|nuke|wipe|erase|destroy|deploy|safe|unsafe|urgent|legacy)\b"
    r"|[已了可請请要需]|[刪删削]除|清[空除]|重[啟启]|[執执]行|実行|済|する|して",
    re.IGNORECASE,
)
# Three words are enough for an order whose verb is in no list, as in "Realign scoring rubric".
_MAX_LABEL_WORDS = 2
_MAX_BARE_STATUS_WORDS = 4
_MAX_CJK_LABEL_CHARS = 8

_SENTENCE_END = lazy_pattern(r"(?<=[.;])\s+|(?<=[。；])")
_TICKET_KIND = r"(?:(?:PR|MR|[Ii]ssue|[Tt]icket)s? )?"
_TICKET = lazy_pattern(rf"{_TICKET_KIND}[\w/.-]*#\d+|\b[A-Z]{{2,10}}-\d+")
_PHRASE_END = lazy_pattern(r",\s(?!#\d)|\s[—–/]\s|\s?\((?!#\d)|\)|[，（）]")
_OPENED = lazy_pattern(r"\b(?:opened|filed)\b")
# Further from a ticket than this, a status is about something else.
_MAX_SUBJECT_CHARS = 80
_TAKES_BACK = lazy_pattern(r"\b(?:but|though|although|except|unless|only|however)\b", re.IGNORECASE)
# These say how the work stands as much as "merged" does.
_SETBACK = lazy_pattern(
    r"\b(?:undid|undone|disabled|(?:turned|switched) off|removed|broken?|wrong|mistake|fails|failing|planned|WIP"
    r"|unfinished|incomplete|untested|unverified|unreleased|untouched)\b"
    r"|(?:\b(?:not|never|nothing)|n['’]t)(?: \w+)? (?:\w+ed|built|live|run|sent|work\w*)\b",
    re.IGNORECASE,
)
# In a longer sentence, such a word is mostly about the trouble that the work put right.
_MAX_SETBACK_CHARS = 100
# "Never run it twice" and "but you must restart" warn the reader. "Drafts never leak" describes something.
_BEFORE_WARNING = lazy_pattern(r"[*_\s]*(?:(?:but|so|and|please) )?(?:(?:you|we) )?", re.IGNORECASE)
_DESCRIBES = lazy_pattern(r"(?:never|always) (?:\w+[^s\W]s|written|shown|seen)\b", re.IGNORECASE)
_DUTY = lazy_pattern(r"\b(?:must|should not|may not)\b", re.IGNORECASE)
# "On dialog open", "open()" and `job.failed` are about a program.
_OF_PROGRAM = lazy_pattern(r"\b(?:on|upon) (?:\w+ )?open\b|\w+\(\)|`\w+[._][\w.]+`")
_WORD = lazy_pattern(r"[^\W\d_]{2}")
_HASH = lazy_pattern(r"0x[0-9a-f]+|(?=.*[a-f])[0-9a-f]{7,}|v?\d+(?:\.\d+){2,}|v\d+\.\d+", re.IGNORECASE)


def safe_short_line(entry: Entry, topic: str, max_chars: int | None) -> str | None:
    """Return the line to leave when the entry moves to `topic`, or None if nothing safe fits in `max_chars`."""
    words = _row_essentials(entry) if entry.kind is Kind.ROW else _neutral_label(entry)
    if words is None:
        return None
    line = short_line(entry, words, topic)
    fits = len(line) < len(entry.raw) and (max_chars is None or len(line) <= max_chars)
    return line if fits else None


def keeps_only_identifiers(row: Entry) -> bool:
    """Whether nothing but a list of tickets, dates and hashes would stay of a row's longest cell."""
    return not _essential_excerpts(longest_cell(row))


def label_of(entry: Entry) -> str:
    """Return the "Mail relay" of "Mail relay: ...", or of a short line that has only that. Return "" for none."""
    words, topic = split_pointer(entry)
    body = read_stamp(words).body
    match = _LABEL.match(body)
    if match:
        return match["label"].strip()
    return body if topic else ""


def find_identifiers(text: str) -> list[str]:
    """Return its tickets, dates, versions and hashes as it spells them, each once."""
    by_term: dict[str, str] = {}
    for token in tokenize(text):
        if token.sort is Sort.TICKET:
            by_term.setdefault(token.term, _ticket_as_written(token, text))
        elif token.sort is Sort.DATE or (token.sort is Sort.NUMBER and _HASH.fullmatch(token.spelling)):
            by_term.setdefault(token.term, token.spelling)
    return list(dict.fromkeys(by_term.values()))


def missing_identifiers(text: str, kept: str) -> list[str]:
    return [identifier for identifier in find_identifiers(text) if not terms(identifier) <= terms(kept)]


def _ticket_as_written(ticket: Token, text: str) -> str:
    """A number needs the "PR" or the "acme/shop" before it."""
    written = re.search(rf"{_TICKET_KIND}(?<![\w/#])[\w./:-]*?{re.escape(ticket.spelling)}\b", text)
    return written[0] if written and ticket.term in terms(written[0]) else ticket.term.upper()


def _neutral_label(entry: Entry) -> str | None:
    """Return the name that opens a bullet, if it is only a name."""
    label = label_of(entry)
    if entry.kind is not Kind.BULLET or not label:
        return None
    words = [word for word in label.removeprefix("The ").split() if word not in _JOINING_WORDS]
    is_short = len(label) <= _MAX_CJK_LABEL_CHARS if has_cjk(label) else len(words) <= _MAX_LABEL_WORDS
    if not is_short or not _NAME.fullmatch(label) or terms(label) <= _REMARKS:
        return None
    if is_qualified(label) or find_statuses(label) or opens_with_order(label) or _NO_NAME.search(label):
        return None
    return label if all(map(_only_names, tokenize(label.removeprefix("The ")))) else None


def _only_names(token: Token) -> bool:
    """A figure, a state or a verb would make a statement of the label."""
    word = token.spelling.lower()
    if token.sort is Sort.WORD:
        is_verb = word in EVENT_VERBS or token.term in LIGHT_VERBS or word.endswith("ed")
        return not is_verb and token.term not in STATE_SIDES
    return token.sort is Sort.TICKET or word in _JOINING_WORDS


def _row_essentials(row: Entry) -> str | None:
    """Return what must stay of a row's longest cell: its warnings, its statuses and all identifiers."""
    detail = longest_cell(row)
    others = cells_of(row)
    # A long first cell is what names the row.
    if detail == others[0]:
        return None
    others.remove(detail)
    # So is the only cell with words, beside a date.
    if not _WORD.search(DAY.sub("", " ".join(others))):
        return None
    # What happened on a day stands without its story, but a note may be the condition on the other cells.
    gives_order = any("`" in cell or opens_with_order(cell) for cell in others)
    if is_qualified(detail) and (gives_order or not is_dated_record(row)):
        return None
    kept = _essential_excerpts(detail)
    if identifiers := missing_identifiers(detail, " ".join(kept + others)):
        # After "CLOSED", a plain list would read as tickets that were all closed.
        is_after_status = kept and sum(bool(_TICKET.search(identifier)) for identifier in identifiers) > 1
        kept.append(("mentions " if is_after_status else "") + ", ".join(identifiers))
    return "; ".join(kept)


def _essential_excerpts(detail: str) -> list[str]:
    """Return its warnings and statuses word for word. A sentence from which one cannot be lifted stays whole."""
    kept: list[str] = []
    for sentence in _SENTENCE_END.split(detail):
        excerpts = None if _warns(sentence) else _status_excerpts(sentence)
        kept += [_balanced(sentence.rstrip(".;"))] if excerpts is None else excerpts
    return kept


def _warns(sentence: str) -> bool:
    """Whether it warns the reader or tells of a setback, without which the row would read better than it is."""
    if len(sentence) <= _MAX_SETBACK_CHARS and (_SETBACK.search(sentence) or _DUTY.search(sentence)):
        return True
    phrases = [*_PHRASE_END.split(sentence), *sentence.split(": ")[1:]]
    openings = [_BEFORE_WARNING.sub("", phrase, count=1) for phrase in phrases]
    return any(opens_with_binding(opening) and not _DESCRIBES.match(opening) for opening in openings)


def _status_excerpts(sentence: str) -> list[str] | None:
    """Return each status word for word, back to the ticket that it is said of. None if one cannot be lifted out."""
    spans: list[tuple[int, int]] = []
    for status in sorted([*find_statuses(sentence), *_OPENED.finditer(sentence)], key=re.Match.start):
        span = _span_of_status(status)
        if span is None:
            is_of_program = any(status.start() in range(*code.span()) for code in _OF_PROGRAM.finditer(sentence))
            if is_predicate(status) and not is_of_program and not _OPENED.match(status[0]):
                return None
            continue
        start, end = span
        is_taken_back = _TAKES_BACK.search(sentence, end) or _SETBACK.search(sentence, end, end + _MAX_SUBJECT_CHARS)
        if is_taken_back or mood.is_hedged(sentence, status.start()):
            start, end = 0, len(sentence)
        while spans and start <= spans[-1][1]:
            earlier_start, earlier_end = spans.pop()
            start, end = min(start, earlier_start), max(end, earlier_end)
        spans.append((start, end))
    return [_balanced(sentence[start:end].rstrip(".;")) for start, end in spans]


def _span_of_status(status: re.Match[str]) -> tuple[int, int] | None:
    """Find "PR #7 merged", "PR #7 dark mode (merged today" or a bare "Later reverted"."""
    sentence = status.string
    start = max([0, *(mark.end() for mark in _PHRASE_END.finditer(sentence, 0, status.start()))])
    phrase_end = _PHRASE_END.search(sentence, status.end())
    end = phrase_end.start() if phrase_end else len(sentence)
    if _TICKET.search(sentence, start, end):
        return start, end
    tickets = [ticket.start() for ticket in _TICKET.finditer(sentence, 0, start)]
    if tickets and status.start() - tickets[-1] <= _MAX_SUBJECT_CHARS:
        return tickets[-1], end
    is_label = ":" in sentence[status.end() : end]
    is_bare = not start and not is_label and len(sentence[:end].split()) <= _MAX_BARE_STATUS_WORDS
    return (start, end) if is_bare else None


def _balanced(excerpt: str) -> str:
    """Close the parenthesis in which an excerpt ends, and drop any mark that has lost its partner."""
    for mark in ("**", "`"):
        if excerpt.count(mark) % 2:
            excerpt = excerpt.replace(mark, "")
    unclosed = excerpt.count("(") - excerpt.count(")")
    return "(" * -unclosed + excerpt.strip() + ")" * unclosed
