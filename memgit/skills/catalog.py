"""The list of skills for a prompt."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memgit.messages import excerpt
from memgit.secrets import hide_secrets
from memgit.skills.claims import Claim, find_claims
from memgit.skills.library import ACTIVE, STALE, Library, Skill
from memgit.skills.settings import subtable

_MAX_DESCRIPTION_CHARS = 1024
_MAX_CLAIM_CHARS = 200


@dataclass(frozen=True)
class Catalog:
    """`text` is for the prompt. It shows `skills` in order, and flags `expired_claims`."""

    text: str
    skills: tuple[Skill, ...]
    hidden_count: int
    expired_claims: tuple[Claim, ...]


def build_catalog(library: Library, hide_stale: bool | None) -> Catalog:
    settings = library.settings
    disabled = subtable(library.around.host_config, "skills").get("disabled")
    offered = [s for s in library.skills if s.name not in (disabled if isinstance(disabled, list) else [disabled])]
    active = [s for s in offered if s.state == ACTIVE or (s.state == STALE and not settings.enabled)]
    stale = [s for s in offered if s.state == STALE and settings.enabled]
    last = [] if (settings.hide_stale_from_prompt if hide_stale is None else hide_stale) else stale
    shown = (*active, *last)
    checks = settings.enabled and settings.revalidate_negative_claims
    claims = [c for c in find_claims(library, library.snapshot, shown) if c.expired] if checks else []
    text = "\n".join(_lines(active, last, claims))
    return Catalog(text, shown, len(stale) - len(last), tuple(claims))


def _lines(active: Sequence[Skill], stale: Sequence[Skill], claims: Sequence[Claim]) -> Iterator[str]:
    """Each text is put on one line, so that no skill can pose as another."""
    flags = defaultdict(list)
    for claim in claims:
        since = claim.unchecked_since
        text = excerpt(hide_secrets(claim.text), _MAX_CLAIM_CHARS)
        flags[claim.skill].append(f'  - expired claim, unchecked since {since}; test before you rely on it: "{text}"')
    for skills, mark in ((active, ""), (stale, " (stale)")):
        for skill in skills:
            description = excerpt(hide_secrets(skill.description), _MAX_DESCRIPTION_CHARS)
            yield f"- {excerpt(skill.name, 200)}{mark}{': ' if description else ''}{description}"
            yield from flags[skill.name]
    if flags[None]:
        yield "In memory:"
        yield from flags[None]
