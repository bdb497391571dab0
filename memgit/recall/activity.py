"""What is known of a conversation that has no note yet, and when it falls due."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from memgit.errors import RefusedError, UsageError
from memgit.formats.transcripts import safe_text, users_words
from memgit.patterns import lazy_pattern
from memgit.secrets import find_secrets, hide_secrets
from memgit.store.layouts import CONFIG_PATH, Role
from memgit.store.settings import read_table
from memgit.store.snapshot import Snapshot

_MAX_REQUESTS = 20
_MAX_REQUEST_CHARS = 2000
_THIS = r"(?:(?:all\s+(?:of\s+)?)?(?:this|that|these|those|it)|the\s+(?:above|following))"
_REQUEST = lazy_pattern(
    rf"\b(?:remember|memori[sz]e)(?:\s+{_THIS}\b|\s*:|\s+for\s+(?:later|next\s+time|the\s+future)\b)"
    r"|\bplease\s+remember\b"
    rf"|\b(?:add|save|store|commit|put|write|keep|record)\s+(?:{_THIS}\s+(?:\w+\s+){{0,2}})?(?:to|in|into)\s+"
    r"(?:(?:your|the|my)\s+)?(?:long[- ]term\s+)?memor(?:y|ies)\b(?![ -](?:cache|map|leak|usage|pool|buffer))"
    rf"|\b(?:don['’]?t|do\s+not|never)\s+forget\s+{_THIS}\b|\bmake\s+a\s+(?:note|memory)\s+of\b",
    re.IGNORECASE,
)
# What comes just before the words when they are a refusal, a recollection or a question about one.
_NOT_ASKING = lazy_pattern(
    r"(?:\b(?:not|never|cannot|dont|cant|no\s+need|i|we|(?:do|did|don['’]t|if)\s+you)|n['’]t|\bi['’]ll)"
    r"(?:\s+(?:still|even|really|ever|just|also|do|will|need|have|want|you|to))*\s+$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class RecallSettings:
    idle_minutes: int = 60
    include_cron: bool = False
    request_phrases: tuple[str, ...] = ()
    max_conversations: int = 20
    max_transcript_chars: int = 16_000


@dataclass(frozen=True)
class Activity:
    """`requests` are the prompts that asked for a memory, with secrets hidden. No other prompt is kept."""

    conversation: str
    first: datetime
    last: datetime
    transcript: str | None = None
    requests: tuple[str, ...] = ()
    is_cron: bool = False
    is_ended: bool = False

    def followed_by(self, event: "Activity") -> "Activity":
        return replace(
            event,
            first=min(self.first, event.first),
            last=max(self.last, event.last),
            transcript=event.transcript or self.transcript,
            requests=tuple(dict.fromkeys(self.requests + event.requests))[-_MAX_REQUESTS:],
            is_cron=self.is_cron or event.is_cron,
        )

    def trigger(self, now: datetime, settings: RecallSettings) -> str | None:
        """Return why a note is due, `request`, `ended` or `idle`; None if it is not."""
        if self.requests or self.is_ended:
            return "request" if self.requests else "ended"
        return "idle" if now - self.last >= timedelta(minutes=settings.idle_minutes) else None


def recall_settings(snapshot: Snapshot) -> RecallSettings:
    return read_table(RecallSettings(), snapshot.settings.tables.get("recall", {}), "recall")


def has_recall(snapshot: Snapshot) -> bool:
    return snapshot.layout.first(Role.RECALL) is not None


def require_recall(snapshot: Snapshot) -> None:
    if not has_recall(snapshot):
        raise RefusedError(
            "no-recall",
            f"the {snapshot.layout.name} layout has no recall notes; nothing changed",
            "name a Hermes home with --root, or start a store with `memgit init --layout recall`",
            f"this store's layout is set in {CONFIG_PATH}" if snapshot.settings.layout else "",
        )


def read_requests(prompt: str, settings: RecallSettings) -> tuple[str, ...]:
    """Return the prompt, fit to be stored, if it asks for something to be remembered."""
    words = users_words(prompt)
    before = (words[max(match.start() - 60, 0) : match.start()] for match in _REQUEST.finditer(words))
    is_asking = any(not _NOT_ASKING.search(text) for text in before)
    is_custom = any(phrase.casefold() in words.casefold() for phrase in settings.request_phrases if phrase.strip())
    return (safe_text(words, _MAX_REQUEST_CHARS, hide_secrets),) if is_asking or is_custom else ()


def conversation_id(typed: str) -> str:
    """Return an id that can stand in a note and in a ref, or raise `UsageError`."""
    text = typed.strip()
    if find_secrets(text):
        raise UsageError("secret", "the conversation's id looks like a secret; nothing changed", "pass the host's id")
    if not re.fullmatch(r"[^\s\[\]|`\"']{1,200}", text) or not text.isprintable():
        message = "a conversation's id is 1 to 200 characters, without spaces, quotes or brackets; nothing changed"
        raise UsageError("bad-conversation", message, "pass the host's session_id")
    return text
