"""Finding *wrecks* that plain git committed: a mass loss, or a placeholder in place of entries.

A capture names its violations in trailers. A plain commit has none, so each is judged once, and a cache stands
in for them. From there on both kinds go the same way, through `gate/open_violations.py`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from memgit.commands.check.merges import changesets_by_parent, find_losses
from memgit.errors import GitError, RefusedError
from memgit.formats import trailers
from memgit.gate.changeset import Changeset, Resolves, Violation
from memgit.gate.levels import read_levels
from memgit.gate.open_violations import ACCEPTED, is_accepted, still_open
from memgit.gate.recording import label_of
from memgit.gate.registry import WRECK_CODES, rule_for
from memgit.gate.rules.losses import is_mass_loss
from memgit.gate.versions import Versions
from memgit.git.commits import Commit, FileChange, list_changes_by_parent, list_commits
from memgit.git.repo import Repo
from memgit.git.status import TreeStatus
from memgit.history.cache import Cache
from memgit.messages import cause_of, fix_for
from memgit.model import Finding
from memgit.store.diff import DIFFED_ROLES
from memgit.store.layouts import CONFIG_PATH, STATE_FOLDER, Role
from memgit.store.snapshot import Snapshot, state_path

_CACHE_VERSION = "1"
# Of the history from before memgit came, only this much is recent enough to be looked at.
RECENT_DAYS = 30
_RECENT_COMMITS = 1000
_MAX_REWRITTEN_PERCENT = 75
"""A hot file that loses more than this is wrecked, however much was written in its place."""
WRECK_RULES = [rule_for(code) for code in WRECK_CODES]


def find_committed_wrecks(versions: Versions, resolves: Resolves, status: TreeStatus, today: date) -> list[Violation]:
    """Return the wrecks that no trailer records, and that are neither restored nor accepted. They are warnings."""
    live = versions.live
    try:
        standing = _find_standing(versions, resolves, status, today)
    except GitError as error:
        message = f"past commits were not searched for losses, since {cause_of(error)}"
        return [
            Violation(Finding(error.code, "warning", None, None, message, fix_for(error)), Changeset(live, live, []))
        ]
    weighed = []
    for wreck in standing:
        for finding in read_levels(live.settings).apply([replace(wreck.finding, level="warning")]):
            weighed.append(wreck.with_finding(finding))
    return weighed


def only_wrecks(violations: Sequence[Violation]) -> list[Violation]:
    """Keep the violations that are wrecks. Deleted logs are one only if a single change took most of them."""
    wrecks = []
    deleted_logs: dict[str, list[Violation]] = defaultdict(list)
    for violation in violations:
        if violation.finding.code == "log-deleted":
            deleted_logs[violation.changeset.base].append(violation)
        elif violation.finding.code in WRECK_CODES:
            wrecks.append(violation)
    for deleted in deleted_logs.values():
        before = deleted[0].changeset.before
        if is_mass_loss(before.settings.gate, len(deleted), len(before.paths(Role.LOG, Role.ARCHIVE))):
            wrecks += deleted
    return wrecks


def _find_standing(versions: Versions, resolves: Resolves, status: TreeStatus, today: date) -> list[Violation]:
    """Judge the commits not seen before, and those that were standing wrecks then."""
    repo, live, head = versions.repo, versions.live, status.head
    if head is None:
        return []
    depends_on = [_CACHE_VERSION, live.text(CONFIG_PATH), live.text(state_path(ACCEPTED)), *live.layout.globs]
    cache = Cache(repo, "wrecks", depends_on)
    seen, known = _read_cache(cache)

    is_behind = False
    if seen == head:
        commits = []
    elif seen and repo.is_ancestor(seen, head):
        commits = list_commits(repo, head, f"^{seen}")
    else:
        # There is no cache, or history was rewritten, or this is another branch.
        is_behind = bool(seen and repo.is_ancestor(head, seen))
        known = [commit for commit in known if repo.is_ancestor(commit, head)]
        commits = list_commits(repo, head, *(f"^{old}" for old in _too_old(repo, head, today)))
    if known:
        commits += list_commits(repo, "--no-walk", "--ignore-missing", *known)

    wrecks = list(_judge(versions, resolves, list(dict.fromkeys(commits))))
    accepted = live.state(ACCEPTED) if wrecks else {}
    standing = still_open(versions, [wreck for wreck in wrecks if not is_accepted(accepted, wreck)], live, head)

    # What only an uncommitted edit has made good may stand again tomorrow.
    unsettled = wrecks if status.dirty else standing
    records = {"seen": head, "wrecks": sorted({wreck.commit.id for wreck in unsettled if wreck.commit})}
    # Seen from an old commit, all that came after it would be new.
    if records != cache.records and not is_behind:
        cache.records = records
        cache.save()
    return standing


def _read_cache(cache: Cache) -> tuple[str | None, list[str]]:
    """Return the commit up to which history was judged, and the wrecks among those commits."""
    seen, known = cache.records.get("seen"), cache.records.get("wrecks")
    if isinstance(known, list) and all(isinstance(name, str) and name.isalnum() for name in [seen, *known]):
        return seen, known
    return None, []


def _too_old(repo: Repo, head: str, today: date) -> list[str]:
    """Return the commits whose history is not looked at.

    They are counted back from memgit's arrival, so that a wreck since then is found in any clone, at any age.
    """
    with_state = list_commits(repo, head, pathspecs=repo.literal([STATE_FOLDER]))
    arrival = with_state[-1] if with_state else list_commits(repo, "-1", head)[0]
    first_day = min(arrival.landed, today) - timedelta(days=RECENT_DAYS)
    old = []
    for limit in (f"--before={first_day}T00:00:00Z", f"--skip={_RECENT_COMMITS}"):
        old += repo.text("rev-list", "-1", "--first-parent", limit, arrival.id, "--").split()
    return old


def _judge(versions: Versions, resolves: Resolves, commits: Sequence[Commit]) -> Iterator[Violation]:
    repo, live = versions.repo, versions.live
    # A first commit loses nothing, and in a shallow clone it cannot be known to.
    commits = [commit for commit in commits if commit.parents]
    changes_by_parent = list_changes_by_parent(repo, commits, repo.globbed(live.layout.globs))
    for commit in commits:
        changes = [changes_by_parent[number][commit.id] for number in range(len(commit.parents))]
        if not any(_could_wreck(live, of_side) for of_side in changes):
            continue
        recorded = trailers.read_values(commit.message, trailers.VIOLATION)
        # A file past the parser's limits is for `check --range` to report.
        with suppress(RefusedError):
            losses = find_losses(versions, changesets_by_parent(versions, resolves, commit, changes), WRECK_RULES)
            for loss in only_wrecks(list(losses)):
                if label_of(loss.finding) not in recorded and not _is_rewrite(loss):
                    yield loss._replace(commit=commit)


def _could_wreck(live: Snapshot, changes: Sequence[FileChange]) -> bool:
    """Most commits only add files or write to a log, and no blob of theirs need be read."""
    altered = [change for change in changes if change.old]
    return any(not change.new or live.role(change.path) in DIFFED_ROLES for change in altered)


def _is_rewrite(loss: Violation) -> bool:
    """Whether the file was filled anew, as when an agent consolidates its index or refreshes a topic of the day."""
    finding, changeset = loss.finding, loss.changeset
    if finding.code != "mass-loss" or not finding.path or not finding.entries:
        return False
    # The rule for an instruction file has let every rewrite pass already.
    if changeset.after.is_instructions(finding.path):
        return False
    total = len(changeset.before.document(finding.path).entries)
    if len(changeset.after.document(finding.path).entries) * 2 < total:
        return False
    is_hot = changeset.after.role(finding.path) is Role.HOT
    return not is_hot or len(finding.entries) * 100 <= total * _MAX_REWRITTEN_PERCENT
