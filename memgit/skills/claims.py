"""`skills claims`: finding negative claims, and confirming or retiring those that have expired.

A negative claim is a sentence, in a skill or in memory, which says that something does not work.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import TYPE_CHECKING, NamedTuple

from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.formats.document import Document, parse_document
from memgit.formats.entries import entry_id, format_row, is_protected, read_entry, read_stamp, split_cells
from memgit.formats.front_matter import read_front_matter
from memgit.formats.refs import split_tags
from memgit.formats.text import plain_text
from memgit.messages import cause_of, fix_for, place, quoted, safe_excerpt
from memgit.model import Entry, Kind, Result
from memgit.skills.cutting import cut_from_cell, cut_out, lost_words, may_lean_on_claim, without_claim
from memgit.skills.library import ARCHIVED, OP, SKILL_TRAILER, Skill, SkillLibrary, open_library
from memgit.skills.symptoms import is_symptom
from memgit.skills.wording import MIN_CONFIDENCE, may_hold_claims, rate_claim
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot, damaged_state, saved, saved_state
from memgit.text.sentences import locate_sentence, split_sentences

if TYPE_CHECKING:
    from memgit.engine.judging import Judging

_CONFIRMATIONS = "claims"
"""The state file. It maps a claim's id to the day it was last confirmed."""

# How much of a claim, and of the entry around it, a judge is shown.
_MAX_CLAIM_CHARS = 500
_MAX_CONTEXT_CHARS = 1000
_PROMPT = (
    "This sentence says that something does not work, and nobody has checked it since the date given. "
    "Such things often change. Does it still hold? Leave it unanswered unless you have checked, or know."
)
_CHOICES = {
    "confirm": "It still holds. Keep it, and ask again when its life has passed once more.",
    "retire": "It no longer holds. Take this sentence out; history keeps it.",
}


@dataclass(frozen=True)
class Claim:
    """One sentence. `skill` is None in memory. Its life runs from `confirmed`, else from `written`."""

    id: str
    skill: str | None
    path: str
    line: int
    text: str
    confidence: float
    written: date
    confirmed: date | None
    expires: date
    expired: bool
    entry: Entry | None = field(repr=False)
    """None for a claim in a skill's description."""

    @property
    def unchecked_since(self) -> date:
        return max(self.written, self.confirmed or self.written)


@dataclass(frozen=True)
class ClaimsResult(Result):
    """`claims` are those that stand after the run."""

    claims: tuple[Claim, ...]


class _Sentence(NamedTuple):
    """A sentence that is worded as a claim. `entry` is None in a skill's description."""

    text: str
    line: int
    entry: Entry | None
    confidence: float


def review_claims(
    workspace: Workspace, confirm: Collection[str], retire: Collection[str], judging: "Judging | None", dry_run: bool
) -> ClaimsResult:
    """Decide the claims whose ids are in `confirm` and `retire`, and ask about the other expired ones."""
    from memgit.engine.judging import Judging, configured_judge, run_judged

    judging = judging or Judging()
    has_judge = judging.answers is not None or (judging.judge or configured_judge(workspace)) != "rules"
    # With nobody to decide, this is a read command, which captures nothing and needs no repository.
    only_reads = not (confirm or retire or has_judge)

    def job(plan: Plan) -> list[Claim]:
        return _plan_claims(plan, open_library(workspace, plan.snapshot), confirm, retire)

    outcome = run_judged(workspace, job, judging, dry_run or only_reads)
    result = outcome.extended(ClaimsResult, claims=tuple(outcome.value))
    return replace(result, dry_run=dry_run) if only_reads else result


def find_claims(library: SkillLibrary, snapshot: Snapshot, skills: Collection[Skill] | None = None) -> list[Claim]:
    """Return the claims in memory and in `skills`, or in every live one. An uncommitted claim dates from today."""
    confirmations = read_confirmations(snapshot)
    claims = []
    for path, skill_name in files_to_scan(library, snapshot, skills).items():
        claims += claims_in_file(library, snapshot, path, skill_name, confirmations)
    return claims


def claims_in_file(
    library: SkillLibrary, snapshot: Snapshot, path: str, skill_name: str | None, confirmations: Mapping[str, date]
) -> list[Claim]:
    settings = library.settings
    claims = []
    for sentence in _scan_file(snapshot, path):
        # A skill is a manual, which lists faults that may never come. Memory lists those that did.
        if skill_name and sentence.entry and is_symptom(sentence.text, sentence.entry):
            continue
        claim_id = _claim_id(skill_name, sentence.text)
        written = _day_written(library, path, sentence)
        confirmed = confirmations.get(claim_id)
        expires = max(written, confirmed or written) + timedelta(days=settings.negative_claim_ttl_days)
        claim = Claim(
            id=claim_id,
            skill=skill_name,
            path=path,
            line=sentence.line,
            text=sentence.text,
            confidence=sentence.confidence,
            written=written,
            confirmed=confirmed,
            expires=expires,
            expired=settings.do_claims_expire and library.now.date() >= expires,
            entry=sentence.entry,
        )
        claims.append(claim)
    return claims


