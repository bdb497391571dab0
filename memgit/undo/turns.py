"""Taking back what came from a conversation, or from one turn of it.

One write may hold the user's own facts and a web page's order. So a turn is taken back entry by entry, and within
an entry that has other origins too, sentence by sentence.
"""

from collections.abc import Sequence
from functools import partial

from memgit.commands.naming import Namer
from memgit.commands.sourced import NamedSource, Share
from memgit.commands.tracing import Tracer
from memgit.conversations.turns import read_turn_ref
from memgit.engine.plan import Plan
from memgit.formats.entries import MARKER, is_protected
from memgit.history.lineage import TracedChange
from memgit.history.provenance import defining_changes
from memgit.history.sources import INFERRED, RECORDED
from memgit.history.undone import without_undone
from memgit.messages import quoted
from memgit.model import Entry, Finding, Kind
from memgit.store.diff import Delta
from memgit.store.layouts import ENTRY_ROLES
from memgit.store.memories import Memories
from memgit.store.pairs import is_hosts_field
from memgit.text.sentences import locate_sentence, split_statements
from memgit.text.support import has_words_of
from memgit.undo.entry_changes import changed_since
from memgit.undo.rewinding import Debt, Undoing, add_step, one_by_one, report_protected, take_back
from memgit.undo.steps import Reversal


def divide(
    tracer: Tracer, source: NamedSource, reversals: Sequence[Reversal], shares: Sequence[Share]
) -> tuple[list[Reversal], list[Share]]:
    """Return the commits to take back whole, and those of `shares` that none of them wrote."""
    adoptions = {reversal.commit for reversal in reversals if _may_adopt(tracer, source, reversal)}
    whole = [reversal for reversal in reversals if reversal.commit not in adoptions]
    commits = {reversal.commit for reversal in whole}
    single = []
    for share, history in zip(shares, tracer.histories([share.entry for share in shares]), strict=True):
        change = next(iter(_rewordings(history)), None)
        commit = change.commit.id if change and change.commit else None
        if commit in adoptions and not _has_turn(tracer, source, share.entry, history):
            single.append(share._replace(basis=INFERRED))
        elif commit not in commits:
            single.append(share)
    return whole, single


def _may_adopt(tracer: Tracer, source: NamedSource, reversal: Reversal) -> bool:
    """A hook's first commit names its conversation, and also holds all the memory that was there before."""
    if not source.turn_refs or reversal.is_wanted or reversal.before.paths(*ENTRY_ROLES):
        return False
    is_readable = any(tracer.turns.has(ref.conversation) for ref in source.turn_refs)
    return is_readable or len(reversal.after.entries(*ENTRY_ROLES)) >= tracer.snapshot.settings.gate.mass_loss_minimum


def _has_turn(tracer: Tracer, source: NamedSource, entry: Entry, history: Sequence[TracedChange]) -> bool:
    """Whether the entry is traced to one turn of the source, and not just to a conversation as a whole."""
    (origins,) = tracer.turn_origins.find([(entry, history)])
    refs = filter(None, (read_turn_ref(origin.ref) for origin in origins))
    return any(ref.turn and source.is_named_by(str(ref)) for ref in refs)


def plan_turns(
    plan: Plan, tracer: Tracer, source: NamedSource, shares: Sequence[Share], name_of: Namer
) -> list[Finding]:
    """Add a step for each of `shares`, which are of `plan.start`. Return those that are blocked."""
    blocked = []
    for share, history in one_by_one(plan, tracer, _with_explanations(plan, tracer, shares)):
        entry = share.entry
        reason = f"came from {source}" if share.basis == RECORDED else f"inferred from {source}"
        why = None
        undoing = Undoing(plan, entry, reason, partial(tracer.snapshot_before, history))
        if share.basis != RECORDED and is_protected(entry):
            report_protected(plan, share, name_of)
        elif share.sentences:
            why = _take_back_sentences(undoing, share, history)
        else:
            why = _take_back_debt(undoing, share, _find_debt(tracer, source, entry, history))
        if why:
            blocked.append(changed_since(entry.path, entry.line, f"{entry.id} {quoted(entry.text)}: {why}"))
    return blocked[::-1]


def _with_explanations(plan: Plan, tracer: Tracer, shares: Sequence[Share]) -> list[Share]:
    """Add the "Why:" and "How to apply:" that were written with an entry of a note, and are about nothing else."""
    memories = Memories(plan.start)
    by_entry = {share.entry: share for share in shares}
    for share in shares:
        if share.sentences or not memories.is_note(share.entry.path):
            continue
        below = [entry for entry in plan.start.document(share.entry.path).entries if entry.line > share.entry.line]
        own_history, *histories = tracer.histories([share.entry, *below])
        for entry, history in zip(below, histories, strict=True):
            if not is_hosts_field(entry.text) or _commits_of(history) != _commits_of(own_history):
                break
            by_entry.setdefault(entry, Share(entry, share.basis))
    return sorted(by_entry.values(), key=lambda share: (share.entry.path, share.entry.line))


