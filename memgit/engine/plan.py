"""What a job hands to the pipeline: steps to commit, questions and findings. Nothing here writes."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple

from memgit.formats import trailers
from memgit.model import Answer, Finding, Question
from memgit.secrets import hide_secrets
from memgit.store.snapshot import Snapshot, Writes


class Verdicts(NamedTuple):
    """The answers so far by question id, and the name of the judge who gave them."""

    judge: str
    answers: dict[str, Answer]


@dataclass(frozen=True)
class Step:
    """One commit to make."""

    op: str
    subject: str
    writes: Writes
    entries: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    reason: str = ""
    trailers: tuple[tuple[str, str], ...] = ()
    waives: frozenset[str] = frozenset()
    """Codes of gate rules that this step may break, for the entries that it names."""
    waives_files: frozenset[str] = frozenset()
    """Codes of gate rules that it may break anywhere in the files that it writes."""
    moves: Mapping[str, str] = field(default_factory=dict)
    """The old path of each file that only moved, by its new path. It keeps its mode."""
    folders: tuple[tuple[str, str], ...] = ()
    """The new and the old path of each folder that moves whole. What `writes` leave in it follows, uncommitted."""

    def message(self, run: str, actor: str | None, allowed_secrets: Collection[str]) -> str:
        pairs = [
            (trailers.OP, self.op),
            *((trailers.ENTRY, entry) for entry in self.entries),
            *((trailers.REPLACES, entry) for entry in self.replaces if entry not in self.entries),
            *((trailers.SOURCE, source) for source in self.sources),
            *([(trailers.REASON, self.reason)] if self.reason else []),
            *self.trailers,
            *(pair for new, old in self.folders for pair in ((trailers.MOVED_TO, new), (trailers.MOVED_FROM, old))),
            *([(trailers.ACTOR, actor)] if actor else []),
            (trailers.RUN, run),
        ]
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
        verdicts: Verdicts | None = None,
    ) -> None:
        self.start = snapshot
        self.snapshot = snapshot
        self.now = now
        self.held = frozenset(held)
        """Files whose outside edits cannot be committed. Upkeep works around them."""
        self.steps: list[Step] = []
        self.uncommitted: dict[str, bytes] = {}
        self.questions: dict[str, Question] = {}
        self.findings: list[Finding] = []
        self.answered: set[str] = set()
        self.judge = verdicts.judge if verdicts else None
        """None under the `rules` judge, which answers nothing."""
        self._answers = verdicts.answers if verdicts else {}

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
    ) -> None:
        """Add a step, unless it would change nothing."""
        changed = {path: data for path, data in writes.items() if data != self.snapshot.read(path)}
        if changed:
            step = Step(
                op,
                subject,
                changed,
                entries=tuple(dict.fromkeys(entries)),
                replaces=tuple(dict.fromkeys(replaces)),
                sources=tuple(dict.fromkeys(sources)),
                reason=reason,
                trailers=tuple(trailers),
                waives=frozenset(waives),
                waives_files=frozenset(waives_files),
                moves=moves or {},
                folders=tuple(folders),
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
    ) -> Answer | None:
        """Return the judge's answer, or None and leave the question open. No answer means keep.

        `prompt` and `choices` are the same for every question of a `kind`. `evidence` is bounded JSON,
        and must not depend on other answers, or the question would expire before it is answered.
        `context` is shown with it, but is no part of the id, so the answer outlives a change to it.
        """
        digest = hashlib.sha256(json.dumps([kind, sorted(choices), evidence], sort_keys=True).encode())
        question_id = "q" + digest.hexdigest()[:12]
        answer = self._answers.get(question_id)
        if answer and answer.choice in choices:
            self.answered.add(question_id)
            return answer
        if answer and question_id not in self.questions:
            self.answered.add(question_id)
            self.report("answer-rejected", f"the answer to {question_id} is not one of its choices")
        self.questions[question_id] = Question(question_id, kind, prompt, choices, {**evidence, **(context or {})})
        return None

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
        self.findings.append(Finding(code, level, path, line, message, fix))
