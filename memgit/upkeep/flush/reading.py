"""Having a judge read log sections for what nobody marked, and checking what it says it found."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from memgit.commands.add import target_file
from memgit.engine.plan import Plan
from memgit.errors import MemgitError, RefusedError
from memgit.formats.entries import entry_id
from memgit.formats.logs import Section
from memgit.formats.refs import parse_ref
from memgit.history.library import Library
from memgit.messages import cause_of, quoted, safe_excerpt
from memgit.model import Entry, Item, Kind
from memgit.patterns import lazy_pattern
from memgit.secrets import HIDDEN, hide_secrets
from memgit.store.layouts import Role
from memgit.store.records import is_history
from memgit.store.settings import FlushSettings
from memgit.store.snapshot import Snapshot
from memgit.text.cleaning import clean_text
from memgit.text.grounding import find_ungrounded
from memgit.text.search_terms import search_terms
from memgit.text.subjects import read_claim
from memgit.text.tokens import is_value_or_date, terms
from memgit.upkeep.flush.marks import Fact, find_facts
from memgit.upkeep.flush.promotion import Promoter
from memgit.upkeep.flush.records import Ledger, ledger_key
from memgit.upkeep.judge_text import draws_on, own_words
from memgit.upkeep.mentions import entries_near

_MAX_PART_CHARS = 6000
_MAX_MARKED = 10
_MAX_MARKED_CHARS = 100
_MAX_SECTIONS = 20
_MAX_HEADER_CHARS = 100
_MAX_RELATED = 4
_MAX_RELATED_CHARS = 600
_MIN_RELATEDNESS = 0.4
_SUBJECT_BONUS = 0.25
# One to four words of letters only, as in "Tools & Services".
_PLAIN_TITLE = lazy_pattern(r"[^\W\d_]{1,20}(?:(?:[ /-]| & )[^\W\d_]{1,20}){0,3}")
_PROMPT = (
    "This is one section of the agent's daily log. Is anything in it worth keeping for weeks: a lesson or "
    "workaround, something built or published, an important finding, an idea that still matters, a milestone, or a "
    "newly urgent priority? Routine status is not. What is under `marked` is promoted anyway. `related` has entries "
    "that memory holds already: do not repeat one, but update it if this section has newer or fuller facts on its "
    "subject. If a `topic` is given, promote only what concerns it."
)
_CHOICES = {
    "promote": (
        "Give one item for each fact. `text` is one line of at most 240 characters that makes sense alone, or a whole "
        "row `| a | b |` for a section that is a table. `section` is one of `sections` without its columns, a new "
        "short title, or a file such as topics/deploys.md. `source` is this question's source. `replaces` is empty, or "
        "the id of the related entry that the text takes the place of."
    ),
    "skip": "Nothing here is worth keeping.",
}


class Part(NamedTuple):
    """A section, or a piece of a long one. A section that grows gets a new `key`, and is read again."""

    section: Section
    text: str
    key: str

    @property
    def day(self) -> date:
        return self.section.log.day


def unread_parts(sections: Sequence[Section], ledger: Ledger) -> list[Part]:
    parts = []
    for section in sections:
        for text in _split_text(section.text):
            part = Part(section, text, ledger_key("r", text))
            if not ledger.has(part.day, part.key):
                parts.append(part)
    return parts


class SectionReader:
    """Asks the judge about each part, and promotes the facts in its answers that the logs bear out."""

    def __init__(
        self, plan: Plan, library: Library, parts: Sequence[Part], promoter: Promoter, ledger: Ledger, topic: str | None
    ) -> None:
        self._plan = plan
        self._parts = parts
        self._promoter = promoter
        self._ledger = ledger
        self._topic = topic
        self._contexts = _ContextFinder(plan.start, library)
        self._parts_by_ref: dict[str, list[Part]] = defaultdict(list)
        for part in parts:
            self._parts_by_ref[str(part.section.ref)].append(part)
        self.passed_over: list[date] = []
        """The days of the sections that the judge has read for the topic only."""

    def read(self) -> list[Part]:
        """Return the parts that remain unread."""
        unread = []
        for part in self._parts:
            # Under a topic the judge passes over everything else, so the section is still to be read for that.
            key = ledger_key("t", f"{self._topic} {part.key}") if self._topic else part.key
            if not self._ledger.has(part.day, key) and not self._read_part(part):
                unread.append(part)
                continue
            self._ledger.record(part.day, key)
            if self._topic:
                self.passed_over.append(part.day)
        return unread

    def _read_part(self, part: Part) -> bool:
        """Return whether there is an answer, and all that it gave has been dealt with."""
        evidence = {"source": str(part.section.ref), "log": part.text}
        if self._topic:
            evidence["topic"] = self._topic
        context = self._contexts.find(part)
        answer = self._plan.ask("promote", _PROMPT, _CHOICES, evidence, context)
        if answer is None:
            return False
        if answer.choice == "skip":
            return True

        # "promote" with no item is rejected like an empty item, so that the section stays unread.
        items = answer.items or [Item("")]
        facts = [self._check_item(item, part, context) for item in items]
        is_complete = True
        for fact in facts:
            if fact is None or not self._promoter.promote(fact):
                is_complete = False
        return is_complete

    def _check_item(self, item: Item, part: Part, context: Mapping[str, Any]) -> Fact | None:
        """Return an item of the answer about `part` as a fact, or report why it cannot be trusted."""
        plan = self._plan
        text = own_words(item.text)
        cited = self._parts_by_ref.get(str(parse_ref(item.source.strip())), [])
        try:
            clean_text(text)
            clean_text(item.section or "none")
            file = target_file(plan.snapshot, item.section) if item.section.endswith(".md") else None
        except MemgitError as error:
            self._reject(text, part, cause_of(error))
            return None
        if problem := _check_grounds(text, item.replaces, cited, context):
            self._reject(text, part, problem)
            return None

        evidence = part.section if part in cited else cited[0].section
        return Fact(
            key=_fact_key(text, evidence, plan.start.settings.flush),
            evidence=evidence,
            section="" if file else _safe_title(item.section, context.get("sections", ())),
            text=text,
            replaces=item.replaces,
            file=file,
            trailers=tuple(plan.judged),
        )

    def _reject(self, text: str, part: Part, problem: str) -> None:
        message = f"the judge's {quoted(text)} was rejected: {problem}"
        self._plan.report("answer-rejected", message, path=part.section.log.path, line=part.section.line)


class _ContextFinder:
    """Finds what a judge is shown beside a part, in the store before the run. An answer outlives changes to it."""

    def __init__(self, start: Snapshot, library: Library) -> None:
        self._library = library
        self._settings = start.settings.flush
        # They are ranked apart, or the many entries of topics that are never shown would crowd out the hot ones.
        self._hot_files = library.live(Role.HOT)
        self._topic_files = [file for file in library.live(Role.TOPIC) if not is_history(file.path)]
        self._sections = _describe_sections(start)

    def find(self, part: Part) -> dict[str, Any]:
        related = self._related_to(part)
        marked = _marked_in(part.section, self._settings)
        context = {
            "marked": [safe_excerpt(fact.text, _MAX_MARKED_CHARS) for fact in marked[:_MAX_MARKED]],
            "related": [{"id": entry.id, "text": hide_secrets(entry.text)} for entry in related],
            "sections": self._sections[:_MAX_SECTIONS],
        }
        return {name: value for name, value in context.items() if value}

    def _related_to(self, part: Part) -> list[Entry]:
        """Return the entries that the part may repeat or update, the closest first."""
        heading = part.section.heading
        part_terms = set(search_terms(part.text))
        scores: dict[Entry, float] = {}
        # The entry that a section updates often shares only its subject with it, since the values are new.
        for query in (heading, part.text):
            for entry in self._showable_near(query):
                scores[entry] = _relatedness(entry, heading, part_terms)
        closest = sorted(scores, key=lambda entry: -scores[entry])[:_MAX_RELATED]
        return [entry for entry in closest if scores[entry] >= _MIN_RELATEDNESS]

    def _showable_near(self, query: str) -> list[Entry]:
        hot = entries_near(self._library, self._hot_files, query)
        sourced = [entry for entry in entries_near(self._library, self._topic_files, query) if entry.sources]
        # A judge may replace only an entry that it was shown whole, so a long one is not offered.
        return [entry for entry in hot + sourced if len(entry.text) <= _MAX_RELATED_CHARS]


def _describe_sections(snapshot: Snapshot) -> list[str]:
    """Return the main file's headings. That of a table has its columns too, as in "Articles | Date | Title |"."""
    main = snapshot.path_of(Role.HOT)
    if not main:
        return []
    sections: list[str] = []
    for block in snapshot.document(main).blocks:
        if block.kind is Kind.HEADING and block.level > 1:
            sections.append(safe_excerpt(block.title))
        elif block.kind is Kind.TABLE_HEADER and sections and "|" not in sections[-1]:
            columns = block.raw.partition("\n")[0]
            sections[-1] += " " + safe_excerpt(columns, _MAX_HEADER_CHARS)
    return sections


