"""Running a job that asks questions: plan, ask, and plan again until nothing new comes up."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from memgit.agents.protocol import (
    JUDGES_REPLY,
    MAX_BATCH_CHARS,
    MAX_LARGE_BATCH_CHARS,
    Judge,
    answer_schema,
    build_request,
    first_round,
    format_request,
    judge_failed,
    read_reply,
    split_batches,
)
from memgit.engine.outcome import Outcome
from memgit.engine.plan import Plan, Replies
from memgit.engine.serialise import to_json
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.text import plain_text
from memgit.git.unfinished import require_settled
from memgit.messages import counted
from memgit.model import Answer, Finding, Question, Result
from memgit.remedies import Option, Remedy
from memgit.secrets import hide_secrets

T = TypeVar("T")

_MAX_ROUNDS = 12
_ABOUT_REJECTED = "`rejected` says, as data, what was not taken of your last answers. All else has been applied."
_HOW_TO_ANSWER = "Save your reply in a file, and run the same memgit command again with `--answers FILE`."


@dataclass(frozen=True)
class Judging:
    """Who answers a job's questions.

    `judge` is a name as for `--judge`, or a function from a request to a reply. By default it comes from
    MEMGIT_JUDGE or `git config memgit.judge`, and is otherwise `rules`. `answers` is a reply, or a file
    that holds one. With `questions` and no `answers`, the job only writes its request to that file.
    """

    judge: str | Judge | None = None
    _: KW_ONLY
    questions: str | os.PathLike[str] | None = None
    answers: str | os.PathLike[str] | Mapping[str, Any] | None = None
    timeout_seconds: float = 600.0
    progress: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        if not self.timeout_seconds > 0:
            raise UsageError("usage", "the timeout must be above 0", "give a number of seconds")


class _Chosen(NamedTuple):
    label: str
    """The judge's name in commits."""
    judge: Judge | None
    """None where questions and answers go by file."""
    max_batch_chars: int = MAX_BATCH_CHARS


def run_judged(workspace: Workspace, job: Callable[[Plan], T], judging: Judging | None, dry_run: bool) -> Outcome[T]:
    """Run a job with its judge, who thinks while no lock is held. If the judge fails, nothing changes."""
    judging = judging or Judging()
    chosen = _choose_judge(workspace, judging)
    if chosen is None:
        return _run(workspace, job, dry_run=dry_run)
    return _JudgedRun(workspace, job, judging, chosen).run(dry_run=dry_run)


def _run(
    workspace: Workspace, job: Callable[[Plan], T], *, dry_run: bool, replies: Replies | None = None
) -> Outcome[T]:
    # `verify` asks whether there is a judge, and without one it needs no pipeline.
    from memgit.engine.pipeline import run_job

    return run_job(workspace, job, dry_run=dry_run, replies=replies)


class _JudgedRun(Generic[T]):
    """Gathers answers in dry runs, which take no lock, and then runs the job once with all of them."""

    def __init__(self, workspace: Workspace, job: Callable[[Plan], T], judging: Judging, chosen: _Chosen) -> None:
        self._workspace = workspace
        self._job = job
        self._judging = judging
        self._label = chosen.label
        self._judge = chosen.judge
        self._max_batch_chars = chosen.max_batch_chars

    def run(self, *, dry_run: bool) -> Outcome[T]:
        workspace = self._workspace
        questions_file = self._judging.questions
        # What would refuse the run anyway comes before the judge is put to work.
        if self._judge and not dry_run:
            require_settled(workspace.require_repo())
        _refuse_memory_file(workspace, questions_file)

        given = _read_answers(self._judging.answers)
        answers = self._ask_in_rounds(self._judge, given) if self._judge else given
        job = self._checking_for_stale(set(given))
        if questions_file is not None:
            # A file that cannot be written must stop the run before it lands.
            Path(questions_file).touch()
        only_asks = questions_file is not None and self._judging.answers is None and self._judge is None
        outcome = _run(workspace, job, dry_run=dry_run or only_asks, replies=Replies(self._label, answers))

        questions = first_round(outcome.result.questions) if only_asks else outcome.result.questions
        result = replace(outcome.result, questions=_without_secrets(workspace, questions))
        if questions_file is not None:
            result = self._write_questions(result, Path(questions_file))
        elif result.questions:
            result = replace(result, findings=(*result.findings, _warn_of_unanswered(result.questions)))
        return Outcome(result, outcome.value)

    def _open_questions(self, answers: dict[str, Answer]) -> Sequence[Question]:
        replies = Replies(self._label, answers)
        return _run(self._workspace, self._job, dry_run=True, replies=replies).result.questions

    def _ask_in_rounds(self, judge: Judge, given: Mapping[str, Answer]) -> dict[str, Answer]:
        """Add the judge's answers to those `given`, until they bring up no question that has not been asked."""
        answers = dict(given)
        asked: set[str] = set()
        for _ in range(_MAX_ROUNDS):
            fresh = first_round([question for question in self._open_questions(answers) if question.id not in asked])
            if not fresh:
                break
            asked.update(question.id for question in fresh)
            batches = list(split_batches(_without_secrets(self._workspace, fresh), self._max_batch_chars))
            answers.update(_consult(judge, batches, self._judging))
        return answers

    def _checking_for_stale(self, given_ids: set[str]) -> Callable[[Plan], T]:
        """Return the job, made to report given answers that fit no question, and to fail if none fits."""
        # An answer that another answer makes needless is not stale, so see what is asked with no answers at all.
        open_ids: set[str] = set()
        if len(given_ids) > 1:
            open_ids = {question.id for question in self._open_questions({})}

        def checked_job(plan: Plan) -> T:
            value = self._job(plan)
            stale = given_ids - plan.answered - open_ids
            if stale and stale == given_ids:
                cause = "the evidence has changed, or they were applied already"
                hint = Remedy(f"{cause}; get new questions with ", Option("`--questions FILE`"))
                raise judge_failed("the answers fit no question that is open now", hint)
            if stale:
                plan.report("stale-answer", f"{counted(len(stale), 'answer')} fit no open question, and had no effect")
            return value

        return checked_job

    def _write_questions(self, result: Result, file: Path) -> Result:
        """Write the request for what is open after the run, and return the result with those questions."""
        rejected = [finding.message for finding in result.findings if finding.code == "answer-rejected"]
        if (result.questions or rejected) and not result.dry_run:
            # What has landed changes what is still open, and a rejected answer leaves its question open.
            result = replace(result, questions=_without_secrets(self._workspace, self._open_questions({})))
        request = request_for(result.questions, _HOW_TO_ANSWER)
        if rejected and result.questions:
            request["instructions"].append(_ABOUT_REJECTED)
            request["rejected"] = list(map(hide_secrets, rejected))
        file.write_text(format_request(request), "utf-8", "replace")
        return result


