"""Commands for conversation memories."""

from __future__ import annotations

import json
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from memgit.cli.judging import judged
from memgit.cli.options import Session, command, limit_option, shared_options, text_or_stdin
from memgit.errors import MemgitError, UsageError
from memgit.messages import counted
from memgit.model import Result

if TYPE_CHECKING:
    from memgit.engine.judging import Judging
    from memgit.recall.due import DueResult
    from memgit.recall.find import SeriesMatch

_REQUIRED_FIELDS = ("name", "title", "start", "end", "summary")
_LIST_FIELDS = ("decisions", "pitfalls", "skills")
_FIELDS = (*_REQUIRED_FIELDS, *_LIST_FIELDS, "outcome", "conversation")
_STATE_PHRASES = {
    "queued": "queued for a judge",
    "active": "not yet idle",
    "nothing-new": "with nothing new",
    "no-transcript": "with no transcript",
    "skipped": "of cron jobs skipped",
}


class _RecallGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Let `event` fail with status 1 even for a mistyped option: a host takes 2 as "block"."""
        try:
            return super().invoke(ctx)
        except (click.UsageError, UsageError) as error:
            if ctx.invoked_subcommand != "event":
                raise
            if isinstance(error, UsageError):
                raise MemgitError(error.code, error.message, *error.hints) from None
            raise MemgitError("usage", error.format_message(), "see `memgit recall event --help`") from None


@click.group("recall", cls=_RecallGroup, epilog='\b\nExample:\n  memgit recall find "lawn mower"')
@shared_options
def recall() -> None:
    """Keep notes that sum up conversations.

    The notes on one subject form a series, and an index lists them all.
    """


@command(
    "save",
    'memgit recall save Fix-Lawn_Mower --title "Mower will not start" \\\n'
    '  --start 2026-05-17T09:00 --end 2026-05-17T09:40 --summary "The plug was fouled."',
    writes=True,
    group=recall,
)
@click.argument("name", required=False)
@click.option("--title", help="The conversation's title.")
@click.option("--start", metavar="TIME", help="When it began: a date and a time. In 5/6/26, the month is first.")
@click.option("--end", metavar="TIME", help="When it ended.")
@click.option("--summary", help="What happened, or - for standard input.")
@click.option("--decision", "decisions", multiple=True, help="A key decision. May be repeated.")
@click.option("--outcome", help="How it came out.")
@click.option("--pitfall", "pitfalls", multiple=True, help="A pitfall or failure. May be repeated.")
@click.option("--skill", "skills", multiple=True, help="A skill that was involved. May be repeated.")
@click.option("--conversation", metavar="ID", help="The host's id for it, so that it keeps its series if resumed.")
@judged
def save(session: Session, judging: Judging, dry_run: bool, **given: Any) -> tuple[Result, int]:
    """Write the next note of a series, and list it in the index.

    NAME is Verb-Object or Verb-Object-Noun. If NAME is - or a required option is left out, the fields are read
    as a JSON object from standard input. Its keys are the options' names, in the plural for those that may be repeated.
    """
    from memgit.formats.dates import find_date

    fields = _note_fields(given)
    result = session.store_for_agent.recall.save(**fields, judging=judging, dry_run=dry_run)
    start = find_date(fields["start"])
    if start and start.day() != start.day(prefers_day_first=True):
        session.remark(f"the start was read month first, as {start.day()}")
    session.result(result, f"nothing new: {result.path} says it already")
    return result, 0


@command("find", 'memgit recall find "lawn mower"', group=recall)
@click.argument("query", nargs=-1)
@click.option("--conversation", metavar="ID", help="Put this conversation's series first.")
@limit_option(10, "series")
def find(session: Session, query: tuple[str, ...], conversation: str | None, limit: int) -> None:
    """Find the series of notes on a subject, best first."""
    words = " ".join(query)
    matches = session.store.recall.find(words, conversation=conversation, limit=limit)
    if session.json({"matches": matches}):
        return
    for match in matches:
        session.say(_describe_match(match), lead=f"{match.series}  ", colour="cyan", fit=True)
    if not matches:
        session.remark("no series matches")


@command("reindex", "memgit recall reindex", writes=True, group=recall)
def reindex(session: Session, dry_run: bool) -> None:
    """Rebuild the index from the notes, keeping its dates."""
    session.result(session.store.recall.reindex(dry_run=dry_run), "the index is in order")


@command("event", 'memgit recall event 20260517_0900 --prompt "remember this"', writes=True, group=recall)
@click.argument("conversation", required=False)
@click.option("--transcript", metavar="FILE", help="Where the host keeps the conversation.")
@click.option("--prompt", help="What the user just said, or - for standard input.")
@click.option("--cron", is_flag=True, help="It is a cron job.")
@click.option("--ended", is_flag=True, help="It is over, so its note is due now.")
@click.option("--at", metavar="TIME", help="When this happened. Default: now.")
def event(session: Session, **given: Any) -> None:
    """Record that a conversation is active.

    It also notices a request such as "remember this". Without CONVERSATION, the JSON of a Claude Code or Hermes hook
    is read from standard input. Nothing is printed on standard output, and the exit status is never 2, which a host
    would take as "block".
    """
    from memgit.recall.event import read_hook

    if given["conversation"] in (None, "-"):
        hook = read_hook(_json_on_stdin("give the conversation's id, or a hook's JSON on standard input"))
        given["conversation"] = hook.pop("conversation")
        # Options win over the hook's JSON.
        for key, value in hook.items():
            given[key] = given[key] or value
    elif given["prompt"]:
        given["prompt"] = text_or_stdin(given["prompt"])
    conversation = given.pop("conversation") or ""
    result = session.store.recall.event(conversation, **given)
    if session.json(result):
        return
    if not result.recorded:
        why = "this was a dry run" if given["dry_run"] else "this store's layout has no recall notes"
        session.remark(f"nothing was recorded: {why}")


@command(
    "due",
    "memgit recall due --judge claude\n*/10 * * * * memgit -C ~/.hermes recall due --judge claude   # in a crontab",
    writes=True,
    group=recall,
)
@click.option("--include-cron", is_flag=True, help="Write notes of cron jobs too.")
@click.option("--drop", metavar="ID", multiple=True, help="Take this conversation out of the queue, with no note.")
@judged
def due(
    session: Session, include_cron: bool, drop: tuple[str, ...], judging: Judging, dry_run: bool
) -> tuple[Result, int]:
    """Have a judge write the notes that are due.

    A note is due when its conversation has been idle for 60 minutes, has ended, or asked to be remembered.
    Without a judge it stays queued. There is no daemon: run this from cron.
    """
    result = session.store.recall.due(include_cron=include_cron, drop=drop, judging=judging, dry_run=dry_run)
    if session.json(result):
        return result, 0
    for change in result.changes:
        session.change(change)
    if dry_run:
        for conversation in result.conversations:
            session.say(f"{conversation.state:13}  {conversation.id}")
    elif summary := _count_unsaved(result):
        session.say(summary)
    if not result.conversations:
        session.say("nothing is due")
    session.remarks(result)
    return result, 0


def _describe_match(match: SeriesMatch) -> str:
    facts = [counted(len(match.notes), "note")]
    if match.first_date:
        facts.append(f"since {match.first_date}")
    if match.certain:
        facts.append(f"same {match.basis}")
    return f"({', '.join(facts)})  {match.title}".rstrip()


def _count_unsaved(result: DueResult) -> str:
    """Return a line such as "2 conversations not yet idle; 1 conversation dropped"."""
    counts = Counter(conversation.state for conversation in result.conversations if conversation.state != "saved")
    phrases = []
    for state, count in counts.items():
        phrases.append(f"{counted(count, 'conversation')} {_STATE_PHRASES.get(state, state)}")
    return "; ".join(phrases)


def _note_fields(given: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of `Recall.save`, from the options and then from JSON on standard input."""
    fields = {key: value for key, value in given.items() if value not in (None, ())}
    if fields.get("name") == "-":
        del fields["name"]
    if fields.get("summary") == "-":
        fields["summary"] = text_or_stdin("-")
    elif lacking := _describe_missing(fields):
        fields = _read_json_fields(_json_on_stdin(lacking)) | fields
    if lacking := _describe_missing(fields):
        raise UsageError("usage", f"{lacking}; nothing changed", "see `memgit recall save --help`")
    return fields


