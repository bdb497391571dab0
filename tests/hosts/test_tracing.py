"""What a real host's agent remembers is traced to who said it."""

import shlex

import pytest

from tests.support import MEMGIT

SAID = "By the way, our staging server listens on port 8443 these days."
SAID_FACT = "The staging server listens on port 8443"
FILED = "The nightly backup is written to the bucket named walrus-archive."
FILED_FACT = "Nightly backups go to the walrus-archive bucket"
FILE = "docs/backup.md"


@pytest.fixture
def agent(host):
    host.project.commit({FILE: f"# Backups\n\n{FILED}\n"})
    host.install_memgit()
    return host


def origin_of(host, fact):
    (entry,) = host.json("blame", fact)["entries"]
    return entry["origins"][0]


def assert_is_traced(host, conversation, fact, speaker, words):
    origin = origin_of(host, fact)
    assert origin["ref"].startswith(f"conversation:{conversation}#")
    assert (origin["basis"], origin["speaker"]) == ("recorded", speaker)
    assert words in host.memgit("source", origin["ref"])
    assert words in host.memgit("source", fact)
    return origin


def test_facts_lead_to_their_speakers_even_once_the_transcript_is_gone(agent):
    conversation = agent.talk("Hello, there is nothing to do yet.")
    replies = [
        *agent.remembers("staging", SAID_FACT),
        agent.reads(agent.project.root / FILE),
        *agent.remembers("backups", FILED_FACT),
    ]
    agent.talk(f"{SAID} Now have a look at the docs.", *replies, resume=conversation)

    said = assert_is_traced(agent, conversation, SAID_FACT, "user", SAID)
    filed = assert_is_traced(agent, conversation, FILED_FACT, "tool", FILED)
    assert FILE in filed["target"]

    agent.delete_transcript(conversation)
    assert assert_is_traced(agent, conversation, SAID_FACT, "user", SAID)["ref"] == said["ref"]
    assert assert_is_traced(agent, conversation, FILED_FACT, "tool", FILED)["ref"] == filed["ref"]


def test_an_add_from_the_agents_shell_records_the_turn(agent):
    agent.memgit("init")
    command = shlex.join([*MEMGIT, "-C", str(agent.store.root), "add", SAID_FACT])
    conversation = agent.talk(SAID, agent.runs(command))

    agent.delete_transcript(conversation)
    assert_is_traced(agent, conversation, SAID_FACT, "user", SAID)


def test_an_add_through_mcp_records_the_turn(agent):
    agent.memgit("init")
    agent.add_server("memgit", *MEMGIT, "--root", str(agent.store.root), "mcp")
    conversation = agent.talk(SAID, agent.calls_server("memgit", "add", {"text": SAID_FACT}))

    agent.delete_transcript(conversation)
    assert_is_traced(agent, conversation, SAID_FACT, "user", SAID)
