"""The `verify` command."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import click

from memgit.cli.annotations import annotate, format_option
from memgit.cli.elsewhere import pointing_to_entries, pointing_to_the_past
from memgit.cli.judging import judged
from memgit.cli.nearby import Stores
from memgit.cli.options import Session, command
from memgit.commands.verify.verdicts import TurnCitation, Verdict, describe_counts
from memgit.messages import counted, excerpt_about
from memgit.model import Finding
from memgit.remedies import Command
from memgit.store.layouts import LISTED_ROLES

if TYPE_CHECKING:
    from memgit.commands.verify.command import VerifiedEntry, VerifyResult
    from memgit.engine.judging import Judging

_MAX_SHOWN_LINE_CHARS = 320
_HOW_TO_MEND = "correct it with `memgit edit ENTRY TEXT`, or remove it with `memgit forget ENTRY`"


@command(
    "verify", "memgit verify\nmemgit verify --keep m3fa91c2e07\nmemgit verify --strict --format github", writes=True
)
@click.argument("target", metavar="[PATH | ENTRY]", required=False)
@click.option("--project", metavar="DIR", help="The code that the memory is about. Default: the repository around it.")
@click.option(
    "--keep", metavar="ENTRY", multiple=True, help="Record that you checked this entry, and that it is still true."
)
@format_option
@partial(judged, strict_help="Exit 1 if an entry is broken, unsupported or certainly stale; 3 if questions are open.")
def verify(
    session: Session,
    target: str | None,
    project: str | None,
    keep: tuple[str, ...],
    style: str,
    judging: Judging,
    strict: bool,
    dry_run: bool,
) -> tuple[VerifyResult, int]:
    """Say which entries are no longer true, and show why.

    Compares each entry with the later logs and conversations, the project's code and the calendar. Without an
    argument, it reads the files that the agent always loads, such as MEMORY.md and AGENTS.md, and Claude Code's
    notes. `memgit verify .` reads the topic files too.

    Only entries that need attention are listed, and the others are counted. "unknown" means that no evidence speaks
    for or against an entry. If you name a judge, it is asked about the doubtful ones. Nothing changes, except that
    --keep makes a commit. A kept entry is listed again if it is reworded or moved, or new evidence speaks against it.
    """
    if keep:
        with pointing_to_entries(session, *keep):
            result = session.store.verify(target, project=project, keep=keep, judging=judging, dry_run=dry_run)
        session.result(result, "already kept")
        is_ok = result.ok
    else:
        stores = Stores.to_read(session, own_only=style == "github")
        result, is_ok = verify_stores(stores, judging, target=target, project=project, style=style, dry_run=dry_run)
    return result, 1 if strict and not is_ok else 0


def verify_stores(
    stores: Stores,
    judging: Judging,
    *,
    target: str | None = None,
    project: str | None = None,
    style: str = "text",
    dry_run: bool = False,
) -> tuple[VerifyResult, bool]:
    """Print the verdicts. Return the first store's result with the open questions of all, and whether all are ok."""

    def project_of(one: Session) -> str | None:
        return project or (str(one.project) if one.project else None)

    def run(one: Session, named: str | None) -> VerifyResult:
        return one.store.verify(named, project=project_of(one), judging=judging, dry_run=dry_run)

    # A file of questions or answers belongs to one store.
    has_file = bool(judging.questions or judging.answers)
    with pointing_to_the_past(stores, target):
        reading = stores.ask_about(target, run, takes_folders=True, one_only=has_file)
    if not reading.json():
        for one, result in reading:
            if result.entries or result.findings or not any(other.entries for other in reading.values):
                _report(one, result, style, project_of(one), shows_all=len(result.entries) == 1 and target is not None)
                if target is None and style == "text":
                    _mention_left_out(one, result, project_of(one))
    if has_file and target is None:
        for one in reading.unasked:
            one.remark("it was not verified, since a file of questions is for one store; name it with -C")

    questions = tuple(question for result in reading.values for question in result.questions)
    is_ok = reading.answers.is_complete and all(result.ok for result in reading.values)
    return replace(reading.values[0], questions=questions), is_ok


