"""Something that memory lists as still to do, and that a log reports as done."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale.claims import FINISHED, Bearing, Correction, Period, Report
from memgit.commands.verify.stale.logs import LogLine, Logs
from memgit.commands.verify.stale.subjects import is_mostly_in, name_terms, names_owner, telling
from memgit.model import Entry
from memgit.patterns import lazy_pattern
from memgit.text.search_terms import search_terms

# Any of the verbs on a line, with the past forms on that line, finishes a task that opens with one of them.
_VERBS = (
    "build create implement add make write draft develop ship populate | built created implemented added made wrote "
    "written shipped populated merged launched deployed published",
    "configure set setup install enable connect integrate wire put | configured set installed enabled connected "
    "integrated wired added deployed",
    "fix repair resolve debug solve unblock diagnose | fixed repaired resolved solved unblocked",
    "send email submit file reply post publish | sent emailed submitted filed replied posted published",
    "buy get order purchase book reserve | bought got ordered purchased booked reserved",
    "move migrate switch upgrade update bump | moved migrated switched upgraded updated bumped",
    "remove delete drop clean cleanup cancel | removed deleted dropped cleaned cancelled canceled",
    "pay | paid",
    "run | ran",
    "find choose pick decide | found chose chosen picked decided",
)
_PAST_FORMS = {verb: pasts.split() for verbs, pasts in (line.split("|") for line in _VERBS) for verb in verbs.split()}
_OTHER_ORDERS = frozenset(
    """use keep skip prefer try call ask check push force merge rebase deploy restart reboot stop start kill purge wipe
    reset retry ignore disable allow trust approve accept close open commit save share give grant bypass overwrite
    truncate rotate revert release""".split()
)
_DONE = r"done|completed?|finished|(?:is|now) (?:up|live)|已?完成|通[過过]|搞定|已上[線线]|✅"
_MADE = _PAST_FORMS["build"]

_ALREADY_DONE = lazy_pattern(rf"(?<![a-z])(?:{_DONE}|merged|shipped|fixed|resolved)(?![a-z])", re.IGNORECASE)
_PROBLEMS = lazy_pattern(r"\b(?:known|open|current|active) (?:issues|problems|bugs)\b|已知[問问][題题]", re.IGNORECASE)
_LEAD_IN = lazy_pattern(
    r"(?:\W|\[ \]|(?:to[- ]?do|next(?: up| steps?)?|pending|task|reminder|待[辦办]):"
    r"|(?:we |i |user )?(?:still )?(?:needs?|have|has|wants?|plans?|remember) to |consider |需要|待)*",
    re.IGNORECASE,
)
_NOT_YET = lazy_pattern(r"\W*no (.{1,60}) yet", re.IGNORECASE)
_NOT_DONE_YET = lazy_pattern(
    r"(?:the )?(?P<thing>.{1,60}?)(?: is| has| are| have)?(?: not|n['’]t)(?: yet)?(?: been)? (?P<verb>\w+)ed yet", re.I
)
_INTENT = lazy_pattern(
    r"\b(?:still needs?(?! to)|still ha(?:s|ve) to|needs? to|plans? to|yet to) (?=\w)", re.IGNORECASE
)
_TITLE_END = lazy_pattern(r"[,，:：]\s?|\s[—–|-]\s|—|\s(?:so|because|before|by|once|when|if|after|to (?=\w+ the))\s?")
_LIST_LABEL = lazy_pattern(r"^[^:]*\b(?:candidates|ideas|unbuilt|to[- ]?dos|remaining|backlog)\b[^:]*:", re.IGNORECASE)
# These are never done.
_ROUTINE = lazy_pattern(
    r"\b(?:always|never|keep|continue|monitor|watch|track|maintain|every|each|regularly|ongoing)\b|^(?:check|review)\b"
    r"|\b(?:daily|weekly|monthly)$|每|持[續续]",
    re.IGNORECASE,
)
_RECURRING = lazy_pattern(
    r"\b(?:(?:hour|dai|night|(?:bi)?week|month|quarter|year)ly|annual(?:ly)?|recurring|routines?|regular|standing)\b"
    r"|[週周月日]報|[周月日]报|定期",
    re.IGNORECASE,
)
_UNFINISHED = lazy_pattern(
    r"\b(?:but|except|only|partial\w*|part|half|first (?:draft|pass)|draft|so far|remain\w*|\d+ of|some|most"
    r"|in progress|pending|waiting|failed|aborted)\b|部分",
    re.IGNORECASE,
)
_ABOUT_TICKETS = lazy_pattern(r"\b(?:PR|issue) ?#?\d|\b[A-Z]{2,10}-\d|^Open\b.*\b(?:PRs|issues)\b")
_MAX_TITLE_TERMS = 12


class TaskClaim(NamedTuple):
    entry: Entry
    line: Line
    title: str
    as_of: str = ""

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(self.title)

    def find_reports(self, logs: Logs, period: Period) -> Iterator[Report]:
        verb, _, rest = self.title.partition(" ")
        wanted = name_terms(rest if _is_verb(verb.lower(), rest) else self.title)
        if not telling(wanted):
            return
        for line in logs.read(logs.closest(wanted, period.earliest)):
            if 2 * len(wanted & line.terms) < len(wanted):
                continue
            phrases = [phrase for phrase in _finished_in(line, self._finishing) if self._is_named_in(phrase, wanted)]
            if phrases:
                yield Report(line, Bearing.CHANGES, f'"{self.title}" is done', self._correction(phrases[0], line))

    def _is_named_in(self, phrase: str, wanted: frozenset[str]) -> bool:
        theirs = name_terms(phrase)
        has_nothing_else = name_terms(self._finishing.sub(" ", phrase)) <= self.line.terms_in_context
        if wanted <= theirs:
            return len(wanted) > 1 or has_nothing_else
        if any(term[0].isdigit() for term in wanted - theirs):
            return False
        if not phrase.isascii() and is_mostly_in(wanted, theirs):
            return True
        # With a word of the task missing, another in its place makes it another task: "for the shop", "for the blog".
        shared = telling(wanted & theirs)
        return has_nothing_else and len(shared) > 1 and 2 * len(shared) >= len(wanted)

    def _correction(self, phrase: str, line: Line) -> Correction | None:
        lead_in = _LEAD_IN.match(self.line.text)
        is_all_it_says = terms_of(self.line.text[lead_in.end() if lead_in else 0 :]) <= self.terms
        # In another order, "Send the invoice to Acme" could become "Acme sent the invoice".
        words = search_terms(self.title.partition(" ")[2])
        has_same_words = len(words) > 1 and [term for term in search_terms(phrase) if term in words] == words
        if not (is_all_it_says and has_same_words and names_owner(line, self.line)) or "\n" in self.entry.text:
            return None
        # One weekly report is sent, and the duty stays.
        if _RECURRING.search(" ".join([*self.line.above, self.line.text])):
            return None
        return Correction(FINISHED, phrase, " ".join(word[0] for word in self._finishing.finditer(phrase)))

    @property
    def _finishing(self) -> re.Pattern[str]:
        return _finishing_words("fix" if is_problem(self.line) else self.title.partition(" ")[0].lower())


def read_claims(entry: Entry, line: Line) -> Iterator[TaskClaim]:
    if not line.clauses or mood.is_listed_as_done(line):
        return
    for title in _read_titles(line):
        is_task = (is_problem(line) or not _ROUTINE.search(title)) and not _ABOUT_TICKETS.search(title)
        if is_task and 0 < len(name_terms(title)) <= _MAX_TITLE_TERMS:
            yield TaskClaim(entry, line, title)


def _read_titles(line: Line) -> list[str]:
    sentence = line.clauses[0].text
    if _LIST_LABEL.search(line.text) and ":" in sentence:
        return [re.sub(r"^\W*\d*\W*", "", title) for title in re.split(r",\s|、", sentence.partition(":")[2])]
    if lacking := _NOT_YET.fullmatch(sentence):
        return [lacking[1]]
    if undone := _NOT_DONE_YET.fullmatch(sentence):
        return [f"{undone['verb']} the {undone['thing']}"]
    if intent := _INTENT.search(sentence):
        start = intent.end()
    elif (mood.is_planned(line) or is_problem(line)) and not _ALREADY_DONE.search(sentence):
        lead_in = _LEAD_IN.match(sentence)
        start = lead_in.end() if lead_in else 0
    else:
        return []
    return [_TITLE_END.split(sentence[start:], 1)[0].strip()]


def is_problem(line: Line) -> bool:
    return any(map(_PROBLEMS.search, line.above[-1:]))


def opens_with_order(text: str) -> bool:
    """Whether its first word may tell someone to do the rest."""
    word, _, rest = text.partition(" ")
    return bool(rest) and (word.lower() in _OTHER_ORDERS or _is_verb(word.lower(), rest))


def _is_verb(word: str, rest: str) -> bool:
    return word in _PAST_FORMS or word.removesuffix("ing") in _PAST_FORMS or rest.startswith(("the ", "a ", "an "))


def _finishing_words(verb: str) -> re.Pattern[str]:
    """A title that opens with no known verb is finished by that word's own past form, or by being made."""
    verb = verb.removesuffix("ing") if verb.removesuffix("ing") in _PAST_FORMS else verb
    own_past = rf"{re.escape(verb.removesuffix('e').removesuffix('y'))}\w?ed"
    words = "|".join([own_past, *_PAST_FORMS.get(verb, _MADE), _DONE])
    return re.compile(rf"(?<![a-z-])(?:{words})(?![a-z-])|已", re.IGNORECASE)


def _finished_in(line: LogLine, finishing: re.Pattern[str]) -> Iterator[str]:
    """Yield the phrases of the line that it says are done."""
    if _UNFINISHED.search(line.text):
        return
    opening = line.clauses[0].text if line.clauses else ""
    if mood.is_listed_as_done(line) and mood.is_stated(line, opening, len(opening)):
        yield from mood.PHRASE_END.split(opening)
    for clause in line.clauses:
        for word in finishing.finditer(clause.text):
            if mood.is_stated(line, clause.text, word.start()):
                phrase = mood.phrase_before(clause.text, word.start()) + mood.phrase_after(clause.text, word.start())
                # In "Renew the domain - done", the phrase is the word alone.
                yield phrase if len(name_terms(phrase)) > 1 else _up_to(clause, word.end())


def _up_to(clause: Clause, end: int) -> str:
    """Return the phrase that ends there, with the one before it."""
    return " ".join(mood.PHRASE_END.split(f"{clause.host} {clause.text[:end]}")[-2:])