def files_to_scan(
    library: SkillLibrary, snapshot: Snapshot, skills: Collection[Skill] | None = None
) -> dict[str, str | None]:
    """Map each path to the name of its skill, or to None if it is memory."""
    files: dict[str, str | None] = dict.fromkeys(snapshot.paths(*ENTRY_ROLES, Role.READ_ONLY), None)
    if skills is None:
        skills = library.skills
    for skill in skills:
        if skill.state != ARCHIVED:
            files[skill.manifest] = skill.name
    return files


def _scan_file(snapshot: Snapshot, path: str) -> Iterator[_Sentence]:
    """Yield the claims in the description of a file's front matter, then those in its entries."""
    source = snapshot.text(path)
    if not may_hold_claims(source):
        return
    document = snapshot.document(path)
    if front_matter := document.front_matter:
        yield from _scan_text(read_front_matter(source).description, front_matter.raw, front_matter.line, entry=None)
    for entry in document.entries:
        yield from _scan_text(entry.text, entry.raw, entry.line, entry)


def _scan_text(text: str, raw: str, first_line: int, entry: Entry | None) -> Iterator[_Sentence]:
    """`raw` is how `text` stands in its file, from `first_line` on."""
    for sentence in dict.fromkeys(split_sentences(text)):
        confidence = rate_claim(sentence)
        if confidence >= MIN_CONFIDENCE:
            match = locate_sentence(sentence, raw)
            lines_above = raw.count("\n", 0, match.start()) if match else 0
            yield _Sentence(sentence, first_line + lines_above, entry, confidence)


def _claim_id(skill_name: str | None, text: str) -> str:
    """A claim's id is an entry's id with the prefix `c`. The same words in another skill are another claim."""
    return "c" + entry_id(f"{skill_name or ''}: {text}").removeprefix("m")


def _day_written(library: SkillLibrary, path: str, sentence: _Sentence) -> date:
    day, is_in_first_commit = library.facts.written_on(path, sentence.text)
    if sentence.entry and is_in_first_commit:
        # History begins when the store does, and an entry's own stamp may know better.
        stamped = read_stamp(sentence.entry.text).day
        if stamped:
            return min(day, stamped)
    return day


def _plan_claims(plan: Plan, library: SkillLibrary, confirm: Collection[str], retire: Collection[str]) -> list[Claim]:
    """Return the claims that are left."""
    claims = find_claims(library, plan.snapshot)
    if both := set(confirm) & set(retire):
        raise UsageError("usage", f"{min(both)} cannot be both confirmed and retired", "choose one")
    if unknown := {*confirm, *retire} - {claim.id for claim in claims}:
        raise NotFoundError("no-claim", f"no claim has the id {quoted(min(unknown))}", "see `memgit skills claims`")
    for claim in claims:
        if claim.id in confirm:
            _confirm(plan, claim)
        elif claim.id in retire:
            _retire(plan, claim)
        elif claim.expired:
            _ask_about(plan, claim)
    return find_claims(library, plan.snapshot) if plan.steps else claims


def _ask_about(plan: Plan, claim: Claim) -> None:
    """Ask whether a claim still holds, and apply the answer. One that cannot be applied is a warning."""
    context = claim.entry.text if claim.entry else claim.text
    evidence = {
        "claim": safe_excerpt(claim.text, _MAX_CLAIM_CHARS),
        "context": safe_excerpt(context, _MAX_CONTEXT_CHARS),
        "path": claim.path,
        "unchecked_since": str(claim.unchecked_since),
    }
    answer = plan.ask("claim", _PROMPT, _CHOICES, evidence)
    if answer is None:
        return
    try:
        if answer.choice == "confirm":
            _confirm(plan, claim, is_judged=True)
        else:
            _retire(plan, claim, is_judged=True)
    except RefusedError as error:
        plan.report(error.code, cause_of(error), path=claim.path, line=claim.line, fix=fix_for(error))


def _confirm(plan: Plan, claim: Claim, *, is_judged: bool = False) -> None:
    confirmations = plan.snapshot.state(_CONFIRMATIONS) | {claim.id: str(plan.today)}
    writes = saved_state(_CONFIRMATIONS, confirmations)
    plan.add(OP, f"confirm {quoted(claim.text)}", writes, trailers=_trailers(plan, claim, is_judged))


def _retire(plan: Plan, claim: Claim, *, is_judged: bool = False) -> None:
    """Take out the claim and leave all else. An entry that held nothing else goes."""
    document = plan.snapshot.document(claim.path)
    if plan.snapshot.role(claim.path) in (None, Role.READ_ONLY) or claim.path in plan.held:
        raise _cannot_retire(claim, "memgit may not change that file")
    subject = f"retire {quoted(claim.text)}"
    trailers = _trailers(plan, claim, is_judged)
    if claim.entry is None:
        plan.add(OP, subject, saved(_cut_from_description(document, claim)), trailers=trailers)
        return
    if is_protected(claim.entry):
        raise _cannot_retire(claim, "its entry is protected")
    # Retiring another sentence of the same entry may have changed its id.
    entry = document.find(claim.entry) or _entry_that_says(document, claim.text)
    if entry is None:
        return

    remainder = _cut_from_entry(entry, claim)
    changed = _with_remainder(document, entry, remainder, claim)
    _report_doubts(plan, claim, remainder)
    new_ids = Counter(found.id for found in changed.entries) - Counter(found.id for found in document.entries)
    memory_op = "edit" if new_ids else "forget"
    plan.add(
        OP if claim.skill else memory_op,
        subject,
        saved(changed),
        entries=list(new_ids) or [entry.id],
        replaces=[entry.id],
        trailers=trailers,
        waives=["mass-loss"],
    )


