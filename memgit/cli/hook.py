"""Commands that connect memgit to git and to agent hosts."""

import click

from memgit.cli import check_staged
from memgit.cli.options import Session, command, shared_options
from memgit.errors import UsageError
from memgit.hooks.dispatch import HOSTS, run_hook

# The hosts that can be given stores besides their own.
_NAMES_OF_HOSTS = {"claude-code": "Claude Code", "codex": "Codex"}

_target_argument = click.argument("target", type=click.Choice(["git", *HOSTS]), default="git")
_settings_option = click.option("--settings", metavar="FILE", help="The host's settings file. Default: the user's own.")


@click.group("hook", epilog="\b\nExample:\n  memgit hook install")
@shared_options
def hook() -> None:
    """Install the hooks for git, Claude Code, Codex or Hermes."""


@command("install", "memgit hook install\nmemgit hook install claude-code", writes=True, group=hook)
@_target_argument
@_settings_option
def install(session: Session, target: str, settings: str | None, dry_run: bool) -> None:
    """Add memgit's hooks to git, or to an agent's host.

    For git, the default, each `git commit` of memory is then checked and names its evidence, and `git merge` merges
    entry by entry. Run it in each clone.

    For a host, each write to memory is then committed with the conversation that it came from. The host's memory is
    put under git first, as by `init`.

    Hooks and settings that are there already stay, and keep working. The hooks name this machine's Python, so keep
    them out of a settings file that you share, and install again after you move or upgrade memgit.
    """
    _set_up(session, target, settings, dry_run, removes=False)


@command("uninstall", "memgit hook uninstall hermes", writes=True, group=hook)
@_target_argument
@_settings_option
def uninstall(session: Session, target: str, settings: str | None, dry_run: bool) -> None:
    """Remove memgit's hooks, and nothing else."""
    _set_up(session, target, settings, dry_run, removes=True)


@command("run", "memgit hook run commit-msg .git/COMMIT_EDITMSG", group=hook)
@click.argument("words", nargs=-1, metavar="NAME [FILE]")
def run(session: Session, words: tuple[str, ...]) -> int:
    """Run one hook, as git or a host does.

    NAME is pre-commit, commit-msg, claude-code, codex or hermes. A host's event comes as JSON on standard input.
    """
    root_option = ["--root", session.root] if session.root else []
    return run_hook([*words, *root_option], session.env, check_staged)


@command("skill", "mkdir -p ~/.claude/skills/memgit\nmemgit hook skill > ~/.claude/skills/memgit/SKILL.md", group=hook)
def skill(session: Session) -> None:
    """Print a skill that teaches an agent memgit's commands."""
    from memgit.hooks.scripts import shipped

    text = shipped("skills/memgit/SKILL.md").read_text("utf-8")
    if not session.json({"name": "memgit", "text": text}):
        session.say(text.rstrip("\n"))


def _set_up(session: Session, target: str, settings: str | None, dry_run: bool, *, removes: bool) -> None:
    from memgit.hooks.installation import Request, set_up

    if settings and target == "git":
        raise UsageError("usage", "--settings is for an agent host", "git's hooks go where core.hooksPath says")
    done = set_up(target, Request(session.open, session.env, session.named_root, settings, removes, dry_run))
    # The keys that every writer has. Hooks and settings are no memory, so there is no run.
    if session.json({"run": None, "changes": [], "questions": [], **vars(done)}):
        return
    for folder in done.adopted:
        session.say(f"{'would adopt' if dry_run else 'adopted'} {folder}")
    if removes:
        verb = "would remove from" if dry_run else "removed from"
    else:
        verb = "would install in" if dry_run else "installed in"
    for place in done.changed:
        session.say(f"{verb} {place}")
    if not done.changed:
        session.say("not installed" if removes else "already installed")
    elif target in _NAMES_OF_HOSTS:
        host = _NAMES_OF_HOSTS[target]
        for root in done.stores:
            session.remark(f"besides {host}'s own memory, the hooks commit the agent's edits to {root}")
    session.findings(done.findings)
