"""Commands for a store that lives on more than one machine."""

from pathlib import Path

import click

from memgit.cli.options import Session, command
from memgit.messages import counted

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@command("sync", "memgit sync\nmemgit sync --keep remote", writes=True)
@click.argument("remote", required=False)
@click.option(
    "--keep",
    metavar="SIDE",
    multiple=True,
    help="Settle a conflict: local, remote or both, with :PATH or :ID for one file or entry; or the id of the entry "
    "to keep. It may be repeated.",
)
@click.option("--include-unrelated", is_flag=True, help="Also rebase and push commits that change other files.")
@click.option("--no-push", is_flag=True, help="Only bring the remote's changes in.")
def sync(
    session: Session, remote: str | None, keep: tuple[str, ...], include_unrelated: bool, no_push: bool, dry_run: bool
) -> None:
    """Pull, merge and push the memory, through a git remote.

    It merges entry by entry. A conflict stops it, with both sides shown and the files as they were. It never forces a
    push of the branch. Your unpushed commits are usually copied on top of the remote's, so their ids change.

    REMOTE is by default the branch's upstream, else origin, else the only remote. Give each store a private remote of
    its own: two stores on one remote are blended.
    """
    result = session.store.sync(
        remote, keep=keep, include_unrelated=include_unrelated, push=not no_push, dry_run=dry_run
    )
    if session.json(result):
        return
    for change in result.changes:
        session.change(change)
    moved = _describe_moved(result.pulled, result.pushed, dry_run=dry_run)
    nothing = "nothing to pull" if no_push else "up to date"
    session.say(f"{result.remote}/{result.branch}: {moved or nothing}")
    session.remarks(result)


def _describe_moved(pulled: int, pushed: int, *, dry_run: bool) -> str:
    parts = []
    if pulled:
        verb = "would pull" if dry_run else "pulled"
        parts.append(f"{verb} {counted(pulled, 'commit')}")
    if pushed:
        verb = "would push" if dry_run else "pushed"
        parts.append(f"{verb} {counted(pushed, 'commit')}")
    return ", ".join(parts)


@command("merge-driver", "git config merge.memgit.driver 'memgit merge-driver -- %O %A %B %P'", writes=True)
@click.argument("base", type=_FILE)
@click.argument("ours", type=_FILE)
@click.argument("theirs", type=_FILE)
@click.argument("path", type=click.Path(path_type=Path))
def merge_driver(session: Session, base: Path, ours: Path, theirs: Path, path: Path, dry_run: bool) -> int:
    """Merge one memory file by entry, for plain git.

    Git runs this once `memgit hook install` has registered it. It writes the merge into OURS, and
    exits 1 if that holds conflict markers.
    """
    from memgit.sync.merge_driver import run_merge_driver

    _, is_clean, notes = run_merge_driver(base, ours, theirs, Path(session.root or "", path), session.env, dry_run)
    for note in notes:
        session.remark(f"{path}: {note}", "note")
    printed_json = session.json({"path": str(path), "clean": is_clean, "dry_run": dry_run})
    if is_clean:
        return 0
    if not printed_json:
        message = f"{path}: both sides changed the same thing; an agent will read the markers as memory"
        session.remark(message, "warning")
    return 1
