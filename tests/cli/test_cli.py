"""How the command line behaves in a terminal, a pipe and CI."""

import os
import pty
import subprocess
import termios

from tests.support import MEMORY


def on_terminal(store, *args, columns=50, **env):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    store.spawn(*args, stdout=terminal, env=store.env() | env).communicate()
    os.close(terminal)
    text = os.read(screen, 65536).decode()
    os.close(screen)
    return text


def test_colour_needs_a_terminal_and_no_no_color(aeon):
    assert "\x1b[" in on_terminal(aeon, "list")
    assert "\x1b[" not in on_terminal(aeon, "list", NO_COLOR="1")
    assert "\x1b[" not in aeon.ok("list").out


def test_lists_fit_a_terminal_and_are_whole_in_a_pipe(aeon):
    aeon.append(MEMORY, f"- {'字' * 40}\n")
    lines = on_terminal(aeon, "list", columns=60, NO_COLOR="1").splitlines()
    assert max(len(line) + line.count("字") for line in lines) <= 60
    assert "字" * 40 in aeon.ok("list").out


def test_memory_cannot_steer_a_terminal_or_a_ci_runner(aeon):
    aeon.commit({"memory/logs/2026-01-19.md": "### mail\n::error::forged\n\x1b[2J\n"})
    out = aeon.ok("source", "logs/2026-01-19#mail", env={"GITHUB_ACTIONS": "true"}).out
    assert "\n::error" not in out
    assert "\x1b" not in out


def test_a_mistyped_command_gets_a_suggestion(aeon):
    assert "did you mean `memgit flush`?" in aeon.refused("flsuh", status=2)
    assert aeon.run("--json", "list", "--nope").json["error"]["code"] == "usage"


def test_the_shell_completes_commands(aeon):
    env = aeon.env() | {"_MEMGIT_COMPLETE": "bash_complete", "COMP_WORDS": "memgit fl", "COMP_CWORD": "1"}
    assert subprocess.run(["memgit"], env=env, capture_output=True, text=True).stdout == "plain,flush\n"


def test_a_closed_pipe_is_no_traceback(aeon):
    process = aeon.spawn("list")
    process.stdout.close()
    assert process.stderr.read() == ""
    process.wait()


def test_long_work_shows_its_progress_on_a_terminal_only(aeon):
    aeon.append("memory/logs/2026-01-19.md", "### a\n" + "".join(f"- Lesson: w{n} x{n}\n" for n in range(30)))
    screen, terminal = pty.openpty()
    aeon.spawn("flush", "--only", "promote", stderr=terminal).communicate()
    os.close(terminal)
    assert b"committing 30 of 31" in os.read(screen, 65536)
    os.close(screen)


def test_without_git_the_error_says_so(aeon):
    assert "git is not installed" in aeon.run("add", "A fact", env={"PATH": "/nonexistent"}).err
