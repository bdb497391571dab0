"""Text on its way to a judge and back: what it is shown, and the checks on what it writes."""

from collections.abc import Sequence
from typing import NamedTuple

from memgit.engine.plan import Plan
from memgit.errors import RefusedError, UsageError
from memgit.formats.document import Document
from memgit.formats.entries import Stamp, format_entry, is_protected, marker_of, read_stamp, split_cells
from memgit.formats.refs import split_tags
from memgit.messages import excerpt
from memgit.model import Answer, Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.secrets import find_secrets, hide_secrets
from memgit.store.budgets import measure_budgets
from memgit.store.layouts import Force
from memgit.store.snapshot import saved
from memgit.text.cleaning import clean_text
from memgit.text.grounding import find_ungrounded
from memgit.text.tokens import Sort, terms, tokenize

MAX_SHOWN_CHARS = 2000
MAX_SHOWN_TITLE_CHARS = 200

_MIN_SHARED_TERMS = 0.25
_MIN_ORIGINAL_TERMS = 0.6
_LIST_MARKER = lazy_pattern(r"\A[-*+] ")
_LIMITERS = lazy_pattern(r"\b(?:only|unless|except|before|after|until)\b")
_COMMANDS = lazy_pattern(r"\b(?:always|must|required|every|never)\b")
_HEDGES = lazy_pattern(r"\b(?:may|might|should|prefer\w*|try|usually|sometimes|optional\w*|ideally)\b")


class _Modality(NamedTuple):
    """How strongly a text requires or forbids something, which a rewording must not change."""

    is_negated: bool
    is_command: bool
    is_hedged: bool
    limiters: frozenset[str]


def shown(text: str, max_chars: int = MAX_SHOWN_CHARS) -> str:
    """Return `text` for a question: with secrets hidden, and otherwise as it is if it fits."""
    hidden = hide_secrets(text)
    return hidden if len(hidden) <= max_chars else excerpt(hidden, max_chars)


def own_words(text: str) -> str:
    """Return a judge's text on one line, without a marker, stamp or tag: `[rule]` would protect it for ever."""
    untagged, _ = split_tags(text)
    text = " ".join(untagged.split())
    # One stamp may hide behind another, as in "[2026-01-05][fact] - [rule] ...".
    while True:
        bare = read_stamp(_LIST_MARKER.sub("", text)).body
        if bare == text:
            return text
        text = bare


def draws_on(text: str, basis: str) -> bool:
    """Whether enough of the terms of `text` are in `basis` for it to be on the same subject."""
    own = terms(text)
    return len(own & terms(basis)) >= _MIN_SHARED_TERMS * max(len(own), 1)


def reworded(plan: Plan, answer: Answer, entry: Entry, originals: Sequence[Entry]) -> str | None:
    """Return the lines of `entry` with the answer's text, which stands for `originals`. Its stamp and tags stay.

    Return None, and report why, if the text adds to the originals or drops what can be checked.
    """
    body = _body_of(answer)
    stamp = read_stamp(entry.text)
    text = str(Stamp(stamp.day, stamp.category, body))
    raw = format_entry(text, entry.kind, entry.sources, marker_of(entry.raw))

    old_bodies = "\n".join(read_stamp(original.text).body for original in originals)
    problem = _check_meaning(body, old_bodies) or _check_cells(body, entry) or _check_file(plan, entry, raw, originals)
    if not problem:
        return raw
    message = f"the judge's text for {entry.id} {problem}, so nothing was reworded"
    plan.report("answer-rejected", message, path=entry.path)
    return None


def with_lasting_category(raw: str, survivor: Entry, other: Entry) -> str:
    """Return the survivor's merged lines, with the other entry's category if that lasts longer than its own.

    A merge must not turn a preference into what can be evicted, or anything into what expires unasked.
    """
    ours = read_stamp(survivor.text)
    theirs = read_stamp(other.text)
    if is_protected(survivor) or not ours.category:
        return raw
    if ours.family != "tmp" and theirs.family != "pref":
        return raw
    label = f"[{theirs.category}]" if theirs.category else ""
    return raw.replace(f"[{ours.category}]", label, 1)


def fits(plan: Plan, changed: Document) -> bool:
    """Whether a new version of a file stays under its hard limit, or at least does not grow."""
    before = measure_budgets(plan.snapshot, changed.path)
    after = measure_budgets(plan.snapshot.with_files(saved(changed)), changed.path)
    for old, new in zip(before, after, strict=True):
        if new.force is Force.REFUSES and new.used >= new.limit and new.used > old.used:
            return False
    return True


def _body_of(answer: Answer) -> str:
    """Return the text of the answer's one item without its stamp, or "" if there is no such text to use."""
    if len(answer.items) != 1:
        return ""
    try:
        body = read_stamp(clean_text(answer.items[0].text)).body
    except UsageError:
        return ""
    # A second stamp, or a tag, would be a claim that no check below looks at.
    if own_words(body) != " ".join(body.split()):
        return ""
    return body


def _check_meaning(new: str, old: str) -> str | None:
    """Return what is wrong with `new` as a shorter way to say `old`, if anything."""
    if not terms(new):
        return "is missing"
    if find_secrets(new) or find_secrets(old):
        return "involves a secret"
    if len(new) >= len(old):
        return "is no shorter"
    if invented := find_ungrounded(new, old):
        return f"adds {excerpt(', '.join(invented))}"
    if dropped := find_ungrounded(old, new):
        return f"drops {excerpt(', '.join(dropped))}"
    if len(terms(new) & terms(old)) < _MIN_ORIGINAL_TERMS * len(terms(new)):
        return "says something else"
    if _read_modality(new) != _read_modality(old):
        return "changes what is required or forbidden"
    return None


def _check_cells(body: str, entry: Entry) -> str | None:
    if entry.kind is Kind.ROW and len(split_cells(body)) != len(split_cells(entry.text)):
        return "does not have the row's cells"
    return None


def _check_file(plan: Plan, entry: Entry, raw: str, originals: Sequence[Entry]) -> str | None:
    """Return what is wrong with the file once `entry` reads `raw` and the other originals have left it, if anything."""
    edits: dict[Entry, str | None] = {original: None for original in originals if original.path == entry.path}
    edits[entry] = raw
    try:
        if fits(plan, plan.snapshot.document(entry.path).replaced(edits)):
            return None
    except RefusedError:
        return "would not read back as one entry"
    return "would fill the file"


def _read_modality(text: str) -> _Modality:
    lower = text.lower()
    return _Modality(
        is_negated=any(token.sort is Sort.NEGATION for token in tokenize(text)),
        is_command=bool(_COMMANDS.search(lower)),
        is_hedged=bool(_HEDGES.search(lower)),
        limiters=frozenset(_LIMITERS.findall(lower)),
    )
