"""`recall due`: a judge reads each conversation that has fallen due, and writes its note."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from memgit.engine.plan import Plan
from memgit.errors import UsageError
from memgit.formats.transcripts import TOOL_ROLES, Message, Transcript
from memgit.messages import cause_of
from memgit.model import Answer
from memgit.recall.activity import Activity, recall_settings
from memgit.recall.dates import zoned
from memgit.recall.drafts import link_skills, make_draft
from memgit.recall.names import name_words, series_name
from memgit.recall.note import Draft, split_sentences
from memgit.recall.saving import MAX_CANDIDATES, ask_series, describe_series, write_note
from memgit.recall.series import Library, PastFiles, Series
from memgit.secrets import hide_secrets
from memgit.text.grounding import find_ungrounded

_MAX_QUERY_CHARS = 1500
_MAX_SKILLS = 30
_FIELDS = ("name", "title", "summary", "decision", "outcome", "pitfall")
_PROMPT = (
    "Sum up a conversation as a note for later recall. `requests` are the user's own requests to remember "
    "something. `series` is set if the conversation was resumed, and holds its earlier notes. Otherwise "
    "`candidates` are series that may be on the same subject."
)
_WRITE = {
    "write": (
        "Write the note as items: `section` names the field and `text` fills it. Give one each of name, title, "
        "summary and outcome, and any number of decision and pitfall. To continue a candidate, give its exact name. "
        "A new name is Verb-Object or Verb-Object-Noun, with underscores for spaces, as in Fix-Lawn_Mower."
    )
}
_FOLLOW_UP_CHOICES = {
    **_WRITE,
    "nothing-new": (
        "The conversation only follows up on `series` or a candidate, with no changed file, discovery or different "
        "outcome. No note is made."
    ),
}


class Waiting(NamedTuple):
    """A conversation that is due. `transcript` is None if it could not be read."""

    activity: Activity
    trigger: str
    transcript: Transcript | None


@dataclass(frozen=True)
class Conversation:
    """What `due` did with one conversation.

    `state` is `saved`, `nothing-new`, `skipped` (a cron job) or `dropped` for one that left the queue, and
    `active`, `queued` or `no-transcript` for one that stays. `trigger` is `request`, `ended` or `idle`.
    """

    id: str
    state: str
    trigger: str | None = None
    note: str | None = None


def plan_due(plan: Plan, waiting: Sequence[Waiting], past: PastFiles) -> list[Conversation]:
    # Evidence comes from the store as it was, so that one answer does not expire the other questions.
    before = Library(plan.start)
    return [_handle(plan, before, one, past) for one in waiting]


def _handle(plan: Plan, before: Library, waiting: Waiting, past: PastFiles) -> Conversation:
    activity, transcript = waiting.activity, waiting.transcript or Transcript()
    queued = Conversation(activity.conversation, "queued", waiting.trigger)
    if before.index.path in plan.held:
        return queued
    ids = [activity.conversation, *transcript.earlier]
    resumed = before.resumed_by(ids)
    messages = _unread(before, resumed, ids, transcript.messages, plan.now)
    if not messages and not activity.requests:
        return replace(queued, state="nothing-new")
    evidence = _evidence(before, resumed, activity, transcript.title, messages)
    # A conversation that matches no series always gets a note.
    if resumed or evidence["candidates"]:
        answer = plan.ask("recall-follow-up", _PROMPT, _FOLLOW_UP_CHOICES, evidence)
    else:
        answer = plan.ask("recall-note", _PROMPT, _WRITE, evidence)
    if answer is None:
        return queued
    if answer.choice == "nothing-new":
        return replace(queued, state="nothing-new")
    now = before if plan.snapshot is plan.start else Library(plan.snapshot)
    resumed = resumed or now.resumed_by(ids)
    try:
        fields = _grounded_fields(plan, activity, answer, "\n".join(_strings(evidence)))
        name = resumed.name if resumed else _name(now, fields["name"])
        draft = _draft(plan, activity, messages, fields, transcript.title or name_words(name))
        if now is not before and not now.named(name):
            joined, undecided = ask_series(plan, now, name, draft, before.series)
            if undecided:
                return queued
            name = joined.name if joined else name
        saved = write_note(plan, now, name, draft, past, is_judged=True)
    except UsageError as error:
        reason = cause_of(error)
        plan.report("answer-rejected", f"the answer for {queued.id} cannot be used, so it stays queued: {reason}")
        return queued
    return replace(queued, state="saved" if saved.new else "nothing-new", note=saved.path)


def _unread(
    library: Library, series: Series | None, ids: Sequence[str], messages: Sequence[Message], now: datetime
) -> Sequence[Message]:
    """Return what was said after the conversation's last note. Without times, that is everything."""
    notes = map(library.note, series.paths if series else ())
    ends = [zoned(note.end, now) for note in notes if note.end and note.conversation in ids]
    covered = [n for n, m in enumerate(messages) if ends and m.time and zoned(m.time, now) <= max(ends)]
    return messages[covered[-1] + 1 :] if covered else messages


