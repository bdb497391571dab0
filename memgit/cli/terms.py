"""The kinds of argument that several commands take. The help of each explains those that it uses."""

TERMS = {
    "ENTRY": (
        "One memory, such as a bullet. Name it by a piece of its text that no other entry has, by PATH:LINE, or by "
        "the id that `memgit list` shows. COMMIT:PATH:LINE is the entry that stood there in that commit."
    ),
    "REF": (
        "A piece of evidence: a section of a log, as logs/2026-01-05#deploy; a conversation or one of its messages, "
        "as conversation:ID[#TURN]; or something outside the store, as ticket:OPS-7."
    ),
    "WHEN": "A commit, or a date such as 2026-01-05 for the end of that day.",
    "JUDGE": (
        "A judge answers the questions that take understanding. It is `ask` (you, at the terminal), `claude`, "
        "`codex`, `openai:MODEL` or `cmd:COMMAND`. A model is sent the text that a question is about. The default, "
        "`rules`, answers nothing; MEMGIT_JUDGE or `git config memgit.judge` sets another."
    ),
}


def terms_in(text: str) -> list[tuple[str, str]]:
    """Return the terms that `text` has in capitals, with their meanings."""
    return [(term, meaning) for term, meaning in TERMS.items() if term in text]
