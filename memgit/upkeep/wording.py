"""Showing an entry to a judge, and checking the words that come back."""

from collections.abc import Sequence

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
_MIN_OWN_TERMS = 0.6
_MARKER = lazy_pattern(r"\A[-*+] ")
_LIMITERS = lazy_pattern(r"\b(?:only|unless|except|before|after|until)\b")
_COMMANDS = lazy_pattern(r"\b(?:always|must|required|every|never)\b")
_HEDGES = lazy_pattern(r"\b(?:may|might|should|prefer\w*|try|usually|sometimes|optional\w*|ideally)\b")


def shown(text: str, max_chars: int = MAX_SHOWN_CHARS) -> str:
    hidden = hide_secrets(text)
    return hidden if len(hidden) <= max_chars else excerpt(hidden, max_chars)


def own_words(text: str) -> str:
    """Return a judge's text on one line, without a marker, stamp or tag: `[rule]` would protect it for ever."""
    text = " ".join(split_tags(text)[0].split())
    while (bare := read_stamp(_MARKER.sub("", text)).body) != text:
        text = bare
    return text


def reworded(plan: Plan, answer: Answer, entry: Entry, originals: Sequence[Entry]) -> str | None:
    """Return the lines of `entry` with the answer's text, which stands for `originals`. Its stamp and tags stay.

    Return None, and report why, if the text adds to the originals or drops what can be checked.
    """
    try:
        body = read_stamp(clean_text(answer.items[0].text)).body if len(answer.items) == 1 else ""
    except UsageError:
        body = ""
    # A second stamp, or a tag, would be a claim that no check below looks at.
    body = body if own_words(body) == " ".join(body.split()) else ""
    stamp = read_stamp(entry.text)
    raw = format_entry(str(Stamp(stamp.day, stamp.category, body)), entry.kind, entry.sources, marker_of(entry.raw))
    problem = _find_problem(body, "\n".join(read_stamp(original.text).body for original in originals))
    if entry.kind is Kind.ROW and len(split_cells(body)) != len(split_cells(entry.text)):
        problem = problem or "does not have the row's cells"
    if not problem:
        try:
            edits = {original: None for original in originals if original.path == entry.path}
            if fits(plan, plan.snapshot.document(entry.path).replaced({**edits, entry: raw})):
                return raw
            problem = "would fill the file"
        except RefusedError:
            problem = "would not read back as one entry"
    plan.report(
        "answer-rejected", f"the judge's text for {entry.id} {problem}, so nothing was reworded", path=entry.path
    )
    return None


def as_lasting(raw: str, survivor: Entry, other: Entry) -> str:
    """A merge must not turn a preference into what can be evicted, or anything into what expires unasked."""
    ours, theirs = read_stamp(survivor.text), read_stamp(other.text)
    if is_protected(survivor) or not ours.category or not (ours.family == "tmp" or theirs.family == "pref"):
        return raw
    return raw.replace(f"[{ours.category}]", f"[{theirs.category}]" if theirs.category else "", 1)


def fits(plan: Plan, changed: Document) -> bool:
    """Whether a new version of a file stays under its hard limit, or at least does not grow."""
    old, new = (measure_budgets(s, changed.path) for s in (plan.snapshot, plan.snapshot.with_files(saved(changed))))
    return all(
        b.force is not Force.REFUSES or b.used < b.limit or b.used <= a.used for a, b in zip(old, new, strict=True)
    )


def _find_problem(new: str, old: str) -> str | None:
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
    if len(terms(new) & terms(old)) < _MIN_OWN_TERMS * len(terms(new)):
        return "says something else"
    return "changes what is required or forbidden" if _force(new) != _force(old) else None


def _force(text: str) -> tuple[bool, bool, bool, frozenset[str]]:
    is_negated = any(token.sort is Sort.NEGATION for token in tokenize(text))
    lower = text.lower()
    return is_negated, bool(_COMMANDS.search(lower)), bool(_HEDGES.search(lower)), frozenset(_LIMITERS.findall(lower))
