"""`skills catalog`: the list of skills for a prompt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.messages import excerpt, quoted, safe_excerpt
from memgit.skills.claims import Claim, find_claims
from memgit.skills.library import ARCHIVED, STALE, Skill, SkillLibrary, open_library
from memgit.skills.settings import listed_values, subtable

_MAX_NAME_CHARS = 200
_MAX_DESCRIPTION_CHARS = 1024
_MAX_CLAIM_CHARS = 200


@dataclass(frozen=True)
class Catalog:
    """`text` is for the prompt. It shows `skills` in order, and flags `expired_claims`."""

    text: str
    skills: tuple[Skill, ...]
    hidden_count: int
    expired_claims: tuple[Claim, ...]


def read_stale_option(stale: str | None) -> bool | None:
    """Return whether stale skills are to be hidden. None leaves that to the settings."""
    if stale is None:
        return None
    if stale not in ("hide", "last"):
        raise UsageError("usage", f"{stale!r} is not a place for stale skills", "use hide or last")
    return stale == "hide"


def catalog(workspace: Workspace, hide_stale: bool | None) -> Catalog:
    library = open_library(workspace)
    if hide_stale is None:
        hide_stale = library.settings.hide_stale_from_prompt
    active, stale = _offered_skills(library)
    shown_stale = [] if hide_stale else stale
    shown = (*active, *shown_stale)
    expired_claims = []
    if library.settings.do_claims_expire:
        expired_claims = [claim for claim in find_claims(library, library.snapshot, shown) if claim.expired]
    return Catalog(
        text="\n".join(_format_lines(active, shown_stale, expired_claims)),
        skills=shown,
        hidden_count=len(stale) - len(shown_stale),
        expired_claims=tuple(expired_claims),
    )


def _offered_skills(library: SkillLibrary) -> tuple[list[Skill], list[Skill]]:
    """Return the active and the stale skills that the host has not disabled. With the lifecycle off, none is stale."""
    settings = library.settings
    disabled = listed_values(subtable(library.facts.host_config, "skills").get("disabled"))
    active = []
    stale = []
    for skill in library.skills:
        if skill.name in disabled or skill.state == ARCHIVED:
            continue
        if skill.state == STALE and settings.enabled:
            stale.append(skill)
        else:
            active.append(skill)
    return active, stale


def _format_lines(active: Sequence[Skill], stale: Sequence[Skill], claims: Sequence[Claim]) -> Iterator[str]:
    """Each text is put on one line, so that no skill can pose as another."""
    flags_by_skill = defaultdict(list)
    for claim in claims:
        flags_by_skill[claim.skill].append(_format_claim(claim))
    for skill in active:
        yield _format_skill(skill)
        yield from flags_by_skill[skill.name]
    for skill in stale:
        yield _format_skill(skill, mark=" (stale)")
        yield from flags_by_skill[skill.name]
    if flags_in_memory := flags_by_skill[None]:
        yield "In memory:"
        yield from flags_in_memory


def _format_skill(skill: Skill, mark: str = "") -> str:
    line = f"- {excerpt(skill.name, _MAX_NAME_CHARS)}{mark}"
    description = safe_excerpt(skill.description, _MAX_DESCRIPTION_CHARS)
    return f"{line}: {description}" if description else line


def _format_claim(claim: Claim) -> str:
    text = quoted(claim.text, _MAX_CLAIM_CHARS)
    return f"  - expired claim, unchecked since {claim.unchecked_since}; test before you rely on it: {text}"
