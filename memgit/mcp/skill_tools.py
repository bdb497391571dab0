"""The tools for skills. Archiving, pinning and sweeping have none, since they are the user's to decide."""

from collections.abc import Sequence
from typing import Any

from memgit.api import Store
from memgit.engine.judging import Judging
from memgit.mcp import schemas
from memgit.mcp.tools import Tool, without_questions
from memgit.skills.library import ARCHIVED
from memgit.skills.usage import EVENTS


def _catalog(store: Store) -> Any:
    """The catalog's other fields say again, at many times the length, what its text says."""
    skills = store.skills.list()
    live = {skill.name for skill in skills if skill.state != ARCHIVED}
    archived = sorted({skill.name for skill in skills} - live)
    return {"text": store.skills.catalog().text, "archived": archived}


def _record(store: Store, name: str, event: str = "use", dry_run: bool = False) -> Any:
    return store.skills.record(name, event=event, dry_run=dry_run)


def _restore(store: Store, name: str, dry_run: bool = False) -> Any:
    return store.skills.restore(name, dry_run=dry_run)


def _claims(store: Store, confirm: Sequence[str] = (), retire: Sequence[str] = (), dry_run: bool = False) -> Any:
    result = store.skills.claims(confirm=confirm, retire=retire, judging=Judging("rules"), dry_run=dry_run)
    # Each question repeats an expired claim, which the agent decides by its id.
    return without_questions(result)


_NAME = schemas.text("The skill's name or folder.")
_EVENT = {**schemas.text("`success` if it did its job, which revives it. Default: use."), "enum": list(EVENTS)}

SKILL_TOOLS = (
    Tool(
        "skills_catalog",
        "List your skills, and name the archived ones. An expired claim under a skill says that something fails, and"
        " nobody has checked lately: test it before you rely on it.",
        _catalog,
        {},
        {},
    ),
    Tool(
        "skills_record",
        "Count a use of a skill, so that it does not go stale. Leave this to your host if it has memgit's hooks.",
        _record,
        {"name": _NAME},
        {"event": _EVENT},
        writes=True,
        only_adds=True,
    ),
    Tool(
        "skills_restore",
        "Make a stale or archived skill active again, when you need it.",
        _restore,
        {"name": _NAME},
        {},
        writes=True,
    ),
    Tool(
        "skills_claims",
        "List the sentences in skills and memory which say that something does not work. Decide an `expired` one by"
        " its id, and only once you have tested it.",
        _claims,
        {},
        {
            "confirm": schemas.texts("Claims that still hold."),
            "retire": schemas.texts("Claims that no longer hold, to take out."),
        },
        writes=True,
    ),
)
