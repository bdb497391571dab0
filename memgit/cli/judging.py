"""The options of commands that ask questions, and the judge who is a person at the terminal."""

import sys
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import click

from memgit.cli.options import Session
from memgit.errors import UsageError
from memgit.messages import counted
from memgit.model import Result

_OPEN_QUESTIONS_STATUS = 3
_SKIP = "later"
_OPTIONS = (
    click.option("--judge", metavar="JUDGE", help="Who answers the questions. By default they stay open."),
    click.option(
        "--questions", metavar="FILE", help="Write the questions there, as JSON. Alone, this changes nothing."
    ),
    click.option("--answers", metavar="FILE", help="Read the answers to those questions from there, and go on."),
    click.option(
        "--timeout",
        "timeout_seconds",
        type=click.FloatRange(0, 86_400, min_open=True),
        default=600,
        metavar="SECONDS",
        help="How long a judge has for each batch of questions. Default: 600.",
    ),
)


def judged(function: Callable[..., tuple[Result, int]], strict_help: str | None = None) -> Callable[..., int]:
    """Give a command the judge options as one `judging` argument. Put it directly above the function.

    The function prints its result, and returns it with its own exit status. If `--strict` means more to it than
    open questions, it says so in `strict_help`, and is then given `strict` too.
    """

    @wraps(function)
    def wrapper(
        session: Session,
        judge: str | None,
        questions: str | None,
        answers: str | None,
        timeout_seconds: float,
        strict: bool,
        **options: Any,
    ) -> int:
        # The other commands of a group, such as `recall event`, must not pay for the pipeline.
        from memgit.engine.judging import Judging, configured_judge

        name = judge
        if not (judge or questions or answers):
            name = configured_judge(session.workspace())
        is_person = name == "ask"
        judging = Judging(
            _person(session) if is_person else name,
            questions=questions,
            answers=answers,
            timeout_seconds=timeout_seconds,
            progress=None if is_person else session.remark,
        )
        if strict_help:
            options["strict"] = strict
        result, status = function(session, judging=judging, **options)
        _remark_on_questions(session, result, name, questions)
        if strict and result.questions and not status:
            return _OPEN_QUESTIONS_STATUS
        return status

    click.option("--strict", is_flag=True, help=strict_help or "Exit 3 if questions are left open.")(wrapper)
    for option in reversed(_OPTIONS):
        option(wrapper)
    return wrapper


def _remark_on_questions(session: Session, result: Result, judge: str | None, file: str | None) -> None:
    count = counted(len(result.questions), "question")
    if file and result.questions:
        session.remark(f"wrote {count} to {file}; run this again with `--answers FILE`")
    elif file:
        rest = "; run this without --questions for the rest" if result.dry_run and result.changes else ""
        session.remark(f"no question is open, as {file} now says{rest}")
    elif result.questions and judge == "rules":
        session.remark(f"{count} left open; `--judge ask` or `--questions FILE` goes through them")


def _person(session: Session) -> Callable[[Mapping[str, Any]], Any]:
    """Return a judge that puts each question to the user."""
    if not sys.stdin.isatty():
        raise UsageError("no-terminal", "`--judge ask` needs a terminal", "use `--questions FILE` instead")

    # Commits name a judge that is a function by the function's name.
    def ask(request: Mapping[str, Any]) -> Any:
        for path, lines in request.get("memory", {}).items():
            session.remark("\n".join([path, *lines]), "memory")
        answers = []
        for question in request["questions"]:
            kind = request["kinds"][question["kind"]]
            if answer := _ask_one(session, kind, question):
                answers.append(answer)
        return {"answers": answers}

    return ask


def _ask_one(session: Session, kind: Mapping[str, Any], question: Mapping[str, Any]) -> dict[str, Any] | None:
    import yaml

    choices = {**kind["choices"], _SKIP: "Leave this question open."}
    # Programs rely on a conflict's `recommended`, which is there even when it is a guess.
    shown = {key: value for key, value in question["evidence"].items() if key != "recommended"}
    evidence = yaml.safe_dump(shown, allow_unicode=True, sort_keys=False, width=100)
    menu = "\n".join(f"  {name}: {meaning}" for name, meaning in choices.items())
    session.remark(f"{kind['prompt']}\n\n{evidence}\n{menu}", "question")
    choice = click.prompt("choice", _SKIP, type=click.Choice(list(choices)), err=True)
    if choice == _SKIP:
        return None
    return {"id": question["id"], "choice": choice, "items": _ask_for_items(choices[choice], question["evidence"])}


def _ask_for_items(description: str, evidence: Mapping[str, Any]) -> list[dict[str, str]]:
    """A choice that needs items names their fields in its `description`, in backticks."""
    if "`text`" not in description:
        return []
    items = []
    while text := _typed("text (empty when done)", ""):
        item = {"text": text}
        for field in ("section", "source", "replaces"):
            is_wanted = f"`{field}`" in description
            item[field] = _typed(field, str(evidence.get(field, ""))) if is_wanted else ""
        items.append(item)
    return items


def _typed(label: str, default: str) -> str:
    return str(click.prompt(label, default, show_default=bool(default), err=True))
