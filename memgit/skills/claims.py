"""Negative claims: finding them, giving each a life, and confirming or retiring one that has expired."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

from memgit.engine.plan import Plan
from memgit.errors import NotFoundError, RefusedError, UsageError
from memgit.formats.document import Document
from memgit.formats.entries import MARKER, entry_id, is_protected, read_entry, read_stamp
from memgit.formats.front_matter import read_front_matter
from memgit.formats.refs import split_tags
from memgit.formats.text import plain_text
from memgit.messages import cause_of, excerpt, fix_for, quoted
from memgit.model import Entry, Kind
from memgit.secrets import hide_secrets
from memgit.skills.changes import OP, SKILL_TRAILER
from memgit.skills.library import ARCHIVED, Library, Skill
from memgit.skills.wording import MIN_CONFIDENCE, may_hold_claims, rate_claim, split_sentences
from memgit.store.layouts import ENTRY_ROLES, Role
from memgit.store.snapshot import Snapshot, damaged_state, saved, saved_state

CONFIRMED = "claims"
"""The state file. It maps a claim's id to the day it was last confirmed."""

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


def find_claims(library: Library, snapshot: Snapshot, skills: Collection[Skill] | None = None) -> list[Claim]:
    """Return the claims in memory and in `skills`, or in every live one. An uncommitted claim dates from today."""
    settings, today = library.settings, library.now.date()
    checks = settings.enabled and settings.revalidate_negative_claims
    confirmations = _read_confirmations(snapshot)
    owners: dict[str, Skill | None] = dict.fromkeys(snapshot.paths(*ENTRY_ROLES, Role.READ_ONLY))
    owners |= {
        skill.manifest: skill for skill in (library.skills if skills is None else skills) if skill.state != ARCHIVED
    }
    claims = []
    for path, skill in owners.items():
        for line, entry, text, confidence in _scan(snapshot, path):
            name = skill.name if skill else None
            claim_id = "c" + entry_id(f"{name or ''}: {text}")[1:]
            day, is_original = library.around.written_on(path, text)
            # History begins when the store does, and an entry's own stamp may know better.
            stamp = read_stamp(entry.text).day if entry and is_original else None
            day = min(day, stamp or day)
            confirmed = confirmations.get(claim_id)
            expires = max(day, confirmed or day) + timedelta(days=settings.negative_claim_ttl_days)
            expired = checks and today >= expires
            claims.append(Claim(claim_id, name, path, line, text, confidence, day, confirmed, expires, expired, entry))
    return claims


def plan_claims(plan: Plan, library: Library, confirm: Collection[str], retire: Collection[str]) -> list[Claim]:
    """Apply the decisions given by id, ask about each other expired claim, and return the claims that are left."""
    claims = find_claims(library, plan.snapshot)
    if both := set(confirm) & set(retire):
        raise UsageError("usage", f"{min(both)} cannot be both confirmed and retired", "choose one")
    if unknown := {*confirm, *retire} - {claim.id for claim in claims}:
        raise NotFoundError("no-claim", f"no claim has the id {quoted(min(unknown))}", "see `memgit skills claims`")
    for claim in claims:
        if claim.id in confirm:
            _confirm(plan, claim, [])
        elif claim.id in retire:
            _retire(plan, claim, [])
        elif claim.expired:
            _revalidate(plan, claim)
    return find_claims(library, plan.snapshot) if plan.steps else claims


def _scan(snapshot: Snapshot, path: str) -> Iterator[tuple[int, Entry | None, str, float]]:
    source = snapshot.text(path)
    if not may_hold_claims(source):
        return
    document = snapshot.document(path)
    texts: list[tuple[int, str, Entry | None, str]] = [(e.line, e.raw, e, e.text) for e in document.entries]
    if document.blocks and (front := document.blocks[0]).kind is Kind.FRONT_MATTER:
        texts.insert(0, (front.line, front.raw, None, read_front_matter(source).description))
    for line, raw, entry, text in texts:
        for sentence in dict.fromkeys(split_sentences(text)):
            if (confidence := rate_claim(sentence)) >= MIN_CONFIDENCE:
                match = _locate(sentence, raw)
                yield line + (raw.count("\n", 0, match.start()) if match else 0), entry, sentence, confidence


