"""What a job hands to the pipeline: steps to commit, questions and findings. Nothing here writes."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from datetime import date, datetime
from typing import Any, NamedTuple

from memgit.errors import RefusedError
from memgit.formats import trailers
from memgit.formats.text import require_readable
from memgit.messages import cause_of, fix_for
from memgit.model import Answer, Entry, Finding, Question
from memgit.secrets import hide_secrets
from memgit.store.snapshot import Snapshot, Writes


class Replies(NamedTuple):
    """The answers so far by question id, and the name of the judge who gave them."""

    judge: str
    answers: dict[str, Answer]


class Step(NamedTuple):
    """One commit to make."""

    op: str
    subject: str
    writes: Writes
    """The new content of each file. None deletes it."""
    entries: tuple[str, ...] = ()
    """The ids of the entries that it adds, changes or removes."""
    replaces: tuple[str, ...] = ()
    """The ids of the entries that those succeed."""
    sources: tuple[str, ...] = ()
    reason: str = ""
    trailers: tuple[tuple[str, str], ...] = ()
    waives: frozenset[str] = frozenset()
    """Codes of gate rules that this step may break, for the entries that it names."""
    waives_files: frozenset[str] = frozenset()
    """Codes of gate rules that it may break anywhere in the files that it writes."""
    moves: Mapping[str, str] = {}
    """The old path of each file that only moved, by its new path. It keeps its mode."""
    folders: tuple[tuple[str, str], ...] = ()
    """The new and the old path of each folder that moves whole. What `writes` leave in it follows, uncommitted."""
    modes: Mapping[str, str] = {}
    """The git mode of each written file that is not to keep the one it has."""
    links: Mapping[str, bytes | None] = {}
    """Where each symlink is to lead. None removes it, and `writes` may then put a file in its place."""
    written: tuple[Entry, ...] = ()
    """The entries whose words are new, if the step is one that a conversation can ask for."""

    def message(self, run: str, actor: str | None, allowed_secrets: Collection[str]) -> str:
        """Return the commit's message, with secrets hidden."""
        pairs = [(trailers.OP, self.op)]
        pairs += [(trailers.ENTRY, entry) for entry in self.entries]
        pairs += [(trailers.REPLACES, entry) for entry in self.replaces if entry not in self.entries]
        pairs += [(trailers.SOURCE, source) for source in self.sources]
        if self.reason:
            pairs.append((trailers.REASON, self.reason))
        pairs += self.trailers
        for new, old in self.folders:
            pairs += [(trailers.MOVED_TO, new), (trailers.MOVED_FROM, old)]
        if actor:
            pairs.append((trailers.ACTOR, actor))
        pairs.append((trailers.RUN, run))
        hidden = [(key, hide_secrets(value, allowed_secrets)) for key, value in pairs]
        return trailers.format_message(hide_secrets(self.subject, allowed_secrets), hidden)