def _report_doubts(plan: Plan, claim: Claim, remainder: str | None) -> None:
    """Words alone cannot tell what held only while the claim did, so name what went with it and what stays."""
    messages = []
    if lost := lost_words(claim.text, remainder or ""):
        messages.append(f"{quoted(lost)} went with the claim")
    if remainder and may_lean_on_claim(remainder):
        messages.append("what stays here may have been meant only while the claim held")
    for message in messages:
        fix = f"read {place(claim.path, claim.line)}, and correct it if need be"
        plan.report("retired-context", message, level="note", path=claim.path, line=claim.line, fix=fix)


def _entry_that_says(document: Document, sentence: str) -> Entry | None:
    for entry in document.entries:
        if sentence in split_sentences(entry.text):
            return entry
    return None


def _with_remainder(document: Document, entry: Entry, remainder: str | None, claim: Claim) -> Document:
    """Put `remainder` in the entry's place. Where children have moved up, it is several bullets."""
    try:
        if remainder is None or entry.kind is not Kind.BULLET:
            return document.replaced({entry: remainder})
        first, *others = [
            piece.raw for piece in parse_document(entry.path, remainder.encode("utf-8", "surrogateescape")).entries
        ]
        if not others:
            return document.replaced({entry: remainder})
        changed = document.replaced({entry: first})
        return changed.inserted(document.index_of(entry) + 1, others, Kind.BULLET)
    except RefusedError:
        raise _cannot_retire(claim, "it cannot be cut out cleanly") from None


def _cut_from_row(row: Entry, claim: Claim) -> str | None:
    """A row goes whole if it has only the claim and one other cell, which names what fails."""
    cells = split_cells(row.raw)
    for index, cell in enumerate(cells):
        rest = cut_from_cell(cell, claim.text)
        if rest != " ".join(cell.split()):
            left = [*cells[:index], rest, *cells[index + 1 :]]
            says_more = _has_words(rest) or sum(map(_has_words, left)) > 1
            return format_row(left) if says_more else None
    return None


def _has_words(cell: str) -> bool:
    untagged, _ = split_tags(cell)
    return bool(re.search(r"\w", untagged))


def _cut_from_entry(entry: Entry, claim: Claim) -> str | None:
    """Return the entry's raw text without the claim, or None if no word is left."""
    if entry.kind is Kind.ROW:
        return _cut_from_row(entry, claim)
    remainder = _cut_out(claim, entry.raw)
    if not remainder:
        return None
    _, text, _ = read_entry(remainder, entry.kind)
    # An entry may say it twice, and is listed once.
    if claim.text in split_sentences(text) and len(remainder) < len(entry.raw):
        return _cut_from_entry(replace(entry, raw=remainder), claim)
    has_words = re.search(r"\w", read_stamp(text).body)
    return remainder if has_words else None


def _cut_from_description(document: Document, claim: Claim) -> Document:
    """Cut the claim out of the front matter, and refuse unless that reads as before in every other way."""
    before = read_front_matter(plain_text(document.render()))
    changed = document.restructured({0: _cut_out(claim, document.blocks[0].raw)})
    after = read_front_matter(plain_text(changed.render()))
    expected = " ".join(before.description.replace(claim.text, without_claim(claim.text)).split())
    if not after.description or after.description != expected or after.name != before.name:
        raise _cannot_retire(claim, "the description would not be whole without it")
    return changed


def _cut_out(claim: Claim, raw: str) -> str:
    found = locate_sentence(claim.text, raw)
    if found is None:
        raise _cannot_retire(claim, "it cannot be cut out cleanly")
    return cut_out(found)


def _cannot_retire(claim: Claim, cause: str) -> RefusedError:
    message = f"{quoted(claim.text)} was not retired, since {cause}; nothing changed"
    return RefusedError("not-retired", message, f"edit {place(claim.path, claim.line)} yourself")


def _trailers(plan: Plan, claim: Claim, is_judged: bool) -> list[tuple[str, str]]:
    trailers = [(SKILL_TRAILER, claim.skill)] if claim.skill else []
    if is_judged:
        trailers += plan.judged
    return trailers


def read_confirmations(snapshot: Snapshot) -> dict[str, date]:
    try:
        return {key: date.fromisoformat(day) for key, day in snapshot.state(_CONFIRMATIONS).items()}
    except (TypeError, ValueError):
        raise damaged_state(_CONFIRMATIONS) from None
