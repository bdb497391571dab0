"""The action's main step: catch up, flush, push, and tell the runner what happened.

It uses only the standard library and the `memgit` command, which may belong to another Python.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

MAX_SUMMARY_LINES = 100
CONFLICT_HINT = "run the job again, which starts from the remote's version; or set the input `keep` to choose a side"


class StepError(Exception):
    """Its arguments are the message and the hints."""


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def is_on(name: str, default: str) -> bool:
    value = given(name).lower() or default
    if value not in ("true", "false"):
        raise StepError(f"the input {name} must be true or false")
    return value == "true"


def options(*names: str) -> list[str]:
    """Join each value to its option, so that no value can be read as another option."""
    return [f"--{name}={given(name)}" for name in names if given(name)]


def with_gh_token() -> dict[str, str]:
    """Return the environment, with the token in the variable that `gh` reads for this server and for no other."""
    host = urlsplit(os.environ.get("GITHUB_SERVER_URL", "")).hostname or "github.com"
    names = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
    if host == "github.com" or host.endswith(".ghe.com"):
        names = ["GH_TOKEN", "GITHUB_TOKEN"]
    env = dict(os.environ)
    if given("token") and not any(env.get(name) for name in names):
        env[names[0]] = given("token")
    return env


def memgit(*args: str, env: dict[str, str] | None = None) -> dict:
    command = ["memgit", "--json", f"--root={given('root') or '.'}", *args]
    try:
        done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, check=False)
        result = json.loads(done.stdout)
    except FileNotFoundError:
        raise StepError("memgit is not on PATH", "leave out `install: false`, or install it first") from None
    except ValueError:
        raise StepError(f"memgit {args[0]} ended with status {done.returncode}; see the step's log") from None
    if error := result.get("error"):
        # Nobody can run sync's own hints in a checkout that ends with the job.
        hints = [CONFLICT_HINT] if error["code"] == "conflict" else error["hints"]
        raise StepError(error["message"], *hints)
    return result


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)


def annotate(level: str, message: str) -> None:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")
    sys.stdout.write(f"::{level} title=memgit::{escaped}\n")


def summarise(headline: str, lines: list[str]) -> None:
    """Memory is an agent's text, so it goes in a fence that it cannot close."""
    if len(lines) > MAX_SUMMARY_LINES:
        lines = [*lines[:MAX_SUMMARY_LINES], f"and {len(lines) - MAX_SUMMARY_LINES} more"]
    text = "\n".join(lines)
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * max(longest_run + 1, 3)
    block = f"\n{fence}text\n{text}\n{fence}\n" if text else ""
    append("GITHUB_STEP_SUMMARY", f"### memgit flush\n\n{headline}\n{block}")
    sys.stdout.write(headline + "\n")


def describe(finding: dict) -> str:
    place = ":".join(str(part) for part in (finding["path"], finding["line"]) if part)
    return f"{place}: {finding['message']}" if place else finding["message"]


def flush_arguments() -> list[str]:
    arguments = options("judge", "since")
    if is_on("force", "false"):
        arguments.append("--force")
    if given("topic"):
        arguments += ["--", given("topic")]
    return arguments


def write_outputs(flush: dict, is_pushed: bool) -> dict:
    """Hand the runner the step's outputs, and return them."""
    promotions = [change for change in flush["changes"] if change["op"] == "promote"]
    outputs = {
        "idle": flush["idle"],
        "changes": len(flush["changes"]),
        "promoted": len(promotions),
        "questions": len(flush["questions"]),
        "pushed": is_pushed,
    }
    append("GITHUB_OUTPUT", "".join(f"{key}={json.dumps(value)}\n" for key, value in outputs.items()))
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=given("root") or ".", capture_output=True, text=True)
    append("GITHUB_OUTPUT", f"commit={head.stdout.strip()}\n")
    return outputs


def headline_for(flush: dict, outputs: dict) -> str:
    if flush["idle"]:
        return "Idle: no log has changed since the last flush."
    return (
        f"Read the logs of {flush['window']['start']} to {flush['window']['end']}. "
        f"Promoted: {outputs['promoted']}. Commits: {outputs['changes']}. "
        f"Open questions: {outputs['questions']}. {'Pushed' if outputs['pushed'] else 'Not pushed'}."
    )


def report(headline: str, results: list[dict]) -> None:
    findings, changes = [], []
    for result in results:
        findings += [(finding["level"], describe(finding)) for finding in result["findings"]]
        changes += [change["reason"] for change in result["changes"]]
    lines = []
    for level, message in dict.fromkeys(findings):
        annotate("notice" if level == "note" else "warning", message)
        lines.append(f"{level}: {message}")
    summarise(headline, lines + changes)


def main() -> None:
    pushes, arguments = is_on("push", "true"), flush_arguments()
    results = []
    if pushes:
        # A job may wait in a queue, so the commit it checked out can be behind the logs.
        results.append(memgit("sync", "--no-push", *options("keep")))
    flush = memgit("flush", *arguments, env=with_gh_token())
    results.append(flush)
    if pushes:
        results.append(memgit("sync", *options("keep")))
    outputs = write_outputs(flush, is_pushed=bool(results[-1].get("pushed")))
    report(headline_for(flush, outputs), results)


if __name__ == "__main__":
    try:
        main()
    except StepError as error:
        annotate("error", "\n".join(error.args))
        summarise("Failed, and nothing was pushed.", [error.args[0], *(f"hint: {hint}" for hint in error.args[1:])])
        sys.exit(1)
