"""Which conversations are a store's own. No other is ever read."""

from memgit.conversations.gaps import filling_in
from memgit.conversations.hosts import claude_projects, codex_sessions, hermes, openclaw_agents
from memgit.conversations.transcript import Owner, Transcript

_HOSTS = (claude_projects, codex_sessions, hermes, openclaw_agents)


def find_transcripts(owner: Owner) -> list[Transcript]:
    if not owner.settings.read:
        return []
    return filling_in([transcript for host in _HOSTS for transcript in host.find_transcripts(owner)], owner)
