"""Running a job that asks questions: plan, ask, and plan again until nothing new comes up."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from memgit.agents.protocol import Judge, answer_schema, build_request, judge_failed, read_reply, split_batches
from memgit.engine.outcome import Outcome
from memgit.engine.pipeline import run_job
from memgit.engine.plan import Plan, Verdicts
from memgit.engine.serialise import to_json
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.text import plain_text
from memgit.git.unfinished import require_settled
from memgit.messages import counted
from memgit.model import Answer, Finding, Question
from memgit.secrets import hide_secrets

T = TypeVar("T")

_MAX_ROUNDS = 12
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


def run_judged(workspace: Workspace, job: Callable[[Plan], T], judging: Judging | None, dry_run: bool) -> Outcome[T]:
    """Run a job with its judge, who thinks while no lock is held. If the judge fails, nothing changes."""
    judging = judging or Judging()
    label, judge = _choose(workspace, judging)
    if label is None:
        return run_job(workspace, job, dry_run=dry_run)
    if not dry_run and judge:
        require_settled(workspace.require_repo())
    _check_destination(workspace, judging.questions)
    given = _read_answers(judging.answers)
    verdicts = Verdicts(label, dict(given))
    if judge:
        _ask_in_rounds(workspace, job, judge, judging, verdicts)

    def open_now() -> Sequence[Question]:
        return run_job(workspace, job, dry_run=True, verdicts=Verdicts(label, {})).result.questions

    # An answer that another answer makes needless is not stale.
    current = {question.id for question in open_now()} if len(given) > 1 else set()

    def checked(plan: Plan) -> T:
        value = job(plan)
        stale = given.keys() - plan.answered - current
        if stale and stale == given.keys():
            hint = "the evidence has changed, or they were applied already; get new questions with `--questions FILE`"
            raise judge_failed("the answers fit no question that is open now", hint)
        if stale:
            plan.report("stale-answer", f"{counted(len(stale), 'answer')} fit no open question, and had no effect")
        return value

    only_asks = judging.questions is not None and judging.answers is None and judge is None
    if judging.questions is not None:
        Path(judging.questions).touch()
    outcome = run_job(workspace, checked, dry_run=dry_run or only_asks, verdicts=verdicts)
    questions = _without_secrets(workspace, outcome.result.questions)
    findings = outcome.result.findings
    is_unfinished = questions or any(finding.code == "answer-rejected" for finding in findings)
    if is_unfinished and judging.questions is not None and not outcome.result.dry_run:
        # What has landed changes what is still open, and a rejected answer leaves its question open.
        questions = _without_secrets(workspace, open_now())
    if judging.questions is not None:
        Path(judging.questions).write_text(
            json.dumps(request_for(questions), indent=1, ensure_ascii=False), "utf-8", "replace"
        )
    elif questions:
        message = f"the judge left {counted(len(questions), 'question')} unanswered, so those things stay as they are"
        findings += (Finding("unanswered", "warning", None, None, message, "run the command again"),)
    return Outcome(replace(outcome.result, questions=tuple(questions), findings=findings), outcome.value)


def request_for(questions: Sequence[Question]) -> dict[str, Any]:
    """Return the request for the agent that is calling memgit, which has to bring the reply back itself."""
    request = build_request(questions)
    return {**request, "instructions": [*request["instructions"], _HOW_TO_ANSWER]}


def configured_judge(workspace: Workspace) -> str:
    """A tracked file never chooses the judge: a cloned repository must not decide what runs."""
    from_git = workspace.repo.config.get("memgit.judge") if workspace.repo else None
    return workspace.env.get("MEMGIT_JUDGE") or from_git or "rules"


def has_judge(workspace: Workspace, judging: Judging | None) -> bool:
    """Whether anything but `rules` will see the questions."""
    return _choose(workspace, judging or Judging())[0] is not None


def _choose(workspace: Workspace, judging: Judging) -> tuple[str | None, Judge | None]:
    """Return the judge's name for commits, None for `rules`, and the judge itself if there is one to call."""
    by_file = judging.questions is not None or judging.answers is not None
    if callable(judging.judge):
        return getattr(judging.judge, "__name__", "function"), judging.judge
    if by_file and judging.judge not in (None, "rules"):
        raise UsageError("usage", "--judge cannot be used with --questions or --answers", "choose one way")
    if by_file:
        return "answers", None
    name = judging.judge or configured_judge(workspace)
    if name == "rules":
        return None, None
    from memgit.agents.judges import judge_label, named_judge

    base_url = workspace.repo.config.get("memgit.openaibaseurl") if workspace.repo else None
    return judge_label(name), named_judge(name, workspace.env, base_url, judging.timeout_seconds)


def _check_destination(workspace: Workspace, questions: str | os.PathLike[str] | None) -> None:
    file, root = Path(os.path.realpath(questions or "/")), workspace.root.resolve()
    if file.is_relative_to(root) and workspace.snapshot().role(file.relative_to(root).as_posix()):
        message = f"{questions} is a memory file, which the questions would overwrite; nothing changed"
        raise UsageError("bad-output", message, "name a file outside the store")


def _ask_in_rounds(
    workspace: Workspace, job: Callable[[Plan], object], judge: Judge, judging: Judging, verdicts: Verdicts
) -> None:
    """Add the judge's answers to `verdicts`, until they bring up no question that has not been asked."""
    asked: set[str] = set()
    for _ in range(_MAX_ROUNDS):
        open_questions = run_job(workspace, job, dry_run=True, verdicts=verdicts).result.questions
        fresh = [question for question in open_questions if question.id not in asked]
        if not fresh:
            return
        asked.update(question.id for question in fresh)
        verdicts.answers.update(_consult(judge, _without_secrets(workspace, fresh), judging))


def _consult(judge: Judge, questions: Sequence[Question], judging: Judging) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    batches = list(split_batches(questions))
    for number, batch in enumerate(batches, 1):
        if judging.progress:
            judging.progress(f"asking the judge {counted(len(batch), 'question')} (batch {number} of {len(batches)})")
        request = build_request(batch)
        answers |= read_reply(judge(request), request["answer_schema"], "the judge's reply")
    return answers


def _read_answers(answers: str | os.PathLike[str] | Mapping[str, Any] | None) -> dict[str, Answer]:
    if answers is None:
        return {}
    if isinstance(answers, Mapping):
        return read_reply(answers, answer_schema(), "the reply")
    return read_reply(plain_text(Path(answers).read_bytes()), answer_schema(), os.fspath(answers))


def _without_secrets(workspace: Workspace, questions: Sequence[Question]) -> list[Question]:
    allowed = workspace.snapshot().allowed_secrets()
    return [replace(q, evidence=to_json(q.evidence, lambda text: hide_secrets(text, allowed))) for q in questions]
