"""Pull requests: asking `gh` which are open, and dropping the others from the section that lists them."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from memgit.agents.process import child_environment, run_process
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.formats.document import Document
from memgit.formats.entries import is_protected
from memgit.formats.logs import slugify
from memgit.formats.placement import find_heading, section_range
from memgit.messages import quoted
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.store.snapshot import Snapshot, saved
from memgit.upkeep.removal import writable_files

# gh returns 30 unless told otherwise.
_MAX_PULLS = 1000
_TIMEOUT_SECONDS = 60
_GH_VARIABLES = (
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GH_HOST",
    "GH_REPO",
    "GH_CONFIG_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
)
# The `acme/shop` in "git@github.com:acme/shop.git" or "https://github.com/acme/shop/pull/12".
_REPOSITORY = lazy_pattern(r"(?:@[^/:]+:|://[^/]+/)([\w.-]+/[\w.-]+?)(?:\.git|/pull/\d+)?/?$")
# A pull request's URL, or else "#12", "PR 12" or "acme/shop#12". Each half captures a repository and a number.
_PULL = lazy_pattern(r"https?://[^/\s]+/([\w.-]+/[\w.-]+)/pull/(\d+)|(?<![\w/&])([\w.-]+/[\w.-]+)?(?:PR ?#?|#)(\d+)\b")


class OpenPulls(NamedTuple):
    """All the open pull requests of one repository, which is `owner/name` in lower case if that is known."""

    numbers: frozenset[int]
    repository: str | None


def find_open_pulls(workspace: Workspace) -> OpenPulls | None:
    """Return None unless the list is known to be whole."""
    argv = ["gh", "pr", "list", "--state", "open", "--limit", str(_MAX_PULLS), "--json", "number,title,url"]
    env = child_environment(workspace.env, _GH_VARIABLES)
    done = run_process(argv, env=env, cwd=workspace.root, timeout_seconds=_TIMEOUT_SECONDS)
    try:
        pulls = json.loads(done.stdout)
        numbers = frozenset(int(pull["number"]) for pull in pulls)
        urls = [str(pulls[0].get("url", ""))] if pulls else []
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        return None
    if done.problem or not isinstance(pulls, list) or len(pulls) >= _MAX_PULLS:
        return None
    if workspace.repo:
        urls.append(workspace.repo.config.get("remote.origin.url", ""))
    return OpenPulls(numbers, _first_repository(urls))


def lists_pulls(snapshot: Snapshot, path: str) -> bool:
    """Whether the file has the section that lists open pull requests."""
    return find_heading(snapshot.document(path), snapshot.settings.flush.pull_request_section) is not None


def plan_closed_pulls(plan: Plan, pulls: OpenPulls | None) -> list[str]:
    """Drop the listed pull requests that are no longer open, and the section with the last of them.

    Return a line for the flush's report about each file that changed.
    """
    title = plan.snapshot.settings.flush.pull_request_section
    changes = []
    for path in writable_files(plan):
        if not lists_pulls(plan.snapshot, path):
            continue
        if pulls is None:
            plan.report("prs-unknown", f"gh is missing or failed, so {title} stays as it is", level="note", path=path)
            continue
        document = plan.snapshot.document(path)
        listed = [entry for entry in document.entries if slugify(entry.section) == slugify(title)]
        closed = [entry for entry in listed if _is_closed(entry, pulls)]
        if not closed:
            continue
        changed = _without_empty_section(document.without(closed), title)
        subject = f"prune {len(closed)} closed from {quoted(title)}"
        plan.add("prune", subject, saved(changed), entries=[entry.id for entry in closed], waives=["mass-loss"])
        changes.append(f"Pruned {len(closed)} closed from {title}")
    return changes


def _first_repository(urls: Iterable[str]) -> str | None:
    for url in urls:
        if match := _REPOSITORY.search(url):
            return match[1].lower()
    return None


def _is_closed(entry: Entry, pulls: OpenPulls) -> bool:
    """An entry that names no pull request, or one of another repository, is unknown and so stays."""
    if entry.kind is Kind.PARAGRAPH or is_protected(entry):
        return False
    named = _PULL.findall(entry.text)
    for url_repository, url_number, short_repository, short_number in named:
        repository = (url_repository or short_repository).lower()
        if repository and pulls.repository and repository != pulls.repository:
            return False
        if int(url_number or short_number) in pulls.numbers:
            return False
    return bool(named)


def _without_empty_section(document: Document, title: str) -> Document:
    """Drop the section `title` if it has no subsections, and nothing but blank lines and a table's header."""
    heading = find_heading(document, title)
    body = section_range(document, heading)
    is_last = body.stop >= len(document.blocks)
    if heading and not is_last and document.blocks[body.stop].level > heading.level:
        return document
    if any(document.blocks[index].kind not in (Kind.BLANK, Kind.TABLE_HEADER) for index in body):
        return document
    heading_and_body = range(body.start - 1, body.stop)
    return document.restructured(dict.fromkeys(heading_and_body, None))
