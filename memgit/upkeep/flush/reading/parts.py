"""The unread text of the logs, and its division into questions."""

from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import NamedTuple

from memgit.formats.logs import Section
from memgit.formats.untrusted import without_untrusted
from memgit.secrets import hide_secrets
from memgit.upkeep.flush.records import READ, READ_FOR_TOPIC, Ledger, ledger_key

_MAX_PART_CHARS = 6000
_MAX_HEADING_CHARS = 200
_MAX_RUN_CHARS = 20_000
_MAX_RUN_PARTS = 40


class Part(NamedTuple):
    """A section, or a piece of a long one. A section that grows gets a new `key`, and is read again."""

    section: Section
    text: str
    """It has no secret, and nothing that the host marked untrusted."""
    key: str
    heading: str
    """The line that opens its section, or "" if that has none. Only the first piece has it in its `text`."""

    @property
    def day(self) -> date:
        return self.section.log.day

    def key_for(self, topic: str | None) -> str:
        """Under a topic the judge passes over everything else, so the part is still to be read for that."""
        return ledger_key(READ_FOR_TOPIC, f"{topic} {self.key}") if topic else self.key

    @property
    def body(self) -> str:
        return self.text.removeprefix(f"{self.heading}\n")


def unread_parts(sections: Sequence[Section], ledger: Ledger) -> list[Part]:
    parts = []
    for section in sections:
        trusted = without_untrusted(section)
        if not trusted.body.strip():
            continue
        texts = list(_split_text(trusted.text))
        heading = texts[0].partition("\n")[0][:_MAX_HEADING_CHARS] if section.heading else ""
        for text in texts:
            part = Part(section, text, ledger_key(READ, text), heading)
            if not ledger.has(part.day, part.key):
                parts.append(part)
    return parts


def split_runs(parts: Sequence[Part], is_answered: Callable[[Sequence[Part]], bool]) -> list[Sequence[Part]]:
    """Return the parts in runs of one day and of bounded size.

    A run that has an answer stays as it was asked, so that a log which grows meanwhile does not void the answer.
    """
    runs: list[Sequence[Part]] = []
    for _, of_one_day in groupby(parts, key=lambda part: part.day):
        left = list(of_one_day)
        unanswered: list[Part] = []
        while left:
            lengths = range(_longest_run(left), 0, -1)
            length = next((length for length in lengths if is_answered(left[:length])), 0)
            if length:
                runs += [*_longest_runs(unanswered), left[:length]]
                unanswered = []
                del left[:length]
            else:
                unanswered.append(left.pop(0))
        runs += _longest_runs(unanswered)
    return runs


def _longest_runs(parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
    while parts:
        length = _longest_run(parts)
        yield parts[:length]
        parts = parts[length:]


def _longest_run(parts: Sequence[Part]) -> int:
    """Return how many of the first parts fit one question."""
    chars = 0
    for length, part in enumerate(parts):
        chars += len(part.text)
        if chars > _MAX_RUN_CHARS or length == _MAX_RUN_PARTS:
            return length
    return len(parts)


def _split_text(text: str) -> Iterator[str]:
    """Yield pieces of bounded size, cut between lines where possible, and with no secret in them."""
    text = hide_secrets(text)
    while len(text) > _MAX_PART_CHARS:
        line_end = text.rfind("\n", _MAX_PART_CHARS // 2, _MAX_PART_CHARS)
        end = line_end if line_end > 0 else _MAX_PART_CHARS
        yield text[:end]
        text = text[end:].lstrip("\n")
    yield text