def _marked_in(section: Section, settings: FlushSettings) -> list[Fact]:
    try:
        return list(find_facts(section, settings))
    except RefusedError:
        # A section that cannot be parsed has been reported already, and a judge can still read it.
        return []


def _relatedness(entry: Entry, heading: str, part_terms: set[str]) -> float:
    """Return the share of the entry's words that the section has, and more if it has the entry's subject."""
    words = {term for term in search_terms(entry.text) if not is_value_or_date(term)}
    score = len(words & part_terms) / max(len(words), 1)
    subject = set(search_terms(read_claim(entry.text).subject))
    if subject and (subject <= part_terms or subject.intersection(search_terms(heading))):
        score += _SUBJECT_BONUS
    return score


def _check_grounds(text: str, replaces: str, cited: Sequence[Part], context: Mapping[str, Any]) -> str | None:
    """Return why `text` does not follow from the parts that it cites and the entry that it replaces, if it does not."""
    if not cited:
        return "it does not cite a section that the judge was shown"
    old_text = _shown_text(replaces, context)
    if replaces and not old_text:
        return "it replaces an entry that the judge was not shown"
    if old_text and not draws_on(old_text, text):
        return f"it is not on the subject of {replaces}"

    ref = cited[0].section.ref
    passages = [f"{part.day}\n{part.section.heading}\n{part.text}" for part in cited]
    basis = "\n".join([*passages, old_text])
    if missing := find_ungrounded(text, basis):
        return f"{ref} does not have {safe_excerpt(', '.join(missing))}"
    if HIDDEN in text or not draws_on(text, basis):
        return f"{ref} does not say this"
    return None