class Plan:
    """Collects a job's steps. `snapshot` is always the store as the steps so far leave it."""

    def __init__(
        self,
        snapshot: Snapshot,
        now: datetime,
        *,
        held: Collection[str] = (),
        replies: Replies | None = None,
    ) -> None:
        self.start = snapshot
        """The store before any step."""
        self.snapshot = snapshot
        self.now = now
        self.held = frozenset(held)
        """Files whose outside edits cannot be committed. Upkeep works around them."""
        self.named: set[str] = set()
        """Files that the user named, or named an entry of. The gate lets no other instruction file change."""
        self.steps: list[Step] = []
        self.uncommitted: dict[str, bytes] = {}
        """What `write_uncommitted` was given."""
        self.questions: dict[str, Question] = {}
        """The questions that are still open, by id."""
        self.findings: list[Finding] = []
        self.answered: set[str] = set()
        """The ids of the answers that met their question, rejected ones too."""
        self.judge = replies.judge if replies else None
        """None under the `rules` judge, which answers nothing."""
        self._answers = replies.answers if replies else {}

    @property
    def judged(self) -> list[tuple[str, str]]:
        """The trailers for a step that follows from an answer."""
        return [(trailers.JUDGE, self.judge or "rules")]

    @property
    def today(self) -> date:
        return self.now.date()

    def add(
        self,
        op: str,
        subject: str,
        writes: Writes,
        *,
        entries: Iterable[str] = (),
        replaces: Iterable[str] = (),
        sources: Iterable[str] = (),
        reason: str = "",
        trailers: Iterable[tuple[str, str]] = (),
        waives: Iterable[str] = (),
        waives_files: Iterable[str] = (),
        moves: Mapping[str, str] | None = None,
        folders: Iterable[tuple[str, str]] = (),
        modes: Mapping[str, str] | None = None,
        links: Mapping[str, bytes | None] | None = None,
        written: Iterable[Entry] = (),
    ) -> None:
        """Add a step, unless it would change nothing. `Step` says what the arguments mean."""
        modes = modes or {}
        links = links or {}
        changed = {path: data for path, data in writes.items() if path in modes or data != self.snapshot.read(path)}
        if not changed and not links:
            return
        step = Step(
            op,
            subject,
            changed,
            entries=unique(entries),
            replaces=unique(replaces),
            sources=unique(sources),
            reason=reason.strip(),
            trailers=tuple(trailers),
            waives=frozenset(waives),
            waives_files=frozenset(waives_files),
            moves=moves or {},
            folders=tuple(folders),
            modes=modes,
            links=links,
            written=tuple(written),
        )
        self.steps.append(step)
        self.snapshot = self.snapshot.with_files(changed)

    def write_uncommitted(self, path: str, data: bytes) -> None:
        """Write a file that rides in the next commit instead of getting its own."""
        self.uncommitted[path] = data
        self.snapshot = self.snapshot.with_files({path: data})

    def ask(
        self,
        kind: str,
        prompt: str,
        choices: Mapping[str, str],
        evidence: Mapping[str, Any],
        context: Mapping[str, Any] | None = None,
        memory: Mapping[str, list[str]] | None = None,
    ) -> Answer | None:
        """Return the judge's answer, or None and leave the question open. No answer means keep.

        `prompt` and `choices` are the same for every question of a `kind`. `evidence` is bounded JSON,
        and must not depend on other answers, or the question would expire before it is answered.
        `context` and `memory` are shown with it, but are no part of the id, so the answer outlives a change to
        them. Where `context` has a key of `evidence`, its value is shown instead.
        """
        question_id = _question_id(kind, choices, evidence)
        answer = self._answers.get(question_id)
        if answer and answer.choice in choices:
            self.answered.add(question_id)
            return answer
        if answer and question_id not in self.questions:
            self.answered.add(question_id)
            self.report("answer-rejected", f"the answer to {question_id} is not one of its choices")
        shown = {**evidence, **(context or {})}
        self.questions[question_id] = Question(question_id, kind, prompt, choices, shown, memory=memory or {})
        return None

    def is_answered(self, kind: str, choices: Mapping[str, str], evidence: Mapping[str, Any]) -> bool:
        """Whether there is an answer to that question, without asking it."""
        return bool(self._answers) and _question_id(kind, choices, evidence) in self._answers

    def can_read(self, paths: Iterable[str], consequence: str) -> bool:
        """Whether none of these files is in a legacy encoding. If one is, report it with the `consequence`."""
        for path in paths:
            try:
                require_readable(self.snapshot.read(path), path)
            except RefusedError as error:
                self.report(error.code, f"{consequence}, since {cause_of(error)}", path=path, fix=fix_for(error))
                return False
        return True

    def report(
        self,
        code: str,
        message: str,
        *,
        level: str = "warning",
        path: str | None = None,
        line: int | None = None,
        fix: str | None = None,
    ) -> None:
        """Add a finding to the result. It does not stop the run, whatever its level."""
        self.findings.append(Finding(code, level, path, line, message, fix))


def unique(values: Iterable[str]) -> tuple[str, ...]:
    """Drop repeats, and keep the order."""
    return tuple(dict.fromkeys(values))


def _question_id(kind: str, choices: Mapping[str, str], evidence: Mapping[str, Any]) -> str:
    """Stored answers name their questions by this, so what is hashed must stay the same byte for byte."""
    canonical = json.dumps([kind, sorted(choices), evidence], sort_keys=True)
    return "q" + hashlib.sha256(canonical.encode()).hexdigest()[:12]