def _evidence(
    library: Library, resumed: Series | None, activity: Activity, title: str, messages: Sequence[Message]
) -> dict[str, Any]:
    said = [title, *activity.requests, *(message.text for message in messages if message.role == "user")]
    ranked = [] if resumed else library.rank("\n".join(filter(None, said))[:_MAX_QUERY_CHARS])
    return {
        "conversation": activity.conversation,
        "title": title,
        "requests": list(activity.requests),
        "series": describe_series(library, [resumed])[0] if resumed else None,
        "candidates": describe_series(library, [series for series, _ in ranked[:MAX_CANDIDATES]]),
        "transcript": _digest(messages, recall_settings(library.snapshot).max_transcript_chars),
    }


def _digest(messages: Sequence[Message], max_chars: int) -> list[str]:
    """Fit a transcript into `max_chars`: what was said before what tools did, and the ends before the middle."""
    lines = [f"{message.role}: {message.text}" for message in messages]

    def urgency(n: int) -> tuple[bool, int]:
        return messages[n].role in TOOL_ROLES, min(2 * n, len(lines) - 1 - n)

    kept, room = [], max_chars
    for n in sorted(range(len(lines)), key=urgency):
        # Each line may bring a mark for the gap before it.
        if (cost := len(lines[n]) + 8) <= room:
            kept.append(n)
            room -= cost
    digest, previous = [], -1
    for n in [*sorted(kept), len(lines)]:
        digest += ["[...]"] * (n > previous + 1) + lines[n : n + 1]
        previous = n
    return digest


def _grounded_fields(plan: Plan, activity: Activity, answer: Answer, evidence: str) -> dict[str, list[str]]:
    """Sort the items into fields, less each sentence that names something the judge was not shown."""
    fields: dict[str, list[str]] = {field: [] for field in _FIELDS}
    for item in answer.items:
        field = item.section.strip().lower().removesuffix("s")
        if field not in fields:
            raise UsageError("bad-answer", f"an item's section is not one of {', '.join(_FIELDS)}")
        text = hide_secrets(item.text, plan.snapshot.allowed_secrets())
        for sentence in split_sentences(text):
            claim, basis = sentence, evidence
            if field == "name":
                claim, basis = name_words(sentence), f"{evidence}\n{name_words(evidence)}"
            if missing := find_ungrounded(claim, basis):
                message = f"part of the {field} for {activity.conversation} was left out: it never had {missing[0]!r}"
                plan.report("ungrounded", message)
                text = text.replace(sentence, "")
        fields[field] += [text] if text.strip() else []
    return fields


def _name(library: Library, given: Sequence[str]) -> str:
    if not given:
        raise UsageError("bad-answer", "it has no name")
    series = library.named(given[0])
    return series.name if series else series_name(given[0])


def _draft(
    plan: Plan, activity: Activity, messages: Sequence[Message], fields: dict[str, list[str]], title: str
) -> Draft:
    """Times and skills are facts of the transcript, so they are not left to the judge."""
    times = [zoned(m.time, plan.now).astimezone(plan.now.tzinfo) for m in messages if m.time]
    times = times or [activity.first, activity.last]
    skills = list(dict.fromkeys(message.skill for message in messages if message.skill))[:_MAX_SKILLS]
    draft = make_draft(
        next(iter(fields["title"]), title),
        min(times),
        max(times),
        "\n\n".join(fields["summary"]),
        fields["decision"],
        "\n\n".join(fields["outcome"]),
        fields["pitfall"],
        (),
        activity.conversation,
        plan.now,
    )
    return replace(draft, skills=link_skills(plan.snapshot, skills))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
