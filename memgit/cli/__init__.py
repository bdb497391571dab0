"""The `memgit` command."""

import os
import sys


def main() -> None:
    # Git and agent hosts call `hook run` all the time, so it is dispatched before click or the core is loaded.
    words = sys.argv[1:]
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in ("-C", "--root", "--today") else 1
    if words[at : at + 2] == ["hook", "run"] and not {"-h", "--help"}.intersection(words):
        from memgit.hooks.entry import run_hook

        sys.exit(run_hook(words[:at] + words[at + 2 :], os.environ, check_staged))

    from memgit.cli.app import run

    run()


def check_staged(root: str, env: dict[str, str]) -> int:
    """Do what `memgit check --staged` does, for the pre-commit hook, but say nothing if all is well."""
    from memgit.cli.check import report_findings
    from memgit.cli.options import Session

    session = Session(env)
    session.root = root
    result = session.store.check(staged=True)
    if result.findings:
        report_findings(session, result.findings)
    return int(not result.ok)
