"""`excerpts keep` and `excerpts purge`: saving the turns behind older entries, and deleting what was saved."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path

from memgit.commands.blame import blame_entries
from memgit.commands.tracing import Tracer
from memgit.commands.verify.examining import Examiner, open_statements
from memgit.commands.verify.verdicts import Citation, Verdict
from memgit.conversations.cutting import cut_excerpt
from memgit.conversations.excerpts import Excerpt, Kept
from memgit.conversations.turns import Speaker, Turn, TurnRef, read_turn_ref
from memgit.engine.excerpts import ExcerptFiles
from memgit.engine.outcome import empty_outcome
from memgit.engine.workspace import Workspace
from memgit.errors import RefusedError, UsageError
from memgit.history.index.turns import delete_turn_indexes
from memgit.history.provenance import Origin
from memgit.history.turns.library import TurnLibrary
from memgit.history.turns.reports import is_speech
from memgit.model import Finding, Result
from memgit.store.layouts import CONFIG_PATH, LISTED_ROLES
from memgit.store.selection import Selection
from memgit.text.support import has_words_of


@dataclass(frozen=True)
class ExcerptsResult(Result):
    """`turns` has the refs of those whose excerpts were kept or purged. Nothing is committed."""

    turns: tuple[str, ...]


def keep_excerpts(workspace: Workspace, dry_run: bool) -> ExcerptsResult:
    files = ExcerptFiles(workspace.require_repo())
    tracer = Tracer.at(workspace)
    settings = workspace.owner(tracer.snapshot).settings
    if not (settings.read and settings.excerpts):
        message = f"{CONFIG_PATH} switches excerpts off; nothing changed"
        raise RefusedError("excerpts-off", message, "set read and excerpts to true under [conversations]")

    by_conversation = _cut_for_every_entry(workspace, tracer, files.folder)
    refs = []
    with nullcontext() if dry_run else files.locked():
        for conversation, excerpts in sorted(by_conversation.items()):
            before = files.read(conversation)
            if before is None:
                continue
            # Unlike a hook, the user may ask again for what they had purged.
            after = before._replace(purged=before.purged - {one.turn for one in excerpts}).adding(excerpts)
            refs += [TurnRef(conversation, one.turn) for one in after.excerpts if one not in before.excerpts]
            if after != before and not dry_run:
                files.write(after)
    return _result(workspace, dry_run, refs, [*workspace.find_unread_conversations(), *files.problems])


def _cut_for_every_entry(workspace: Workspace, tracer: Tracer, folder: Path) -> dict[str, list[Excerpt]]:
    allowed = tracer.snapshot.allowed_secrets()
    by_conversation = defaultdict(list)
    for text, evidence in _list_evidence(workspace, tracer):
        for turn in _turns_at_host(text, evidence, tracer.turns, folder):
            by_conversation[turn.conversation].append(cut_excerpt(turn, text, allowed))
    return by_conversation


def _list_evidence(workspace: Workspace, tracer: Tracer) -> Iterator[tuple[str, Origin | Citation]]:
    """Yield each origin and each correction, with the words to keep it for.

    With its origin alone, an entry that the user has corrected would one day pass for supported.
    """
    entries = tracer.snapshot.entries(*LISTED_ROLES)
    for entry in blame_entries(tracer, list(map(Selection, entries))):
        yield from ((entry.text, origin) for origin in entry.origins)
    for examination in Examiner(workspace, tracer, None, open_statements(tracer)).examine(entries):
        if examination.conclusion.verdict is Verdict.STALE:
            for citation in examination.conclusion.evidence:
                yield "\n".join([*citation.lines, examination.entry.text]), citation


def _turns_at_host(text: str, evidence: Origin | Citation, library: TurnLibrary, folder: Path) -> Iterator[Turn]:
    """Yield nothing for a turn that is only read from its excerpt."""
    ref = read_turn_ref(evidence.ref)
    exchange = library.find(ref, context=1) if ref and ref.turn else None
    if exchange is None or Path(exchange.path).parent == folder:
        return
    named = [turn for turn in exchange.named if turn.heading == evidence.heading and not turn.is_echo]
    yield from named
    # A "yes", or a "no, it is 9443", means nothing without what it answers.
    if any(turn.speaker is Speaker.USER and not has_words_of(turn.text, text) for turn in named):
        yield from filter(is_speech, exchange.before)


def purge_excerpts(workspace: Workspace, ref: str | None, everything: bool, dry_run: bool) -> ExcerptsResult:
    wanted = _read_target(ref, everything=everything)
    files = ExcerptFiles(workspace.require_repo())
    refs = []
    with nullcontext() if dry_run else files.locked():
        for conversation in files.conversations():
            if wanted is None or wanted.conversation == conversation:
                refs += _purge(files, wanted or TurnRef(conversation), dry_run=dry_run)
        if not dry_run:
            files.remove_leftovers()
    if refs and not dry_run:
        delete_turn_indexes(workspace.require_repo())
    unread = [problem for problem in files.problems if wanted and wanted.turn]
    return _result(workspace, dry_run, refs, [*unread, _describe_reach()] if refs else unread)


def _read_target(ref: str | None, *, everything: bool) -> TurnRef | None:
    hint = "give conversation:ID or conversation:ID#TURN, as `memgit blame` shows them, or else --all"
    if everything == (ref is not None):
        raise UsageError("usage", "say either which excerpts to purge, or that all are meant; nothing changed", hint)
    wanted = read_turn_ref(ref)
    if ref is not None and wanted is None:
        raise UsageError("bad-ref", f"{ref!r} names no conversation; nothing changed", hint)
    return wanted


def _purge(files: ExcerptFiles, ref: TurnRef, *, dry_run: bool) -> list[TurnRef]:
    kept = files.read(ref.conversation)
    if kept is None:
        if ref.turn:
            return []
        # Whatever a file that cannot be read holds, it is of this conversation.
        after, purged = Kept(ref.conversation), [ref]
    else:
        turns = [one.turn for one in kept.excerpts if ref.turn in ("", one.turn)]
        after, purged = kept.purging(turns), [ref._replace(turn=turn) for turn in turns]
    if purged and not dry_run:
        files.write(after)
    return purged


def _describe_reach() -> Finding:
    message = "a purge does not reach the host's own transcripts, the entries themselves, other clones or backups"
    return Finding("purge-reach", "note", None, None, message)


def _result(
    workspace: Workspace, dry_run: bool, refs: Sequence[TurnRef], findings: Sequence[Finding]
) -> ExcerptsResult:
    turns = tuple(dict.fromkeys(map(str, refs)))
    result = empty_outcome(workspace.new_run_id(), dry_run).extended(ExcerptsResult, turns=turns)
    return replace(result, findings=tuple(dict.fromkeys(findings)))
