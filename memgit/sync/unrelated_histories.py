"""The warning that a sync joins two stores which began apart, and so may be of two projects."""

from memgit.git.remotes import Upstream
from memgit.messages import counted
from memgit.model import Finding
from memgit.remedies import Command, Remedy
from memgit.sync.fork import Fork

UNRELATED_HISTORIES = "unrelated-histories"


def warn_of_unrelated_histories(fork: Fork, upstream: Upstream, *, pushes: bool, dry_run: bool) -> list[Finding]:
    """A new and empty store that joins its remote blends nothing, and gets no warning."""
    base, remote_tip, head = fork.commits
    if base is not None:
        return []
    ours = len(fork.stores.local.for_inspection().entries())
    theirs = len(fork.stores.remote.for_inspection().entries())
    if not ours or not theirs:
        return []
    joined = "would be joined" if dry_run else "were joined"
    entries = f"{counted(ours, 'entry')} from here and {theirs:,} from there"
    message = f"this store and {upstream} share no commit: {entries} {joined}"

    move = Command("git", "remote", "set-url", upstream.remote, "URL")
    if dry_run:
        fix = Remedy("if they are of two projects, give this one a remote of its own before you sync: ", move)
    else:
        back = Command("git", "reset", "--keep", str(head)[:12])
        if pushes:
            refspec = f"{str(remote_tip)[:12]}:refs/heads/{upstream.branch}"
            back = Command("git", "push", "--force-with-lease", upstream.remote, refspec).and_then(back)
        advice = "if they are of two projects, take it back before either changes with "
        fix = Remedy(advice, back, ", and give this one a remote of its own with ", move)
    return [Finding(UNRELATED_HISTORIES, "warning", None, None, message, fix)]
