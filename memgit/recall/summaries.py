"""The job of `recall due`: a judge reads each conversation that has fallen due, and writes its note."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from memgit.engine.plan import Plan
from memgit.errors import UsageError
from memgit.messages import cause_of
from memgit.model import Answer
from memgit.recall.dates import zoned
from memgit.recall.drafts import link_skills, make_draft
from memgit.recall.messages import TOOL_ROLES, Message, Transcript
from memgit.recall.names import name_words, series_name
from memgit.recall.note import Draft
from memgit.recall.queue import Activity
from memgit.recall.save import MAX_CANDIDATES, PastNames, Saved, ask_series, describe_series, write_note
from memgit.recall.series import NoteLibrary, Series
from memgit.recall.settings import recall_settings
from memgit.secrets import hide_secrets
from memgit.text.grounding import find_ungrounded
from memgit.text.sentences import find_sentences

_MAX_QUERY_CHARS = 1500
"""How much of what the user said is used to look for series on the same subject."""
_MAX_SKILLS = 30
"""How many of the skills that a conversation used are linked in its note."""
_GAP_MARK = "[...]"
_GAP_MARK_CHARS = 8
"""The room that each line of a shortened transcript leaves for a mark before it."""

_FIELDS = ("name", "title", "summary", "decision", "outcome", "pitfall")
_Fields = Mapping[str, Sequence[str]]
"""The texts that a judge gave for each of `_FIELDS`."""

_PROMPT = (
    "Sum up a conversation as a note for later recall. `requests` are the user's own requests to remember "
    "something. `series` is set if the conversation was resumed, and holds its earlier notes. Otherwise "
    "`candidates` are series that may be on the same subject."
)
_WRITE_CHOICES = {
    "write": (
        "Write the note as items: `section` names the field and `text` fills it. Give one each of name, title, "
        "summary and outcome, and any number of decision and pitfall. To continue a candidate, give its exact name. "
        "A new name is Verb-Object or Verb-Object-Noun, with underscores for spaces, as in Fix-Lawn_Mower."
    )
}
_FOLLOW_UP_CHOICES = {
    **_WRITE_CHOICES,
    "nothing-new": (
        "The conversation only follows up on `series` or a candidate, with no changed file, discovery or different "
        "outcome. No note is made."
    ),
}


class Waiting(NamedTuple):
    """A conversation that is due. `transcript` is empty if it could not be read."""

    activity: Activity
    trigger: str
    transcript: Transcript

    @property
    def ids(self) -> list[str]:
        """The conversation's id, then those that it had earlier."""
        return [self.activity.conversation, *self.transcript.earlier]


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


def plan_notes(plan: Plan, due: Sequence[Waiting], past_names: PastNames) -> list[Conversation]:
    """Ask about each conversation, and write a note for each answer that can be used."""
    writer = _NoteWriter(plan, past_names)
    return [writer.handle(waiting) for waiting in due]


