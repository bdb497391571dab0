"""The `memgit` command."""

import gc
import os
import sys


def main() -> None:
    # Imports and commands make many small objects and few cycles, so the collector need seldom look.
    gc.set_threshold(50_000)
    # Git and agent hosts call `hook run` all the time, so it is dispatched before click or the core is loaded.
    words = sys.argv[1:]
    start = _skip_shared_options(words)
    options, command, arguments = words[:start], words[start : start + 2], words[start + 2 :]
    if command == ["hook", "run"] and "-h" not in words and "--help" not in words:
        from memgit.hooks.dispatch import run_hook

        status = run_hook(options + arguments, os.environ, check_staged)
        # Spares the interpreter a last walk over objects that are about to go anyway.
        gc.freeze()
        sys.exit(status)

    from memgit.cli.app import run

    run()


def _skip_shared_options(words: list[str]) -> int:
    """Return the position of the command's name."""
    position = 0
    while position < len(words) and words[position].startswith("-"):
        takes_value = words[position] in ("-C", "--root", "--today")
        position += 2 if takes_value else 1
    return position


def check_staged(root: str, env: dict[str, str]) -> int:
    """Do what `memgit check --staged` does, for the pre-commit hook, but say nothing if all is well."""
    from memgit.cli.check import report_findings
    from memgit.cli.options import Session

    session = Session(env)
    session.root = root
    result = session.store.check(staged=True)
    if result.findings:
        report_findings(session, result.findings)
    return 0 if result.ok else 1
