"""Commands for skills."""

from typing import TYPE_CHECKING

import click

from memgit.cli.judging import judged
from memgit.cli.options import Session, command, shared_options
from memgit.messages import counted, place
from memgit.model import Result
from memgit.skills.usage import EVENTS

if TYPE_CHECKING:
    from memgit.engine.judging import Judging
    from memgit.skills.claims import Claim
    from memgit.skills.library import Skill

_STATE_COLOURS = {"active": "green", "stale": "yellow", "archived": "cyan"}
_MAX_NAME_COLUMN_CHARS = 40


@click.group("skills", epilog="\b\nExample:\n  memgit skills sweep --dry-run")
@shared_options
def skills() -> None:
    """Let unused skills age, and bring them back."""


@command("list", "memgit skills list", group=skills)
def list_(session: Session) -> None:
    """List every skill with its state, archived ones too."""
    from memgit.skills.library import NO_SKILLS_HINT

    found = session.store.skills.list()
    if session.json({"skills": found}):
        return
    if not found:
        session.remark("there are no skills here")
        session.remark(NO_SKILLS_HINT, "hint")
        return
    longest_name = max(len(skill.name) for skill in found)
    name_width = min(longest_name, _MAX_NAME_COLUMN_CHARS)
    for skill in found:
        line = _describe_skill(skill, name_width)
        session.say(line, lead=f"{skill.state:8}  ", colour=_STATE_COLOURS[skill.state], fit=True)


@command("catalog", "memgit skills catalog --stale last", group=skills)
@click.option(
    "--stale", type=click.Choice(["hide", "last"]), help="Hide stale skills, or list them last. Default: hide."
)
def catalog(session: Session, stale: str | None) -> None:
    """Print the list of skills for a prompt.

    A skill's claims that have expired are flagged; see `memgit skills claims`.
    """
    result = session.store.skills.catalog(stale=stale)
    if session.json(result):
        return
    if result.text:
        session.say(result.text)


@command("record", "memgit skills record deploy --event success", writes=True, group=skills)
@click.argument("name")
@click.option("--event", type=click.Choice(list(EVENTS)), default="use", help="What happened. Default: use.")
def record(session: Session, name: str, event: str, dry_run: bool) -> None:
    """Count a view, a use, a successful use or a patch.

    The count goes into the next commit. A success makes a stale skill active again. The event `confirm` is the
    success of a use that was counted already.
    """
    result = session.store.skills.record(name, event=event, dry_run=dry_run)
    verb = "would record" if dry_run else "recorded"
    what = "success" if event == "confirm" else event
    session.result(result, f"{verb} a {what} of {name}")


@command("pin", "memgit skills pin deploy", writes=True, group=skills)
@click.argument("name")
def pin(session: Session, name: str, dry_run: bool) -> None:
    """Keep a skill active however long it is idle."""
    session.result(session.store.skills.pin(name, dry_run=dry_run), "it is pinned already")


@command("unpin", "memgit skills unpin deploy", writes=True, group=skills)
@click.argument("name")
def unpin(session: Session, name: str, dry_run: bool) -> None:
    """Let a pinned skill age again."""
    session.result(session.store.skills.unpin(name, dry_run=dry_run), "it is not pinned")


@command("archive", "memgit skills archive deploy", writes=True, group=skills)
@click.argument("name")
def archive(session: Session, name: str, dry_run: bool) -> None:
    """Move a skill's whole folder into the archive."""
    session.result(session.store.skills.archive(name, dry_run=dry_run), "it is archived already")


@command("restore", "memgit skills restore deploy", writes=True, group=skills)
@click.argument("name")
def restore(session: Session, name: str, dry_run: bool) -> None:
    """Make a stale or archived skill active again."""
    session.result(session.store.skills.restore(name, dry_run=dry_run), "it is active already")


@command("sweep", "memgit skills sweep --dry-run", writes=True, group=skills)
def sweep(session: Session, dry_run: bool) -> None:
    """Mark idle skills stale, and archive those idle for longer.

    By default that is after 30 and 90 days. Nothing is deleted. Archived skills that recent logs mention are suggested.
    """
    from memgit.skills.sweep import MAX_SEPARATE_COMMITS

    result = session.store.skills.sweep(dry_run=dry_run)
    # Shared commits do not name their skills in their subjects.
    if not session.as_json and len(result.transitions) > MAX_SEPARATE_COMMITS:
        for transition in result.transitions:
            line = f"{transition.name} ({transition.reason})"
            session.say(line, lead=f"{transition.state:8}  ", colour=_STATE_COLOURS[transition.state])
    session.result(result)


@command("claims", "memgit skills claims\nmemgit skills claims --retire c3fa91c2e07", writes=True, group=skills)
@click.option("--confirm", metavar="ID", multiple=True, help="This claim still holds: start its life again.")
@click.option("--retire", metavar="ID", multiple=True, help="This claim no longer holds: take the sentence out.")
@judged
def claims(
    session: Session, confirm: tuple[str, ...], retire: tuple[str, ...], judging: "Judging", dry_run: bool
) -> tuple[Result, int]:
    """Question old claims that something does not work.

    They are looked for in skills and in memory. By default a claim expires after 14 days, and should then be tested
    again. No command in a skill is ever run.
    """
    result = session.store.skills.claims(confirm=confirm, retire=retire, judging=judging, dry_run=dry_run)
    session.result(result, None if result.claims else "no negative claims")
    if not session.as_json and not result.changes:
        for claim in result.claims:
            colour = "red" if claim.expired else "cyan"
            session.say(_describe_claim(claim), lead=f"{claim.id}  ", colour=colour, fit=True)
        if any(claim.expired for claim in result.claims):
            session.remark("test each expired claim, and then give its id to --confirm or to --retire", "hint")
    return result, 0


def _describe_skill(skill: "Skill", name_width: int) -> str:
    idle = "no record" if skill.idle_days is None else f"idle {counted(skill.idle_days, 'day')}"
    line = f"{skill.name:{name_width}}  {idle:13}  {skill.path}"
    return f"{line}  [{skill.exempt}]" if skill.exempt else line


def _describe_claim(claim: "Claim") -> str:
    verb = "expired" if claim.expired else "expires"
    return f"{verb} {claim.expires}  {claim.confidence:.2f}  {place(claim.path, claim.line)}  {claim.text}"