class _NoteWriter:
    def __init__(self, plan: Plan, past_names: PastNames) -> None:
        self._plan = plan
        self._past_names = past_names
        # Evidence comes from the store as it was, so that one answer does not expire the other questions.
        self._before = NoteLibrary(plan.start)

    def handle(self, waiting: Waiting) -> Conversation:
        plan = self._plan
        queued = Conversation(waiting.activity.conversation, "queued", waiting.trigger)
        if self._before.index.path in plan.held:
            return queued
        resumed = self._before.resumed_by(waiting.ids)
        messages = self._unread_messages(waiting, resumed)
        if not messages and not waiting.activity.requests:
            return replace(queued, state="nothing-new")

        evidence = self._gather_evidence(waiting, resumed, messages)
        answer = self._ask(evidence)
        if answer is None:
            return queued
        if answer.choice == "nothing-new":
            return replace(queued, state="nothing-new")

        try:
            fields = _grounded_fields(plan, queued.id, answer, shown="\n".join(_strings_in(evidence)))
            saved = self._write(waiting, resumed, messages, fields)
        except UsageError as error:
            message = f"the answer for {queued.id} cannot be used, so it stays queued: {cause_of(error)}"
            plan.report("answer-rejected", message)
            return queued
        if saved is None:
            return queued
        return replace(queued, state="saved" if saved.new else "nothing-new", note=saved.path)

    def _unread_messages(self, waiting: Waiting, resumed: Series | None) -> Sequence[Message]:
        """Return what was said after the conversation's last note. Without times, that is everything."""
        messages = waiting.transcript.messages
        if resumed is None:
            return messages
        now = self._plan.now
        notes = map(self._before.note, resumed.paths)
        ends = [zoned(note.end, like=now) for note in notes if note.end and note.conversation in waiting.ids]
        if not ends:
            return messages
        last_end = max(ends)
        first_unread = 0
        for position, message in enumerate(messages):
            if message.time and zoned(message.time, like=now) <= last_end:
                first_unread = position + 1
        return messages[first_unread:]

    def _gather_evidence(self, waiting: Waiting, resumed: Series | None, messages: Sequence[Message]) -> dict[str, Any]:
        library = self._before
        candidates = [] if resumed else self._find_candidates(waiting, messages)
        return {
            "conversation": waiting.activity.conversation,
            "title": waiting.transcript.title,
            "requests": list(waiting.activity.requests),
            "series": describe_series(library, resumed) if resumed else None,
            "candidates": [describe_series(library, series) for series in candidates],
            "transcript": _shorten_transcript(messages, recall_settings(library.snapshot).max_transcript_chars),
        }

    def _find_candidates(self, waiting: Waiting, messages: Sequence[Message]) -> list[Series]:
        """Return the series that best match the conversation's title and what the user said."""
        texts = [waiting.transcript.title, *waiting.activity.requests]
        texts += [message.text for message in messages if message.role == "user"]
        query = "\n".join(text for text in texts if text)
        ranked = list(self._before.rank(query[:_MAX_QUERY_CHARS]))
        return ranked[:MAX_CANDIDATES]

    def _ask(self, evidence: Mapping[str, Any]) -> Answer | None:
        if evidence["series"] or evidence["candidates"]:
            return self._plan.ask("recall-follow-up", _PROMPT, _FOLLOW_UP_CHOICES, evidence)
        # A conversation that matches no series always gets a note.
        return self._plan.ask("recall-note", _PROMPT, _WRITE_CHOICES, evidence)

    def _write(
        self, waiting: Waiting, resumed: Series | None, messages: Sequence[Message], fields: _Fields
    ) -> Saved | None:
        """Write the note, or return None while a second question, about its series, is open."""
        plan = self._plan
        has_written_others = plan.snapshot is not plan.start
        library = NoteLibrary(plan.snapshot) if has_written_others else self._before
        resumed = resumed or library.resumed_by(waiting.ids)
        name = resumed.name if resumed else _read_name(library, fields["name"])
        default_title = waiting.transcript.title or name_words(name)
        draft = _build_draft(plan, waiting.activity, messages, fields, default_title)
        if has_written_others and not library.named(name):
            # The judge has not been shown the series that this run started, and the note may continue one.
            chosen, undecided = ask_series(plan, library, name, draft, ignored_keys=self._before.series)
            if undecided:
                return None
            if chosen:
                name = chosen.name
        return write_note(plan, library, name, draft, self._past_names, is_judged=True)