def _revalidate(plan: Plan, claim: Claim) -> None:
    evidence = {
        "claim": excerpt(hide_secrets(claim.text), 500),
        "context": excerpt(hide_secrets(claim.entry.text if claim.entry else claim.text), 1000),
        "path": claim.path,
        "unchecked_since": str(claim.unchecked_since),
    }
    answer = plan.ask("claim", _PROMPT, _CHOICES, evidence)
    try:
        if answer:
            (_confirm if answer.choice == "confirm" else _retire)(plan, claim, plan.judged)
    except RefusedError as error:
        message = cause_of(error)
        plan.report(error.code, message, path=claim.path, line=claim.line, fix=fix_for(error))


def _confirm(plan: Plan, claim: Claim, judged: list[tuple[str, str]]) -> None:
    writes = saved_state(CONFIRMED, plan.snapshot.state(CONFIRMED) | {claim.id: str(plan.today)})
    plan.add(OP, f"confirm {quoted(claim.text)}", writes, trailers=[*_named(claim), *judged])


def _retire(plan: Plan, claim: Claim, judged: list[tuple[str, str]]) -> None:
    """Take out the sentence and leave its neighbours. An entry that held nothing else goes."""
    document = plan.snapshot.document(claim.path)
    if plan.snapshot.role(claim.path) in (None, Role.READ_ONLY) or claim.path in plan.held:
        raise _by_hand(claim, "memgit may not change that file")
    subject, trailers = f"retire {quoted(claim.text)}", [*_named(claim), *judged]
    if claim.entry is None:
        plan.add(OP, subject, saved(_without_in_description(document, claim)), trailers=trailers)
        return
    if is_protected(claim.entry):
        raise _by_hand(claim, "its entry is protected")
    # Retiring another sentence of the same entry may have changed its id.
    holders = [entry for entry in document.entries if claim.text in split_sentences(entry.text)]
    if (entry := document.find(claim.entry) or next(iter(holders), None)) is None:
        return
    raw = None if entry.kind is Kind.ROW else _without(claim, entry.raw)
    rest = read_stamp(read_entry(raw, entry.kind)[1]).body if raw else ""
    raw = raw if re.search(r"\w", rest) else None
    plan.add(
        OP if claim.skill else "edit" if raw else "forget",
        subject,
        saved(document.replaced({entry: raw})),
        entries=[read_entry(raw, entry.kind)[0] if raw else entry.id],
        replaces=[entry.id],
        trailers=trailers,
        waives=["mass-loss"],
    )


def _without_in_description(document: Document, claim: Claim) -> Document:
    before = read_front_matter(plain_text(document.render()))
    changed = document.restructured({0: _without(claim, document.blocks[0].raw)})
    after = read_front_matter(plain_text(changed.render()))
    if not after.description or after != (before.name, " ".join(before.description.replace(claim.text, "").split())):
        raise _by_hand(claim, "the description would not be whole without it")
    return changed


def _without(claim: Claim, raw: str) -> str:
    match = _locate(claim.text, raw)
    if match is None:
        raise _by_hand(claim, "it cannot be cut out cleanly")
    head, tail = raw[: match.start()], raw[match.end() :].lstrip(" \t")
    above, _, opening = head.rpartition("\n")
    closing, _, below = tail.partition("\n")
    if split_tags(closing)[0].strip():
        return head + tail
    if opening.strip(" \t>") and not MARKER.fullmatch(opening):
        return head.rstrip(" \t") + (f" {tail}" if closing else tail)
    # The sentence had its lines to itself. Text that wraps on from it moves up behind the marker.
    if MARKER.fullmatch(opening) and below[:1].isspace() and not MARKER.match(below):
        return head + below.lstrip()
    return "\n".join(filter(None, [above, below]))


def _locate(sentence: str, raw: str) -> re.Match[str] | None:
    return re.search(r"\s+".join(map(re.escape, sentence.split())), raw)


def _by_hand(claim: Claim, cause: str) -> RefusedError:
    message = f"{quoted(claim.text)} was not retired, since {cause}; nothing changed"
    return RefusedError("not-retired", message, f"edit {claim.path}:{claim.line} yourself")


def _named(claim: Claim) -> list[tuple[str, str]]:
    return [(SKILL_TRAILER, claim.skill)] if claim.skill else []


def _read_confirmations(snapshot: Snapshot) -> dict[str, date]:
    try:
        return {key: date.fromisoformat(day) for key, day in snapshot.state(CONFIRMED).items()}
    except (TypeError, ValueError):
        raise damaged_state(CONFIRMED) from None
