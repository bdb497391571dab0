"""The user's own words in a prompt whose host is not known, as one that a hook of the user's passes on."""

from memgit.conversations.hosts import claude_code, codex, hermes


def users_words(prompt: str) -> str:
    """Take out what any host adds. Return "" for a prompt that a host wrote, or relays from a program."""
    for host in (hermes, claude_code, codex):
        prompt = host.users_words(prompt)
    return prompt