def _shorten_transcript(messages: Sequence[Message], max_chars: int) -> list[str]:
    """Return a line for each message that fits into `max_chars`, and a mark wherever some are left out.

    Room goes first to what was said, then to what tools did. Each is taken from both ends inwards, two from
    the end for every one from the start: seven messages are tried in the order 0, 6, 5, 1, 4, 3, 2.
    """
    lines = [f"{message.role}: {message.text}" for message in messages]

    def turn_of(position: int) -> tuple[bool, int]:
        is_tool = messages[position].role in TOOL_ROLES
        from_end = len(lines) - 1 - position
        return is_tool, min(2 * position, from_end)

    kept = set()
    room = max_chars
    for position in sorted(range(len(lines)), key=turn_of):
        cost = len(lines[position]) + _GAP_MARK_CHARS
        if cost <= room:
            kept.add(position)
            room -= cost

    shown = []
    for position, line in enumerate(lines):
        if position in kept:
            shown.append(line)
        elif position == 0 or position - 1 in kept:
            shown.append(_GAP_MARK)
    return shown


def _grounded_fields(plan: Plan, conversation: str, answer: Answer, shown: str) -> _Fields:
    """Sort an answer's items into fields, without each sentence that names something the judge was not `shown`."""
    fields: dict[str, list[str]] = {field: [] for field in _FIELDS}
    for item in answer.items:
        field = item.section.strip().lower().removesuffix("s")
        if field not in fields:
            raise UsageError("bad-answer", f"an item's section is not one of {', '.join(_FIELDS)}")
        text = hide_secrets(item.text, plan.snapshot.allowed_secrets())
        text, invented = _without_invented(field, text, shown)
        for word in invented:
            message = f"part of the {field} for {conversation} was left out: the conversation does not have {word!r}"
            plan.report("ungrounded", message)
        if text.strip():
            fields[field].append(text)
    return fields


def _without_invented(field: str, text: str, shown: str) -> tuple[str, list[str]]:
    """Return what is left of `text`, and for each sentence that was cut out, the first word that it invented."""
    kept = []
    invented = []
    kept_from = 0
    for sentence in find_sentences(text):
        if missing := _find_invented(field, sentence[0], shown):
            invented.append(missing[0])
            # Cut by place, since its words may also end another sentence, as "1." ends "The port is 8441."
            kept.append(text[kept_from : sentence.start()])
            kept_from = sentence.end()
    kept.append(text[kept_from:])
    return "".join(kept), invented


def _find_invented(field: str, sentence: str, shown: str) -> Sequence[str]:
    """Return the numbers and identifiers of `sentence` that are not in `shown`."""
    if field == "name":
        # Fix-Lawn_Mower would look like an identifier, so a name is compared word by word.
        return find_ungrounded(name_words(sentence), f"{shown}\n{name_words(shown)}")
    return find_ungrounded(sentence, shown)


def _read_name(library: NoteLibrary, given: Sequence[str]) -> str:
    """Return the series that the judge named, which need not exist yet. Raise `UsageError` for a bad name."""
    if not given:
        raise UsageError("bad-answer", "it has no name")
    series = library.named(given[0])
    return series.name if series else series_name(given[0])


def _build_draft(
    plan: Plan, activity: Activity, messages: Sequence[Message], fields: _Fields, default_title: str
) -> Draft:
    """Times and skills are facts of the transcript, so they are not left to the judge."""
    now = plan.now
    times = [zoned(message.time, like=now).astimezone(now.tzinfo) for message in messages if message.time]
    if not times:
        times = [activity.first, activity.last]
    draft = make_draft(
        title=fields["title"][0] if fields["title"] else default_title,
        start=min(times),
        end=max(times),
        summary="\n\n".join(fields["summary"]),
        decisions=fields["decision"],
        outcome="\n\n".join(fields["outcome"]),
        pitfalls=fields["pitfall"],
        skills=(),
        conversation=activity.conversation,
        now=now,
    )
    skills = list(dict.fromkeys(message.skill for message in messages if message.skill))
    return replace(draft, skills=link_skills(plan.snapshot, skills[:_MAX_SKILLS]))


def _strings_in(value: Any) -> Iterator[str]:
    """Yield every string in a JSON value, without the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings_in(list(value.values()))
    elif isinstance(value, list):
        for member in value:
            yield from _strings_in(member)