def _shown_text(wanted_id: str, context: Mapping[str, Any]) -> str:
    """Return the text of the related entry with that id, or "" if the judge was shown none."""
    for related in context.get("related", ()):
        if related["id"] == wanted_id:
            return str(related["text"])
    return ""


def _fact_key(text: str, evidence: Section, settings: FlushSettings) -> str:
    """A marked bullet keeps its own key, or a judge could bring it back after it was forgotten."""
    for fact in _marked_in(evidence, settings):
        if terms(fact.text) == terms(text):
            return fact.key
    return entry_id(text)


def _safe_title(wanted: str, known: Sequence[str]) -> str:
    """A heading cites no source, so a new one is a few plain words and cannot carry a claim."""
    title = re.split(r"[|\n]", wanted)[0].strip("# ")
    is_known = any(title == section.partition("|")[0].strip() for section in known)
    if title and (is_known or _PLAIN_TITLE.fullmatch(title)):
        return title
    return "Notes"


def _split_text(text: str) -> Iterator[str]:
    """Yield pieces of bounded size, cut between lines where possible, and with no secret in them."""
    text = hide_secrets(text)
    while len(text) > _MAX_PART_CHARS:
        line_end = text.rfind("\n", _MAX_PART_CHARS // 2, _MAX_PART_CHARS)
        end = line_end if line_end > 0 else _MAX_PART_CHARS
        yield text[:end]
        text = text[end:].lstrip("\n")
    yield text