def request_for(questions: Sequence[Question], how_to_answer: str) -> dict[str, Any]:
    """Return the request for the agent that is calling memgit, which has to bring the reply back itself."""
    request = build_request(questions)
    return {**request, "instructions": [*request["instructions"], how_to_answer]}


def configured_judge(workspace: Workspace) -> str:
    """Return the name of the judge to use when none is given.

    A tracked file never chooses it: a cloned repository must not decide what runs.
    """
    from_git = _git_setting(workspace, "memgit.judge")
    return workspace.env.get("MEMGIT_JUDGE") or from_git or "rules"


def has_judge(workspace: Workspace, judging: Judging | None) -> bool:
    """Whether anything but `rules` will see the questions."""
    return _choose_judge(workspace, judging or Judging()) is not None


def _choose_judge(workspace: Workspace, judging: Judging) -> _Chosen | None:
    """Return None for `rules`, which answers nothing."""
    if callable(judging.judge):
        return _Chosen(getattr(judging.judge, "__name__", "function"), judging.judge)
    goes_by_file = judging.questions is not None or judging.answers is not None
    if goes_by_file:
        if judging.judge not in (None, "rules"):
            message = "--judge cannot be used with --questions or --answers"
            raise UsageError("usage", message, "leave out --judge, or the other two")
        return _Chosen("answers", None)
    name = judging.judge or configured_judge(workspace)
    if name == "rules":
        return None
    from memgit.agents.judges import judge_label, named_judge
    from memgit.agents.programs import CLAUDE, CODEX

    base_url = _git_setting(workspace, "memgit.openaibaseurl")
    judge = named_judge(name, workspace.env, base_url, judging.timeout_seconds)
    return _Chosen(judge_label(name), judge, MAX_LARGE_BATCH_CHARS if name in (CLAUDE, CODEX) else MAX_BATCH_CHARS)


def _git_setting(workspace: Workspace, key: str) -> str | None:
    return workspace.repo.config.get(key) if workspace.repo else None


def _refuse_memory_file(workspace: Workspace, questions_file: str | os.PathLike[str] | None) -> None:
    if not questions_file:
        return
    file = Path(os.path.realpath(questions_file))
    root = workspace.root.resolve()
    if file.is_relative_to(root) and workspace.snapshot().role(file.relative_to(root).as_posix()):
        message = f"{questions_file} is a memory file, which the questions would overwrite; nothing changed"
        raise UsageError("bad-output", message, "name a file outside the store")


def _consult(judge: Judge, batches: Sequence[Sequence[Question]], judging: Judging) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    for number, batch in enumerate(batches, 1):
        if judging.progress:
            judging.progress(f"asking the judge {counted(len(batch), 'question')} (batch {number} of {len(batches)})")
        request = build_request(batch)
        answers |= read_reply(judge(request), request["answer_schema"], JUDGES_REPLY)
    return answers


def _read_answers(answers: str | os.PathLike[str] | Mapping[str, Any] | None) -> dict[str, Answer]:
    if answers is None:
        return {}
    if isinstance(answers, Mapping):
        return read_reply(answers, answer_schema(), "the reply")
    return read_reply(plain_text(Path(answers).read_bytes()), answer_schema(), os.fspath(answers))


def _without_secrets(workspace: Workspace, questions: Sequence[Question]) -> tuple[Question, ...]:
    hide = partial(hide_secrets, allowed=workspace.snapshot().allowed_secrets())
    return tuple(replace(question, evidence=to_json(question.evidence, hide)) for question in questions)


def _warn_of_unanswered(questions: Sequence[Question]) -> Finding:
    message = f"the judge left {counted(len(questions), 'question')} unanswered, so those things stay as they are"
    return Finding("unanswered", "warning", None, None, message, "run the command again")
