"""Finding the log section that bears out what a judge wrote, whichever it cited."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

from memgit.commands.verify.lines import split_lines
from memgit.commands.verify.stale.ticket_mentions import read_mentions
from memgit.formats.logs import Section
from memgit.formats.refs import LogRef, parse_ref
from memgit.formats.untrusted import without_untrusted
from memgit.messages import excerpt_about, safe_excerpt
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.secrets import HIDDEN, hide_secrets
from memgit.text.grounding import find_underived
from memgit.text.support import statements
from memgit.text.support.lines import has_share, plain_terms, supporting_lines
from memgit.text.tokens import is_value_or_date
from memgit.upkeep.judge_text import draws_on

_MAX_LINE_CHARS = 120
_MIN_QUOTED_SHARE = 0.8
_MIN_SHARED_TERMS = 2
_MAX_SHORT_ENTRY_TERMS = 4
"""An entry this short is named by one of its terms."""
_MAX_SHORT_LINE_TERMS = 2
_MIN_NEW_SHARE = 1 / 3
_MIN_CITED_COVERAGE = 0.8
_NAME = lazy_pattern(r"(?<=[a-z,] )[A-Z][a-z]{2,}\b")
_MIN_DISTINCTIVE_CHARS = 6
"""A date, a name or a figure this long is seldom in a line by chance."""
_MAX_FURTHER_SECTIONS = 4


class UngroundedError(Exception):
    """Why a judge's item cannot be trusted. `section` came closest to bearing it out."""

    def __init__(self, problem: str, section: Section | None = None) -> None:
        super().__init__(problem)
        self.section = section


class Support(NamedTuple):
    section: Section
    further: tuple[str, ...] = ()
    """The refs of other sections that it takes a figure or a name from."""
    line: str = ""
    """What the judge quoted of it, as the log has it."""
    is_on_subject: bool = False
    """Whether that line is about the entry that it changes."""


class _Passage:
    """A section as a judge may read it: with no secret, and nothing that the host marked untrusted."""

    def __init__(self, section: Section) -> None:
        self.section = section

    @cached_property
    def text(self) -> str:
        owner = self.section.owner.heading if self.section.owner else ""
        return hide_secrets(f"{self.section.log.day}\n{owner}\n{without_untrusted(self.section).text}")

    @cached_property
    def lines(self) -> tuple[str, ...]:
        return statements(self.text)

    def with_heading(self, line: str) -> frozenset[str]:
        return plain_terms(f"{self.section.heading}\n{line}")

    def coverage(self, text: str, new_terms: frozenset[str]) -> int:
        """Return how much of `text` its closest lines have. A term that the entry did not have counts double."""
        shown = self.with_heading("\n".join(supporting_lines(text, self.text)))
        return len(shown & plain_terms(text)) + len(shown & new_terms)


