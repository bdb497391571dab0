"""The tools for recall notes.

`recall due` has none. It would show the agent other conversations, which takes a command of the user's.
"""

from typing import Any

from memgit.api import Store, open_workspace
from memgit.engine.judging import Judging
from memgit.mcp import schemas
from memgit.mcp.tools import Tool, without_questions
from memgit.recall.queue import Queue


def _find(store: Store, query: str, conversation: str | None = None, limit: int = 10) -> Any:
    return {"matches": store.recall.find(query, conversation=conversation, limit=int(limit))}


def _save(store: Store, name: str, start: str | None = None, end: str | None = None, **fields: Any) -> Any:
    """A model has no clock, so times that it leaves out are those that the hooks saw, or now."""
    workspace = open_workspace(store)
    conversation = fields.get("conversation")
    activity = Queue(workspace.repo).get(conversation) if conversation and workspace.repo else None
    began = min(activity.first, workspace.now) if activity else workspace.now
    result = store.recall.save(
        name, start=start or end or began, end=end or workspace.now, judging=Judging("rules"), **fields
    )
    # The agent chose the series by its name. A `similar-series` finding still names the others.
    return without_questions(result)


_CONVERSATION = schemas.text("Your host's id for this conversation, as memgit's reminder gives it. Never make one up.")

RECALL_TOOLS = (
    Tool(
        "recall_find",
        "Find the notes of earlier conversations on a subject. Notes on one subject form a series. Unless a match is"
        " `certain`, read its latest note with `source`, as recall/Fix-Lawn_Mower-1.md, before you continue it.",
        _find,
        {"query": schemas.text("Words of the subject, or the name of a series.")},
        {"conversation": _CONVERSATION, "limit": schemas.count("At most this many series. Default: 10.")},
    ),
    Tool(
        "recall_save",
        "Write a note that sums up this conversation: when your user asks you to remember something, or memgit says"
        " that a note is due. Call `recall_find` first. A follow-up that found or changed nothing needs no note.",
        _save,
        {
            "name": schemas.text("The series to continue, or a new name such as Fix-Lawn_Mower: Verb-Object[-Noun]."),
            "title": schemas.text("The conversation's title."),
            "summary": schemas.text("What happened, with whatever your user asked you to remember."),
        },
        {
            "decisions": schemas.texts("The key decisions."),
            "outcome": schemas.text("How it came out."),
            "pitfalls": schemas.texts("What failed, or should be avoided."),
            "skills": schemas.texts("The names of the skills that were used, changed, made or deleted."),
            "conversation": _CONVERSATION,
            "start": schemas.text("When it began, as in 2026-01-05T09:00. Leave it out unless you know."),
            "end": schemas.text("When it ended. Default: now."),
        },
        writes=True,
        only_adds=True,
    ),
)