def _report(session: Session, result: VerifyResult, style: str, project: str | None, *, shows_all: bool) -> None:
    from memgit.commands.verify.command import count_possibly_stale, worst_first

    shown = worst_first(entry for entry in result.entries if shows_all or entry.verdict.needs_attention)
    if style == "github":
        from memgit.conversations.sharing import Outlet, for_outlet

        shown = for_outlet(shown, session.workspace().repo, Outlet.ANNOTATIONS)
        annotate(session, [_as_finding(session, entry) for entry in shown if entry.verdict.needs_attention])
    else:
        for entry in shown:
            show_verdict(session, entry)
            show_next_steps(session, entry, project)
            session.say()
    session.say(describe_counts(result.counts, count_possibly_stale(result.entries)) or counted(0, "entry"))
    session.findings(result.findings)
    if style != "github" and any(entry.verdict.needs_attention and not entry.fix for entry in shown):
        first = "" if session.workspace().repo else "run `memgit init` once, then "
        session.remark(f"if one is wrong, {first}{_HOW_TO_MEND}", "hint")


def _mention_left_out(session: Session, result: VerifyResult, project: str | None) -> None:
    """Without this, the counts would pass for those of the whole store."""
    verified = {entry.path for entry in result.entries}
    left_out = [entry for entry in session.workspace().snapshot().entries(*LISTED_ROLES) if entry.path not in verified]
    if left_out:
        files = counted(len({entry.path for entry in left_out}), "file")
        what = f"{counted(len(left_out), 'entry')} in {files} that the agent does not always load"
        everything = Command("memgit", "verify", ".", *(["--project", project] if project else []))
        session.remark(f"left out {what}; `{everything.render(session.folder_for_commands())}` covers all")


def show_verdict(session: Session, entry: VerifiedEntry) -> None:
    colour = "red" if entry.is_fault else "yellow" if entry.verdict.needs_attention else "green"
    session.say(entry.reason, lead=f"{entry.where}: {title_of(entry)}: ", colour=colour)
    # It is not cut to the terminal's width, since what is in doubt may stand at its end.
    session.say(session.safe(entry.text).replace("\n", " "), lead=f"  {entry.id}  ", colour="cyan")
    for citation in entry.evidence:
        if citation.lines:
            day = f" ({citation.date})" if citation.date else ""
            has_subject = entry.verdict is Verdict.BROKEN or isinstance(citation, TurnCitation)
            subject = f" {citation.heading}" if has_subject else ""
            session.say(f"{citation.ref}{day}{subject}", lead="  ", fit=True)
        for line in citation.lines:
            session.say(_shown(session, line, entry), lead="    | ")


def show_next_steps(session: Session, entry: VerifiedEntry, project: str | None) -> None:
    folder = session.folder_for_commands()
    if entry.command:
        session.say(entry.command.render(folder), lead="  fix: ")
    elif entry.verdict.needs_attention:
        if entry.verdict in (Verdict.STALE, Verdict.UNSUPPORTED, Verdict.UNTRUSTED) and entry.evidence[0].lines:
            session.say(Command("memgit", "source", entry.evidence[0].ref).render(folder), lead="  to read it all: ")
        if entry.verdict is Verdict.UNTRUSTED:
            in_file = ["--file", entry.path] if entry.is_instruction else []
            undo = Command("memgit", "undo", "--source", entry.evidence[0].ref, "--inferred", *in_file, "--dry-run")
            lead = "  to preview taking back all that came from there: "
            session.say(session.ready_to_write(undo).render(folder), lead=lead)
        keep = Command("memgit", "verify", "--keep", entry.name, *(["--project", project] if project else []))
        session.say(session.ready_to_write(keep).render(folder), lead="  if it still holds: ")


def _shown(session: Session, line: str, entry: VerifiedEntry) -> str:
    return excerpt_about(session.safe(line), entry.reason, _MAX_SHOWN_LINE_CHARS)


def title_of(entry: VerifiedEntry) -> str:
    return "possibly stale" if entry.verdict is Verdict.STALE and not entry.certain else entry.verdict


def _as_finding(session: Session, entry: VerifiedEntry) -> Finding:
    parts = [f"{title_of(entry)}: {entry.reason}"]
    for citation in entry.evidence:
        parts += [f"{citation.ref}: {_shown(session, line, entry)}" for line in citation.lines]
    level = "error" if entry.is_fault else "warning"
    return Finding(entry.verdict, level, entry.path, entry.line, "\n".join(parts), entry.fix)
