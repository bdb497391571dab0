"""An entry leaves the list of pull requests only when the right repository says that they are closed."""

import json
import sys
from pathlib import Path

import pytest

from memgit.upkeep.flush.pull_names import Remotes, Repository, named_pulls, parse_remote_url
from tests.agents.test_judges import install
from tests.support import AEON_MEMORY, MEMORY

OURS, PARENT, OTHER = "github.com/me/agent", "github.com/parent/agent", "github.com/acme/shop"
HEADING = "\n## Open Improvement PRs\n"


@pytest.fixture
def fork(aeon):
    aeon.git("remote", "add", "origin", "git@github.com:Me/agent.git")
    aeon.git("remote", "add", "upstream", "https://github.com/parent/agent")
    return aeon


@pytest.fixture
def gh(tmp_path):
    def knowing(states):
        (tmp_path / "gh.json").write_text(json.dumps(states))
        stand_in = Path(__file__).with_name("gh.py")
        return install(tmp_path, "gh", f'exec {sys.executable} -S {stand_in} {tmp_path}/gh.json "$@"')

    return knowing


def left_of(store, entries, env):
    store.write({MEMORY: AEON_MEMORY + HEADING + "".join(f"- {entry}\n" for entry in entries)})
    store.ok("flush", "--only", "prs", env=env)
    return [entry for entry in entries if entry in store.texts()]


def test_a_fork_is_asked_about_its_own_numbers_and_other_repositories_about_theirs(fork, gh):
    env = gh({OURS: {7: "OPEN", 8: "MERGED"}, PARENT: {7: "CLOSED", 8: "OPEN"}, OTHER: {7: "MERGED", 8: "OPEN"}})
    stay = ["PR #7: retry mail", "upstream PR #8", "acme/shop#8", "#7 and #8", "PR #99 was never seen", "gone/repo#8"]
    leave = ["PR #8: cache feeds", f"[PR #7](https://{PARENT}/pull/7)", "acme/shop#7"]
    assert left_of(fork, stay + leave, env) == stay


def test_the_section_goes_with_its_last_entry_unless_it_has_prose(fork, gh):
    env = gh({OURS: {3: "CLOSED"}})
    for prose, left in [("", ""), ("\nAsk Ana about #3.\n", HEADING + "\nAsk Ana about #3.\n")]:
        fork.write({MEMORY: AEON_MEMORY + HEADING + "- PR #3: retry mail\n" + prose})
        fork.ok("flush", "--only", "prs", env=env)
        assert fork.read() == AEON_MEMORY + left


def test_a_pull_request_past_the_end_of_the_list_is_asked_for_by_number(fork, gh):
    env = gh({OURS: {1: "OPEN", 2: "MERGED", **dict.fromkeys(range(3, 1500), "OPEN")}})
    assert left_of(fork, ["PR #1", "PR #2", "PR #1400"], env) == ["PR #1", "PR #1400"]


def test_an_enterprise_host_is_asked_and_a_host_that_only_an_entry_names_is_not(aeon, gh, tmp_path):
    aeon.git("remote", "add", "work", "https://git.example.invalid/me/agent.git")
    env = gh({"git.example.invalid/me/agent": {1: "MERGED"}, OURS: {1: "OPEN"}})
    stay = [f"https://{OURS}/pull/1", "https://stranger.invalid/me/agent/pull/1"]
    assert left_of(aeon, ["PR #1", *stay], env) == stay
    assert (tmp_path / "gh.asked").read_text().split() == ["git.example.invalid/me/agent", OURS]


def test_gh_repo_names_the_repository_of_a_number_alone(fork, gh):
    env = gh({OURS: {1: "OPEN"}, PARENT: {1: "MERGED"}}) | {"GH_REPO": "parent/agent"}
    assert left_of(fork, ["PR #1", "origin#1"], env) == ["origin#1"]


@pytest.mark.parametrize("url", ["hub:agent", "git@work-alias:me/agent.git"])
def test_a_remote_is_found_behind_an_alias(aeon, gh, tmp_path, url):
    aeon.git("config", "url.https://github.com/me/.insteadOf", "hub:")
    aeon.git("remote", "add", "origin", url)
    install(tmp_path, "ssh", '[ "$*" = "-G work-alias" ] && echo hostname ssh.github.com')
    assert left_of(aeon, ["PR #1"], gh({OURS: {1: "MERGED"}})) == []


