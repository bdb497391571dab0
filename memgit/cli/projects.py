"""Commands for all of Claude Code's stores."""

from typing import TYPE_CHECKING

import click

from memgit.cli.entries import search_options, search_stores
from memgit.cli.options import Session, TextCommand, command, shared_options
from memgit.messages import counted, located
from memgit.remedies import Command, Remedy, for_folder

if TYPE_CHECKING:
    from memgit.projects.listing import ProjectStore

_STATE_COLOURS = {"present": "green", "gone": "red", "unknown": "yellow", "merged": "cyan"}
_STATE_REMARKS = {"gone": " (this folder no longer exists)", "unknown": " (cannot tell whether it still exists)"}
_MAX_FINDINGS = 3
_INDENT = " " * 9


@click.group("projects", invoke_without_command=True, epilog="\b\nExample:\n  memgit projects")
@shared_options
@click.pass_context
def projects(ctx: click.Context) -> None:
    """List the memory of all your Claude Code projects.

    Shows each store's size against its limit, its last change, what `check` finds, and whether its project is gone.
    """
    if ctx.invoked_subcommand is None:
        _list(ctx.obj)


@command("search", 'memgit projects search "staging port"', group=projects)
@search_options
def search(session: Session, query: tuple[str, ...], history: bool, conversations: bool, limit: int) -> None:
    """Search the memory of all your Claude Code projects."""
    from memgit.cli.nearby import Stores

    search_stores(Stores.everywhere(session), " ".join(query), history, conversations, limit)


@command("verify", "memgit projects verify --strict", group=projects)
@click.option(
    "--strict", is_flag=True, help="Exit 1 if an entry is broken, unsupported or certainly stale, or a store is unread."
)
def verify(session: Session, strict: bool) -> int:
    """Verify each project's memory against that project.

    Changes nothing, and asks no model.
    """
    from memgit.cli.nearby import Stores
    from memgit.cli.verify import verify_stores
    from memgit.engine.judging import Judging

    _, is_ok = verify_stores(Stores.everywhere(session), Judging("rules"))
    return 1 if strict and not is_ok else 0


def _list(session: Session) -> None:
    from memgit.projects.listing import list_projects
    from memgit.store.claude.home import projects_folder

    stores = list_projects(session.env, session.today)
    folder = projects_folder(session.env)
    if session.json({"folder": folder, "projects": stores}):
        return
    if not stores:
        session.say(f"Claude Code has no memory in {folder}")
        session.remark("if it keeps its settings elsewhere, set CLAUDE_CONFIG_DIR", "hint")
    for store in stores:
        _show(session, store)
    if any(store.state == "gone" and not store.merged_into for store in stores):
        session.remark(for_folder("if a project has moved, run `memgit projects merge STORE NEW_FOLDER`", None), "hint")


def _show(session: Session, store: "ProjectStore") -> None:
    state = "merged" if store.merged_into else store.state
    project = f"{session.shortened(store.project)}{_STATE_REMARKS.get(state, '')}" if store.project else "not known"
    session.say(project, lead="project".ljust(len(_INDENT)), colour=_STATE_COLOURS[state])
    session.say(str(session.shortened(store.root)), lead="memory".ljust(len(_INDENT)))
    if store.merged_into:
        session.say(f"merged into {session.shortened(store.merged_into)}", lead=_INDENT)
        return
    if store.entries is not None:
        sizes = ", ".join(map(str, store.budgets)) or "no index"
        facts = [counted(store.entries, "entry"), sizes, f"changed {store.changed or 'never'}"]
        if store.entries or store.findings:
            facts.append(f"{counted(len(store.findings), 'finding')} from `check`")
        session.say("; ".join(facts), lead=_INDENT)
    worst_first = sorted(store.findings, key=lambda finding: (finding.code != "stranded", finding.level != "error"))
    for finding in worst_first[:_MAX_FINDINGS]:
        session.say(f"{finding.level}: {located(finding)}", lead=_INDENT, fit=True)
        # The others are for `check` to explain.
        if finding.fix and (finding.code == "stranded" or store.entries is None):
            session.say(f"hint: {finding.fix}", lead=_INDENT)
    if len(store.findings) > _MAX_FINDINGS:
        session.say(f"and {len(store.findings) - _MAX_FINDINGS} more, which `check` lists there", lead=_INDENT)


class _MergeCommand(TextCommand):
    """Takes a store's name, such as `-home-me-shop`, for an argument. Its only short options are -C and -h."""

    no_option = r"-(?!C|h$)\w"


@command(
    "merge", "memgit projects merge ~/code/old-name ~/code/new-name", writes=True, group=projects, cls=_MergeCommand
)
@click.argument("source", metavar="FROM")
@click.argument("into", required=False)
def merge(session: Session, source: str, into: str | None, dry_run: bool) -> int:
    """Bring along the memory of a project that has moved.

    Claude Code files memory under the project's path, so a move leaves it behind. Each of FROM and INTO is a store or
    a project's folder. INTO is by default the project that you are in, or the one that the list suggests.

    FROM is left as it is. Exits 1 if something was left out because it holds a secret.
    """
    from memgit.projects.command import merge_stores
    from memgit.projects.naming import find_source, find_target, guess_target
    from memgit.projects.stores import open_store

    env = session.env
    root, known_as = find_source(source, env)
    named = into or session.root
    target = find_target(named, env) if named else guess_target(known_as, env)
    workspace = open_store(target, env, session.today, session.actor)
    result = merge_stores(open_store(root, env, session.today), workspace, dry_run)
    session.result(result, f"nothing new to take into {target}")
    if result.changes and not session.as_json:
        session.say(f"into {target}")
        if not dry_run:
            undo = Command("memgit", "-C", target, "undo", result.run)
            session.remark(Remedy(undo, " takes it back"), "hint")
    return 1 if result.holds_secret_back else 0
