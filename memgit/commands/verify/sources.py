"""Whether an entry's recorded sources bear it out, and which evidence last said what it says."""

from collections.abc import Mapping
from datetime import date
from math import ceil

from memgit.commands.verify.verdicts import Citation, Conclusion, Verdict, confirmed_by
from memgit.conversations.turns import read_turn_ref
from memgit.formats.citations import lines_of_slug
from memgit.history.backing import Backing, find_backings
from memgit.history.index import Index
from memgit.history.index.postings import Pool
from memgit.history.library import Library
from memgit.history.sources import Evidence
from memgit.model import Entry
from memgit.text.search_terms import search_terms
from memgit.text.subjects import bare_text
from memgit.text.support import Stance

# A passage is read closely if it has this much of an entry's terms, and is among the newest that do.
_MIN_TERM_SHARE = 0.6
_NEWEST_PASSAGES = 4


def weigh_sources(entry: Entry, sources: Mapping[str, Evidence], index: Index) -> Conclusion | None:
    """An entry is `unsupported` only if every source is missing or against it. One may hold what another lacks."""
    if not sources:
        return None
    readable = {ref: evidence for ref, evidence in sources.items() if evidence.passages}
    claims = [(entry.text, evidence.passages) for evidence in readable.values()]
    backings = dict(zip(readable, find_backings(claims, index), strict=True))
    citations = {ref: _cite(ref, sources[ref].day, backing) for ref, backing in backings.items()}

    supporting = [citations[ref] for ref, backing in backings.items() if backing.stance is Stance.SUPPORTS]
    if supporting:
        return confirmed_by(max(supporting, key=lambda citation: citation.date or ""))

    for ref, evidence in sources.items():
        if ref in backings and backings[ref].stance is Stance.UNCLEAR:
            return Conclusion(Verdict.UNKNOWN, f"words cannot tell whether {ref} says so", (citations[ref],))
        if read_turn_ref(ref):
            return Conclusion(Verdict.UNKNOWN, f"its source is {ref}, and no words of the user's are found to say so")
        if ref not in backings and (not evidence.is_missing or _is_hosts_citation(ref, entry)):
            return Conclusion(Verdict.UNKNOWN, f"its source, {ref}, cannot be read from here")
    for ref, evidence in sources.items():
        if evidence.is_missing:
            nothing = Citation(ref, str(evidence.day) if evidence.day else None, None, ())
            return Conclusion(Verdict.UNSUPPORTED, f"its source, {ref}, is not in the store or its history", (nothing,))
        if backings[ref].stance is Stance.CONTRADICTS:
            return Conclusion(Verdict.UNSUPPORTED, f"its source, {ref}, says otherwise", (citations[ref],))
    # A translation has none of its source's words either.
    ref = next(iter(sources))
    return Conclusion(Verdict.UNKNOWN, f"its source, {ref}, has next to none of its words", (citations[ref],))


def _is_hosts_citation(ref: str, entry: Entry) -> bool:
    """No gate has vouched that its log is in git, and many keep their logs out. Unresolved, it has line numbers."""
    return ref not in entry.sources and bool(lines_of_slug(ref.partition("#")[2]))


def find_confirmation(entry: Entry, library: Library, pool: Pool) -> Conclusion | None:
    """Return the newest passage of `pool` that says what the entry does, whether or not the entry cites it."""
    wanted = set(search_terms(bare_text(entry.text)))
    found = library.having(pool, wanted, ceil(_MIN_TERM_SHARE * len(wanted)))
    # A line of a log does not confirm itself.
    matches = [match for match in found if match.spots[0].file.path != entry.path]
    newest = sorted(matches, key=lambda match: match.day or date.min, reverse=True)[:_NEWEST_PASSAGES]
    closest = sorted(matches, key=lambda match: match.matched, reverse=True)[:1]
    # The closest of all is the likeliest to be where it came from.
    spots = dict.fromkeys(match.spots[0] for match in [*newest, *closest])
    claims = [(entry.text, [passage]) for passage in library.passages_at(list(spots))]
    for backing in find_backings(claims, library.index):
        if backing.stance is Stance.SUPPORTS:
            return confirmed_by(_cite(backing.passage.ref, backing.passage.day, backing))
    return None


def _cite(ref: str, day: date | None, backing: Backing) -> Citation:
    return Citation(ref, str(day) if day else None, backing.passage.heading, backing.lines)
