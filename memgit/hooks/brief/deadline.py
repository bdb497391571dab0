"""Waiting for the brief no longer than a conversation can."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from memgit.hooks.remarks import Reply
from memgit.hooks.triage import ask_git, outside_git

DEADLINE_SECONDS = 5.0
_SETTING = "memgit.brief"
_LOWEST_PRIORITY = 19
_LATE = "memory could not be checked in time, so the agent may not know of all that is wrong; `memgit verify` lists it"
_FAILED = "memory could not be checked; `memgit verify` may say why"


def is_switched_off(folder: str, env: Mapping[str, str]) -> bool:
    """Whether git's settings, as seen from `folder`, ask for no brief."""
    return os.path.isdir(folder) and ask_git(folder, env, "config", "--type=bool", _SETTING) == "false\n"  # noqa: PTH112


def add_brief(reply: Reply, roots: Sequence[str], env: Mapping[str, str]) -> Reply:
    """Add what is known of the stores by the deadline.

    A worker that is late is left to finish, since the index that it builds makes the next one quick.
    """
    # It must share no pipe and no process group with the hook, or the host would wait for it, or kill it.
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", "memgit.hooks.brief.worker", str(DEADLINE_SECONDS), *roots],
        env=outside_git(env),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        output, _ = worker.communicate(timeout=DEADLINE_SECONDS)
        troubles = [_FAILED] if worker.returncode else []
    except subprocess.TimeoutExpired as late:
        output = late.output or b""
        troubles = [_LATE]
        with suppress(OSError):
            os.setpriority(os.PRIO_PGRP, worker.pid, _LOWEST_PRIORITY)

    # Each whole line replaces the one before it.
    lines = output.split(b"\n")[:-1]
    brief, problems = json.loads(lines[-1]) if lines else ("", [])
    return reply._replace(remarks=[*reply.remarks, *problems, *troubles], brief=brief)