class Grounds:
    """`sections` are all that a judge may cite, oldest first. It may also repeat what `entries` say."""

    def __init__(self, sections: Iterable[Section], entries: Sequence[Entry] = ()) -> None:
        self._passages = [_Passage(section) for section in sections]
        self._entries = entries

    def support(self, text: str, old: Entry | None, source: str, *, is_default: bool = False) -> Support:
        """Return what bears out `text`, as a new entry or in the place of `old`, or raise `UngroundedError`.

        `source` is a ref, perhaps followed by words of a line in double quotes. If it `is_default`, the judge has
        only repeated the question's own, and any section of that day will do as well.
        """
        ref, quote = split_source(source)
        cited = self._cited_by(ref)
        if not cited:
            raise UngroundedError("it does not cite a section that the judge was shown")
        day = cited[0].section.log.day
        quoted, line = self._find_quote(quote, cited, day)

        old_text = old.text if old else ""
        new_terms = plain_terms(text) - plain_terms(old_text)
        deciding = excerpt_about(line.lstrip("-+ "), quote, _MAX_LINE_CHARS)
        is_quote_on_subject = bool(old and quoted and _is_about(old, quoted, line))
        if old and not new_terms:
            # Taking words away adds nothing that could be checked.
            if not quoted or not is_quote_on_subject:
                raise UngroundedError(f"it only takes from {old.id}, and quotes no line about that", cited[-1].section)
            return Support(quoted.section, line=deciding, is_on_subject=True)

        passage = quoted or self._closest(text, new_terms, cited, day, trusts_cited=not is_default)
        further = self._find_further(text, old_text, passage)
        basis = "\n".join(other.text for other in (passage, *further))
        known = f"{basis}\n{old_text}"
        is_said = HIDDEN not in text and draws_on(text, known)
        if old and is_said:
            # The old words must not carry new ones. A line on the subject lets "is up" stand for its "recovered".
            is_said = is_quote_on_subject or _says_of(old, new_terms, basis)
        if not is_said:
            problem = f"{passage.section.ref} does not say this{_name_unsaid(text, known)}"
            raise UngroundedError(problem, passage.section)
        if old and (names := self._find_strange_names(text, new_terms)):
            raise UngroundedError(f"the logs do not have {safe_excerpt(', '.join(names))}", passage.section)
        refs = [str(other.section.ref) for other in further if other.section.ref != passage.section.ref]
        return Support(passage.section, tuple(refs), deciding, is_quote_on_subject)

    def _find_strange_names(self, text: str, new_terms: frozenset[str]) -> list[str]:
        """Return the new words with a capital, in the middle of a sentence, that no log or entry has."""
        names = [name for name in _NAME.findall(text) if plain_terms(name) & new_terms]
        for known in chain((entry.text for entry in self._entries), (passage.text for passage in self._passages)):
            if not names:
                break
            names = [name for name in names if not plain_terms(name) <= plain_terms(known)]
        return names

    def _cited_by(self, ref: str) -> list[_Passage]:
        """A judge may give a section's heading in place of its slug."""
        log, _, heading = ref.partition("#")
        parsed = parse_ref(f"{log}#top")
        if not isinstance(parsed, LogRef):
            return []
        of_day = [passage for passage in self._passages if passage.section.log.day == parsed.day]
        name = heading.strip("# ")
        return [passage for passage in of_day if name == passage.section.ref.slug or passage.section.is_called(name)]

    def _find_quote(self, quote: str, cited: Sequence[_Passage], day: date) -> tuple[_Passage | None, str]:
        """Return the last line that has the quoted words: in a cited section, else in another of that day or before."""
        wanted = plain_terms(quote)
        if not wanted:
            return None, ""
        others = [passage for passage in self._passages if passage.section.log.day <= day]
        for passages, share in product((cited, others), (1, _MIN_QUOTED_SHARE)):
            for passage in reversed(passages):
                for line in reversed(passage.lines):
                    if has_share(share, wanted, plain_terms(line)):
                        return passage, line
        return None, ""

    def _closest(
        self, text: str, new_terms: frozenset[str], cited: Sequence[_Passage], day: date, *, trusts_cited: bool
    ) -> _Passage:
        coverages = {
            passage: passage.coverage(text, new_terms) for passage in self._passages if passage.section.log.day == day
        }
        best = max(coverages, key=coverages.__getitem__)
        best_cited = max(cited, key=coverages.__getitem__)
        is_close_enough = coverages[best_cited] >= coverages[best] * (_MIN_CITED_COVERAGE if trusts_cited else 1)
        return best_cited if is_close_enough else best

    def _find_further(self, text: str, old_text: str, main: _Passage) -> list[_Passage]:
        """Return the other sections that `text` needs for its figures and names, or raise `UngroundedError`.

        A day's logs have almost every small number, so there one counts only in a line on the same subject.
        """
        basis = f"{main.text}\n{old_text}"
        missing = find_underived(text, basis)
        if not missing:
            return []
        subject = plain_terms(text) - plain_terms(" ".join(missing))
        subject = frozenset(term for term in subject if term.startswith("#") or not is_value_or_date(term))
        min_shared = 1 if min(map(len, missing)) >= _MIN_DISTINCTIVE_CHARS else _MIN_SHARED_TERMS

        further: list[_Passage] = []
        last_first = self._passages[::-1]
        for passage in sorted(last_first, key=lambda other: _days_between(other, main)):
            lines = [line for line in passage.lines if len(subject & passage.with_heading(line)) >= min_shared]
            wider = "\n".join([basis, str(passage.section.log.day), *lines])
            still_missing = find_underived(text, wider) if lines else missing
            if len(still_missing) < len(missing):
                further.append(passage)
                basis, missing = wider, still_missing
            if not missing or len(further) == _MAX_FURTHER_SECTIONS:
                break

        known = [entry.text for entry in self._entries if len(subject & plain_terms(entry.text)) >= _MIN_SHARED_TERMS]
        if missing := find_underived(text, "\n".join([basis, *known])):
            problem = f"{main.section.ref} does not have {safe_excerpt(', '.join(missing))}"
            raise UngroundedError(problem, main.section)
        return further


def split_source(source: str) -> tuple[str, str]:
    """Return the ref, and the words that are quoted after it."""
    ref, *quote = re.split(r'["“]', source, maxsplit=1)
    return ref.strip(" :,—-"), "".join(quote)


def _name_unsaid(text: str, basis: str) -> str:
    """Return a remark with the words of `text` that `basis` lacks, so that a judge can mend its item in one try."""
    said = plain_terms(basis)
    words = re.findall(r"[^\W\d_]+", hide_secrets(text).replace(HIDDEN, ""))
    unsaid = [word for word in dict.fromkeys(words) if not plain_terms(word) <= said]
    return f" (it lacks {safe_excerpt(', '.join(unsaid))})" if unsaid else ""


def _days_between(first: _Passage, second: _Passage) -> int:
    return abs((first.section.log.day - second.section.log.day).days)


def _is_about(old: Entry, passage: _Passage, line: str) -> bool:
    # "None" under "Open PRs" has its subject only in the heading.
    title = plain_terms(old.section.partition("(")[0])
    if len(title) >= _MIN_SHARED_TERMS and title <= plain_terms(line):
        return True
    own = plain_terms(old.text)
    # A range such as "#54-#58" names each ticket in it.
    tickets = {mention.term for parsed in split_lines(line, headings=()) for mention in read_mentions(parsed)}
    shared = own & (passage.with_heading(line) | tickets)
    if len(shared) >= _MIN_SHARED_TERMS or any(term.startswith("#") for term in shared):
        return True
    is_short = len(own) <= _MAX_SHORT_ENTRY_TERMS or len(plain_terms(line)) <= _MAX_SHORT_LINE_TERMS
    return is_short and not all(map(is_value_or_date, shared))


def _says_of(old: Entry, new_terms: frozenset[str], basis: str) -> bool:
    """Whether the sections have a fair part of the new words, and one of those or of the entry's own.

    The new figures have been checked already, and may be rounded.
    """
    shown = plain_terms(basis)
    subject = {term for term in plain_terms(old.text) if term.startswith("#") or not is_value_or_date(term)}
    new_words = frozenset(term for term in new_terms if not is_value_or_date(term))
    names_subject = not subject or not shown.isdisjoint(subject | new_words)
    return names_subject and has_share(_MIN_NEW_SHARE, new_words, shown)
