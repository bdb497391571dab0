"""Replay `memgit check` over a repository's history, and report the commits that it would have blocked.

Each commit that changes a hot file or a log is checked against its first parent. Nothing is written.

    python benchmarks/replay_check.py PATH [--verbose]
"""

import argparse
import sys
import time
from collections import Counter

from memgit import MemgitError, Store
from memgit.api import open_workspace
from memgit.git.commits import list_changes, list_commits
from memgit.store.layouts import Role


def commits_to_replay(store):
    workspace = open_workspace(store)
    repo, layout = workspace.require_repo(), workspace.snapshot().layout
    commits = list_commits(repo, "--reverse", repo.require_commit("HEAD"))
    changes = list_changes(repo, commits, repo.globbed(layout.globs))
    roles = (Role.HOT, Role.LOG, Role.ARCHIVE)
    return [commit for commit in commits if any(layout.role_of(c.path) in roles for c in changes[commit.id])]


def replay(store, is_verbose):
    commits, started = commits_to_replay(store), time.monotonic()
    blocked, by_code = 0, Counter()
    for commit in commits:
        result = store.check(range=f"{commit.parents[0]}..{commit.id}" if commit.parents else commit.id)
        by_code.update({(finding.level, finding.code) for finding in result.findings})
        blocked += not result.ok
        shown = [finding for finding in result.findings if is_verbose or finding.level == "error"]
        if shown:
            print(f"{commit.id[:7]} {commit.day} {'passes' if result.ok else 'BLOCKED'} {commit.subject[:70]}")
            for finding in shown if is_verbose else shown[:3]:
                print(f"    {finding.level} {finding.code} {finding.path}:{finding.line}: {finding.message[:160]}")
            if not is_verbose and len(shown) > 3:
                print(f"    and {len(shown) - 3} more")
    print(f"\n{blocked} of {len(commits)} commits blocked, in {time.monotonic() - started:.0f} s")
    for (level, code), count in sorted(by_code.items()):
        print(f"{count:6} with {level} {code}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path", help="a store in a git repository with its full history")
    parser.add_argument("-v", "--verbose", action="store_true", help="list every finding, warnings too")
    options = parser.parse_args()
    try:
        replay(Store(options.path), options.verbose)
    except MemgitError as error:
        sys.exit(f"error: {error.message}")


if __name__ == "__main__":
    main()
