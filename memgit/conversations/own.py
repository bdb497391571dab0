"""Which conversations are a store's own. No other is ever read."""

from memgit.conversations.gaps import filling_in
from memgit.conversations.hosts import claude_projects, codex_sessions, openclaw_agents
from memgit.conversations.places import HERMES_LAYOUTS
from memgit.conversations.transcript import Owner, Transcript

_HOSTS = (claude_projects, codex_sessions, openclaw_agents)


def find_transcripts(owner: Owner) -> list[Transcript]:
    if not owner.settings.read:
        return []
    transcripts = [transcript for host in _HOSTS for transcript in host.find_transcripts(owner)]
    if owner.layout.name in HERMES_LAYOUTS:
        # No other store has a database of Hermes', so none pays for this import.
        from memgit.conversations.hosts import hermes

        transcripts += hermes.find_transcripts(owner)
    return filling_in(transcripts, owner)
