"""Having a judge read log sections for what nobody marked, and checking what it says it found."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from memgit.commands.add import target_file
from memgit.commands.topics import is_history
from memgit.engine.plan import Plan
from memgit.errors import MemgitError, RefusedError
from memgit.formats.entries import entry_id
from memgit.formats.logs import Section
from memgit.formats.refs import parse_ref
from memgit.messages import cause_of, excerpt, quoted
from memgit.model import Entry, Item, Kind
from memgit.patterns import lazy_pattern
from memgit.secrets import HIDDEN, hide_secrets
from memgit.store.layouts import Role
from memgit.store.settings import FlushSettings
from memgit.text.cleaning import clean_text
from memgit.text.grounding import find_ungrounded
from memgit.text.index import NeighbourIndex
from memgit.text.subjects import read_claim
from memgit.text.tokens import terms
from memgit.upkeep.flush.ledger import Ledger
from memgit.upkeep.flush.marks import Fact, find_facts
from memgit.upkeep.flush.promotion import Promoter
from memgit.upkeep.wording import own_words

MAX_PART_CHARS = 6000
_MAX_RELATED = 4
_MIN_RELATEDNESS = 0.4
_MAX_SECTIONS = 20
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
    parts = (Part(section, text, "r" + entry_id(text)[1:]) for section in sections for text in _cut(section.text))
    return [part for part in parts if not ledger.has(part.day, part.key)]


def read_parts(plan: Plan, parts: Sequence[Part], promoter: Promoter, ledger: Ledger, topic: str | None) -> list[Part]:
    """Ask about each part and promote what the answers give. Return the parts that remain unread."""
    if not parts:
        return []
    memory = _Memory(plan)
    shown: dict[str, list[Part]] = {}
    for part in parts:
        shown.setdefault(str(part.section.ref), []).append(part)
    unread = []
    for part in parts:
        # Under a topic the judge passes over everything else, so the section is still to be read for that.
        key = "t" + entry_id(f"{topic} {part.key}")[1:] if topic else part.key
        if ledger.has(part.day, key) or _read(plan, part, topic, memory.context(part), shown, promoter):
            ledger.record(part.day, key)
            promoter.passed_over += [part.day] if topic else []
        else:
            unread.append(part)
    return unread


def _read(
    plan: Plan,
    part: Part,
    topic: str | None,
    context: Mapping[str, Any],
    shown: Mapping[str, Sequence[Part]],
    promoter: Promoter,
) -> bool:
    """Return whether there is an answer, and all that it gave has been dealt with."""
    evidence = {"source": str(part.section.ref), "log": part.text, **({"topic": topic} if topic else {})}
    answer = plan.ask("promote", _PROMPT, _CHOICES, evidence, context)
    if answer is None or answer.choice == "skip":
        return answer is not None
    facts = [_checked(plan, item, part, shown, context) for item in answer.items or [Item("")]]
    stored = [fact is not None and promoter.promote(fact) for fact in facts]
    return all(stored)


class _Memory:
    """The store before the run. It is shown beside a section, and an answer outlives changes to it."""

    def __init__(self, plan: Plan) -> None:
        start = plan.start
        self._settings = start.settings.flush
        entries = start.entries()
        self._entries = [e for e in entries if start.role(e.path) is Role.HOT or (e.sources and not is_history(e.path))]
        self._index = NeighbourIndex([entry.text for entry in self._entries])
        self._sections: list[str] = []
        main = start.path_of(Role.HOT)
        for block in start.document(main).blocks if main else ():
            if block.kind is Kind.HEADING and block.level > 1:
                self._sections.append(excerpt(hide_secrets(block.title)))
            elif block.kind is Kind.TABLE_HEADER and self._sections and "|" not in self._sections[-1]:
                self._sections[-1] += " " + excerpt(hide_secrets(block.raw.partition("\n")[0]), 100)

    def context(self, part: Part) -> dict[str, Any]:
        # The entry that a section updates often shares only its subject with it, since the values are new.
        about = f"{part.section.heading} {' '.join(term for term in terms(part.text) if term[0].isalpha())}"
        queries = (part.section.heading, part.text, about)
        near = dict.fromkeys(self._entries[n] for query in queries for n in self._index.neighbours(query))
        scored = sorted(((_relatedness(entry, part), entry) for entry in near), key=lambda pair: -pair[0])
        related = [entry for score, entry in scored[:_MAX_RELATED] if score >= _MIN_RELATEDNESS]
        context = {
            "marked": [excerpt(hide_secrets(fact.text), 100) for fact in _marked(part.section, self._settings)[:10]],
            "related": [{"id": entry.id, "text": hide_secrets(entry.text)} for entry in related],
            "sections": self._sections[:_MAX_SECTIONS],
        }
        return {key: value for key, value in context.items() if value}


def _marked(section: Section, settings: FlushSettings) -> list[Fact]:
    """A section that cannot be parsed has been reported already, and a judge can still read it."""
    try:
        return list(find_facts(section, settings))
    except RefusedError:
        return []


def _relatedness(entry: Entry, part: Part) -> float:
    """Return the share of the entry's words that the section has, and more if it has the entry's subject."""
    # A judge may replace only an entry that it was shown whole, so a long one is not offered.
    if len(entry.text) > 600:
        return 0
    words, theirs = {term for term in terms(entry.text) if term[0].isalpha()}, terms(part.text)
    subject = terms(read_claim(entry.text).subject)
    is_named = bool(subject) and (subject <= theirs or not subject.isdisjoint(terms(part.section.heading)))
    return len(words & theirs) / max(len(words), 1) + 0.25 * is_named


def _checked(
    plan: Plan, item: Item, part: Part, shown: Mapping[str, Sequence[Part]], context: Mapping[str, Any]
) -> Fact | None:
    """Return the item as a fact, or report why it cannot be trusted."""
    text = own_words(item.text)
    cited = shown.get(str(parse_ref(item.source.strip())), [])
    old = next((entry["text"] for entry in context.get("related", ()) if entry["id"] == item.replaces), "")
    basis = "\n".join([*(f"{other.day}\n{other.section.heading}\n{other.text}" for other in cited), old])
    try:
        clean_text(text)
        clean_text(item.section or "none")
        file = target_file(plan.snapshot, item.section) if item.section.endswith(".md") else None
    except MemgitError as error:
        problem = cause_of(error)
    else:
        if not cited:
            problem = "it does not cite a section that the judge was shown"
        elif item.replaces and not old:
            problem = "it replaces an entry that the judge was not shown"
        elif old and not _shares_terms(old, text):
            problem = f"it is not on the subject of {item.replaces}"
        elif missing := find_ungrounded(text, basis):
            problem = f"{cited[0].section.ref} does not have {excerpt(hide_secrets(', '.join(missing)))}"
        elif HIDDEN in text or not _shares_terms(text, basis):
            problem = f"{cited[0].section.ref} does not say this"
        else:
            section = (part if part in cited else cited[0]).section
            # A marked bullet keeps its own key, or a judge could bring it back after it was forgotten.
            marked = _marked(section, plan.start.settings.flush)
            key = next((fact.key for fact in marked if terms(fact.text) == terms(text)), entry_id(text))
            title = "" if file else _title(item.section, context.get("sections", ()))
            return Fact(key, section, title, text, None, item.replaces, file, tuple(plan.judged))
    message = f"the judge's {quoted(text)} was rejected: {problem}"
    plan.report("answer-rejected", message, path=part.section.log.path, line=part.section.line)
    return None


def _shares_terms(text: str, other: str) -> bool:
    return len(terms(text) & terms(other)) * 4 >= max(len(terms(text)), 1)


def _title(wanted: str, known: Sequence[str]) -> str:
    """A heading cites no source, so a new one is a few plain words and cannot carry a claim."""
    title = re.split(r"[|\n]", wanted)[0].strip("# ")
    is_known = any(title == section.partition("|")[0].strip() for section in known)
    return title if title and (is_known or _PLAIN_TITLE.fullmatch(title)) else "Notes"


def _cut(text: str) -> Iterator[str]:
    """Yield pieces of bounded size, cut between lines where possible, and with no secret in them."""
    text = hide_secrets(text)
    while len(text) > MAX_PART_CHARS:
        end = text.rfind("\n", MAX_PART_CHARS // 2, MAX_PART_CHARS)
        end = end if end > 0 else MAX_PART_CHARS
        yield text[:end]
        text = text[end:].lstrip("\n")
    yield text
