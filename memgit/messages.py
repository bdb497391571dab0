"""The pieces that messages, findings and commit subjects are made of."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from memgit.errors import MemgitError, RefusedError
from memgit.model import Finding
from memgit.secrets import hide_secrets

_MAX_LISTED = 10
_MAX_NAMED = 5

_WORDS_BEFORE_DIFFERENCE = 3


def excerpt(text: str, max_chars: int = 60) -> str:
    """Return `text` on one line, cut to `max_chars`."""
    line = " ".join(text.split())
    return line if len(line) <= max_chars else line[: max_chars - 3].rstrip() + "..."


def safe_excerpt(text: str, max_chars: int = 60) -> str:
    """Return an excerpt with secrets hidden. They are hidden before the cut, since half of one is not recognised."""
    return excerpt(hide_secrets(text), max_chars)


def excerpt_about(text: str, topic: str, max_chars: int) -> str:
    """Like `excerpt`, but keep the stretch of `text` that has most of the words of `topic`."""
    line = " ".join(text.split())
    if len(line) <= max_chars:
        return line
    words = {word.strip('";').lower() for word in topic.split()} - {"is", "now", ""}

    def weight(start: int) -> int:
        # The ends are not counted, so that the words come with some of their sentence.
        middle = line[start + max_chars // 4 if start else 0 : start + 3 * max_chars // 4].lower()
        return sum(len(word) for word in words if word in middle)

    start = max(range(0, len(line), max_chars // 8), key=weight)
    return excerpt(f"...{line[start:]}" if start else line, max_chars)


def counted(number: int, noun: str) -> str:
    """Return "1 entry" or "2 entries"."""
    if number == 1:
        return f"1 {noun}"
    if noun.endswith("ry"):
        return f"{number:,} {noun.removesuffix('y')}ies"
    return f"{number:,} {noun}s"


def quoted(text: str, max_chars: int = 50) -> str:
    """Quote an entry in a subject or message."""
    return f'"{safe_excerpt(text, max_chars)}"'


def quoted_apart(texts: Sequence[str], max_chars: int = 50) -> list[str]:
    """Quote texts that may begin alike, each from just before where they part."""
    words = [hide_secrets(text).split() for text in texts]
    common = list(takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False)))
    skipped = max(len(common) - _WORDS_BEFORE_DIFFERENCE, 0)
    if not skipped or all(len(text) <= max_chars for text in texts):
        return [quoted(text, max_chars) for text in texts]
    return [quoted("..." + " ".join(of_text[skipped:]), max_chars) for of_text in words]


def place(path: str | None, line: int | None) -> str:
    """Return `PATH:LINE`, or as much of it as is known."""
    if path and line:
        return f"{path}:{line}"
    return path or ""


def place_by_heading(path: str, section: str) -> str:
    """Return `PATH > SECTION`, which stays the same when lines move."""
    return " > ".join(part for part in (path, safe_excerpt(section)) if part)


def located(finding: Finding) -> str:
    """Return a finding's message, after its place if it has one."""
    where = place(finding.path, finding.line)
    return f"{where}: {finding.message}" if where else finding.message


def listing(headline: str, lines: Iterable[str], most: int = _MAX_LISTED) -> str:
    """Build a message of one headline and at most `most` indented lines."""
    rows = list(lines)
    if len(rows) > most:
        rows[most:] = [f"and {len(rows) - most} more"]
    return "\n  ".join([headline, *rows])


def first_few(names: Sequence[str]) -> str:
    """Return "a, b, c", or for a long list its start and "and 7 more"."""
    named = ", ".join(names[:_MAX_NAMED])
    return f"{named} and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else named


def cause_of(error: MemgitError) -> str:
    """Return the message without its promise that nothing changed, since the run goes on."""
    return error.message.removesuffix("; nothing changed")


def fix_for(error: MemgitError) -> str | None:
    """Return an error's first hint, for the finding that stands in for it."""
    return error.hints[0] if error.hints else None


def refuse_errors(findings: Iterable[Finding]) -> None:
    """Raise one `RefusedError` that names every finding whose level is `error`, if there is any."""
    errors = list(dict.fromkeys(finding for finding in findings if finding.level == "error"))
    if not errors:
        return
    if len(errors) == 1:
        message = f"{located(errors[0])}; nothing changed"
    else:
        message = listing("refused; nothing changed", map(located, errors))
    hints = dict.fromkeys(error.fix for error in errors[:_MAX_LISTED] if error.fix)
    raise RefusedError(errors[0].code, message, *hints)