def _describe_missing(fields: dict[str, Any]) -> str | None:
    """Say which required fields are missing. Return None if none is."""
    missing = [key for key in _REQUIRED_FIELDS if key not in fields]
    if not missing:
        return None
    return "the note needs " + ", ".join("NAME" if key == "name" else f"--{key}" for key in missing)


def _read_json_fields(raw: dict[str, Any]) -> dict[str, Any]:
    """Check the name and type of each field. One that is null is left out."""
    fields = {}
    for typed, value in raw.items():
        key = _field_called(typed)
        if value is None:
            continue
        is_list_of_strings = isinstance(value, list) and all(isinstance(text, str) for text in value)
        if isinstance(value, str) or (key in _LIST_FIELDS and is_list_of_strings):
            fields[key] = value
        else:
            kind = "a list of strings" if key in _LIST_FIELDS else "a string"
            raise UsageError("bad-json", f"in the JSON, {key} must be {kind}; nothing changed", "correct that field")
    return fields


def _field_called(typed: str) -> str:
    """Return the field that a JSON key means, in any letter case, and in the singular too."""
    for key in _FIELDS:
        if typed.strip().lower() in (key, key.removesuffix("s")):
            return key
    message = f"the JSON has the unknown field {typed!r}; nothing changed"
    raise UsageError("bad-json", message, f"the fields are {', '.join(_FIELDS)}")


def _json_on_stdin(if_empty: str) -> dict[str, Any]:
    """Read one JSON object. If there is no input, raise a `UsageError` that says `if_empty`."""
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    text = text_or_stdin("-") if is_piped else ""
    if not text.strip():
        raise UsageError("usage", f"{if_empty}; nothing changed", "--help shows an example")
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        where = f" at line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise UsageError("bad-json", f"standard input is not JSON{where}; nothing changed", "give one object") from None
    if not isinstance(value, dict):
        raise UsageError("bad-json", "standard input is not a JSON object; nothing changed", "give one object")
    return value