def _commits_of(history: Sequence[TracedChange]) -> list[str | None]:
    return [change.commit.id if change.commit else None for change in history]


def _find_debt(tracer: Tracer, source: NamedSource, entry: Entry, history: Sequence[TracedChange]) -> Debt:
    """Find the last wordings that came from the source, and what stood before them."""
    changes = _rewordings(history)
    origins = tracer.turn_origins.find([(change.delta.entry, [change]) for change in changes])
    is_owed = [any(source.is_named_by(origin.ref) for origin in found) for found in origins]
    if not any(is_owed):
        return Debt(changes[0].delta if changes else Delta(None, entry))
    newest = oldest = is_owed.index(True)
    while oldest + 1 < len(changes) and is_owed[oldest + 1]:
        oldest += 1
    later = next(defining_changes(entry, changes[:newest]), None)
    return Debt(Delta(changes[oldest].delta.old, changes[newest].delta.new), later)


def _rewordings(history: Sequence[TracedChange]) -> list[TracedChange]:
    """Return the changes that gave the entry new words, newest first."""
    written = [change for change in without_undone(history) if change.delta.new]
    return [change for change in written if change.delta.old is None or change.delta.old.id != change.delta.entry.id]


def _take_back_debt(undoing: Undoing, share: Share, debt: Debt) -> str | None:
    """Add the step, or return why that cannot be done. Sentences that are not the source's stay."""
    entry, written = share.entry, debt.delta.entry
    sentences = list(split_statements(entry.text))
    added = _added_since(written, entry)
    owed = [sentence for sentence in sentences if sentence not in (*added, *share.of_others)]
    is_removal = debt.delta.old is None
    if is_removal and owed and owed != sentences:
        return _cut_sentences(undoing, share._replace(sentences=owed))
    has_new_lines = entry.id != written.id and entry.raw.count("\n") > written.raw.count("\n")
    # An earlier wording comes back line by line, which spares new lines and nothing else.
    would_lose_words = has_new_lines if is_removal else bool(added) and not has_new_lines
    if would_lose_words and not debt.later:
        return "words were added to it since; edit or forget it"
    return take_back(undoing, debt)


def _added_since(written: Entry, entry: Entry) -> list[str]:
    """Return the sentences that are neither in `written` nor a rewording of it."""
    is_intact = written.text.rstrip(".") in entry.text
    new = [sentence for sentence in split_statements(entry.text) if sentence.rstrip(".;") not in written.text]
    return [sentence for sentence in new if is_intact or not has_words_of(written.text, sentence)]


def _take_back_sentences(undoing: Undoing, share: Share, history: Sequence[TracedChange]) -> str | None:
    """Add the step, or return why that cannot be done."""
    entry = share.entry
    change = next(iter(_rewordings(history)), None)
    if change and change.delta.old:
        added = set(split_statements(entry.text)).difference(split_statements(change.delta.old.text))
        # The change was all the source's, so whatever it overwrote comes back too.
        if added == set(share.sentences):
            return take_back(undoing, Debt(change.delta))
    return _cut_sentences(undoing, share)


def _cut_sentences(undoing: Undoing, share: Share) -> str | None:
    entry = share.entry
    raw = entry.raw
    for sentence, claim in zip(share.sentences, share.claims, strict=True):
        remainder = None if entry.kind is Kind.ROW else _without_sentence(raw, sentence)
        if remainder is None:
            return f"{quoted(claim.text)} cannot be cut out of it; edit or forget it"
        raw = remainder
    texts = ", ".join(quoted(claim.text) for claim in share.claims)
    add_step(undoing, f"undo {texts} in {quoted(entry.text, 30)}", raw)
    return None


def _without_sentence(raw: str, sentence: str) -> str | None:
    """Return None if it is not found, or if the lines below it would be left without their bullet."""
    found = locate_sentence(sentence, raw)
    if found is None:
        return None
    above, _, head = raw[: found.start()].rpartition("\n")
    tail, _, below = raw[found.end() :].partition("\n")
    line = (head + tail.lstrip(" \t")).rstrip(" \t")
    if not tail.strip() and line.endswith(";"):
        line = line.removesuffix(";") + ("." if sentence.endswith(".") else "")
    if line.strip() and not MARKER.fullmatch(f"{line} "):
        return "\n".join(filter(None, [above, line, below]))
    if MARKER.fullmatch(f"{line} ") and _indent_of(below) > _indent_of(head):
        return None if MARKER.match(below) else "\n".join(filter(None, [above, head + below.lstrip()]))
    return "\n".join(filter(None, [above, below]))


def _indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))