def test_with_no_origin_among_several_remotes_a_number_alone_stays(fork, gh):
    fork.git("remote", "rename", "origin", "mine")
    fork.append(MEMORY, HEADING + "- PR #1\n")
    assert "not clear which repository" in fork.ok("flush", env=gh({OURS: {1: "MERGED"}, PARENT: {1: "MERGED"}})).err
    assert "PR #1" in fork.texts()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("""echo '[{"number": 3, "state": "MERGED"}]'; exit 4""", "gh is missing or failed (it exited with status 4)"),
        ('echo "HTTP 401 for $GH_TOKEN" >&2; exit 1', "(HTTP 401 for [secret hidden])"),
        ("echo oops", "it printed no list"),
        ("echo '[1]'", "it printed no list"),
        ("echo '[]'", "no state for github.com/me/agent#3"),
        ("""echo '[{"number": 3}]'""", "no state for github.com/me/agent#3"),
    ],
)
def test_an_entry_stays_if_gh_fails_and_the_note_says_why(fork, tmp_path, body, cause):
    fork.append(MEMORY, HEADING + "- PR #3\n")
    assert cause in fork.ok("flush", env=install(tmp_path, "gh", body) | {"GH_TOKEN": "hush"}).err
    assert "PR #3" in fork.texts()


def test_a_priority_about_pull_requests_is_shown_how_many_are_open_if_the_list_is_whole(fork, gh, tmp_path):
    fork.append(MEMORY, "- Merge open PRs\n")
    env = gh({OURS: {1: "MERGED"}, PARENT: {1: "OPEN"}})
    assert fork.json("flush", "--dry-run", env=env)["questions"] == []
    (question,) = fork.json("flush", "--questions", tmp_path / "q.json", env=env)["questions"]
    assert question["evidence"]["open_pull_requests"] == 0
    env = gh({OURS: dict.fromkeys(range(1200), "OPEN")})
    assert fork.json("flush", "--questions", tmp_path / "q.json", env=env)["questions"] == []


@pytest.mark.parametrize(
    ("text", "pulls"),
    [
        ("Retry mail, PR 7", "me/agent#7"),
        ("**PR#7** (improve/retry): fixes #3 in docs/mail.md", "me/agent#7"),
        ("| #7 | 1/12 | retry |", "me/agent#7"),
        ("[#7](https://www.github.com/Acme/shop/pull/7/files#r1)", "acme/shop#7"),
        ("github.com/acme/shop/pull/7", "acme/shop#7"),
        ("`acme/shop` PR #7", "acme/shop#7"),
        ("Upstream #7", "parent/agent#7"),
        ("PR #7, a port of upstream#7", "me/agent#7 parent/agent#7"),
        ("agent#7", "me/agent#7"),
        ("shop#7, after #2", "?#2 ?#7 me/agent#2"),
        ("PR #7 in acme/shop.", "acme/shop#7 me/agent#7"),
        ("PR #7, sent upstream.", "me/agent#7 parent/agent#7"),
        ("PR #7 for https://github.com/acme/shop", "acme/shop#7 me/agent#7"),
        ("acme/shop#7, #8", "acme/shop#7 acme/shop#8 me/agent#8"),
        ("PR #7 follows https://example.invalid/blog/post#12", "me/agent#7"),
        ("Nothing yet &#39; APR 7", ""),
    ],
)
def test_the_pull_requests_that_an_entry_may_mean(text, pulls):
    ours, parent = Repository("github.com", "me/agent"), Repository("github.com", "parent/agent")
    named = named_pulls(text, Remotes(ours, {"origin": ours, "upstream": parent}))
    assert sorted(f"{repository.name if repository else '?'}#{number}" for repository, number in named) == pulls.split()


@pytest.mark.parametrize(
    ("url", "repository"),
    [
        ("https://me:word@github.com/me/agent.git/", OURS),
        ("ssh://git@ssh.github.com:443/me/agent", OURS),
        ("git@git.example.invalid:me/site.io.git", "git.example.invalid/me/site.io"),
        ("/srv/agent.git", "None"),
        ("file:///srv/agent.git", "None"),
        ("https://example.invalid/group/sub/agent", "None"),
    ],
)
def test_the_repository_of_a_remote(url, repository):
    assert str(parse_remote_url(url)) == repository
