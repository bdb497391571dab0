"""`memgit hook run`. No way out of here exits 2, which Claude Code and Codex would read as "block".

Each hook first rules out that memory is involved, and imports the core only if it cannot.
"""

# ruff: noqa: PTH109, PTH111

import os
import sys
from collections.abc import Callable, Mapping, Sequence

GIT_HOOKS = ("pre-commit", "commit-msg")
HOSTS = ("claude-code", "codex", "hermes")
INSIDE_VARIABLE = "MEMGIT_INSIDE"
"""Set for the judges and agents that memgit starts, whose hooks must do nothing."""

Check = Callable[[str, dict[str, str]], int]
"""Checks what is staged in the store at a root, prints the findings, and returns an exit status."""

_USAGE = "usage: memgit hook run pre-commit | commit-msg FILE | claude-code | codex | hermes [--root DIR]..."


def run_hook(words: Sequence[str], env: Mapping[str, str], check: Check) -> int:
    """Return the exit status. Only a failed check and a usage error make it 1; any other trouble is a warning."""
    if env.get(INSIDE_VARIABLE):
        return 0
    roots, arguments = _parse(words)
    name = arguments[0] if arguments else ""
    expected_count = 2 if name == "commit-msg" else 1
    if name not in GIT_HOOKS + HOSTS or len(arguments) != expected_count:
        sys.stderr.write(f"{_USAGE}\n")
        return 1
    try:
        if name == "pre-commit":
            return _check_commit(roots, env, check)
        if name == "commit-msg":
            _describe_commit(arguments[1], roots, env)
        else:
            _serve_host(name, roots, env)
    except Exception as error:
        from memgit.hooks.remarks import describe_failure

        sys.stderr.write(f"memgit: the {name} hook failed: {describe_failure(error)}\n")
        if name == "pre-commit":
            # A commit that could not be checked may hold a secret.
            return _stop_commit()
    return 0


def _stop_commit() -> int:
    sys.stderr.write("memgit stopped this commit; `git commit --no-verify` makes it unchecked\n")
    return 1


def _parse(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the values of `--root`, and the other words."""
    roots = []
    arguments = []
    rest = iter(words)
    for word in rest:
        if word in ("-C", "--root") or word.startswith("--root="):
            _, _, attached = word.partition("=")
            roots.append(attached or next(rest, "."))
        elif word != "--json":
            arguments.append(word)
    return roots, arguments


def _resolved(roots: Sequence[str]) -> list[str]:
    return [os.path.realpath(os.path.expanduser(root)) for root in roots]


def _find_top(env: Mapping[str, str]) -> str:
    """Git runs hooks at the top of the work tree, but a person or a hook manager may not."""
    from memgit.hooks.triage import ask_git

    if os.path.lexists(".git"):
        return os.getcwd()
    top = ask_git(".", env, "rev-parse", "--show-toplevel")
    return top.removesuffix("\n") if top else os.getcwd()


def _check_commit(roots: Sequence[str], env: Mapping[str, str], check: Check) -> int:
    from memgit.hooks.staged import find_possible_stores, read_staged
    from memgit.hooks.triage import PossibleStore

    top = _find_top(env)
    files = list(read_staged(top, env).changes)
    folders = find_possible_stores(top, files, _resolved(roots), PossibleStore.may_guard)
    if not folders:
        return 0
    from memgit.hooks.concerned import open_stores

    stores = open_stores(folders, files, env, are_named=bool(roots))
    # Every store is checked, so that all violations are reported together.
    statuses = [check(str(store.root), dict(env)) for store in stores]
    return _stop_commit() if any(statuses) else 0


def _describe_commit(message_file: str, roots: Sequence[str], env: Mapping[str, str]) -> None:
    from memgit.hooks.staged import find_possible_stores, is_amending, read_head, read_staged
    from memgit.hooks.triage import PossibleStore

    top = _find_top(env)
    if is_amending():
        commit = read_staged(top, env, "HEAD^")
        replaced = read_head(top, env, commit.parent)
        files = [*commit.changes, *replaced.changes]
    else:
        commit = read_staged(top, env)
        replaced = None
        files = list(commit.changes)
    folders = find_possible_stores(top, files, _resolved(roots), PossibleStore.may_hold)
    if not folders:
        return
    from memgit.hooks.concerned import open_stores
    from memgit.hooks.message import add_trailers

    # An instruction file is source code, and gets no trailers.
    memory = [file for file in files if any(folder.may_hold(file) for folder in folders)]
    add_trailers(message_file, open_stores(folders, memory, env, are_named=bool(roots)), commit, replaced)


def _serve_host(host: str, roots: Sequence[str], env: Mapping[str, str]) -> None:
    from memgit.hooks.events import find_loaded, find_work, read_event

    event = read_event(host, sys.stdin.buffer.read(), _resolved(roots))
    if event is None:
        return
    work = find_work(event, env)
    loaded = find_loaded(event, env) if event.starts_conversation else []
    if work is None and not loaded:
        return
    from memgit.hooks.remarks import Reply, tell_host

    reply = Reply()
    if work:
        from memgit.hooks.recording import record

        reply = record(event, work, env)
    if loaded:
        from memgit.hooks.brief.deadline import add_brief, is_switched_off

        # A project with no instruction files is not among the stores, and may still have the setting.
        if not is_switched_off(event.cwd, env):
            reply = add_brief(reply, loaded, env)
    tell_host(event, reply)
