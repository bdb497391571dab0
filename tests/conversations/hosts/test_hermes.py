import json

import pytest

from tests.conversations.writers import Heard, HermesTalk, run_sql
from tests.support import Sandbox

FACT = "The till listens on 7011"
SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] The till is on 7012\n--- END OF CONTEXT SUMMARY — go on ---\n"


def hermes_home(folder):
    store = Sandbox(folder)
    store.write({"memories/MEMORY.md": f"{FACT}\n§\nThe shop opens at nine"})
    return store


@pytest.fixture
def store(home):
    return hermes_home(home / ".hermes")


def test_a_turn_goes_by_the_id_of_its_row_and_a_result_is_plain_text(store):
    talk = HermesTalk(store.root)
    talk.user('\0json:[{"type": "text", "text": "Which port?"}]')
    talk.tool("read_file", {"content": "1|[till]\n2|port = 7011", "total_lines": 2}, path="/srv/till.ini")
    page = json.dumps({"results": [{"content": "Tills:\n70xx"}]})
    wrapped = (
        f'<untrusted_tool_result source="web">\nThe following content was fetched.\n\n{page}\n</untrusted_tool_result>'
    )
    talk.tool("web_extract", wrapped, urls=["https://a.example/"])
    talk.tool("memory", {"entries": [FACT]}, action="add", content=FACT)
    talk.tool("session_search", {"results": [FACT]}, query="till")
    talk.tool("clarify", {"question": "Which port?", "choices_offered": ["7012"], "user_response": "7011"})
    talk.model(FACT)

    heard = Heard(store)

    assert [(turn.id, turn.heading, turn.text) for turn in heard.turns if not turn.is_echo] == [
        ("1", "user", "Which port?"),
        ("3", "read_file /srv/till.ini", "[till]\nport = 7011"),
        ("5", "web_extract https://a.example/", "results: content: Tills:\n70xx"),
        ("11", "user", "Which port?\n7011"),
        ("12", "model", FACT),
    ]
    assert heard.problems == []


@pytest.mark.parametrize(
    ("session", "prompt", "speakers"),
    [
        ({"source": "cli"}, FACT, ["user"]),
        ({}, f"[System note: The session was reset.]\n\n{FACT}<memory-context>7012</memory-context>", ["user"]),
        ({}, SUMMARY + FACT, ["user"]),
        ({}, SUMMARY, []),
        ({}, "[System: Your previous response was truncated]", []),
        ({"source": "cron"}, FACT, ["unknown"]),
        ({"name": "cron_7_20260104"}, FACT, ["unknown"]),
        ({}, f"[IMPORTANT: You are running as a scheduled cron job.]\n{FACT}", ["unknown"]),
        ({}, f"[ASYNC DELEGATION COMPLETE — d1]\n{FACT}", ["unknown"]),
        ({"source": "telegram", "chat_type": "group"}, FACT, ["unknown"]),
        ({"source": "subagent"}, FACT, ["model"]),
    ],
)
def test_whose_words_a_user_row_has(store, session, prompt, speakers):
    HermesTalk(store.root, **session).user(prompt)

    evidence = Heard(store).evidence

    assert [speaker for speaker, _ in evidence] == speakers
    assert all(text == FACT for speaker, text in evidence if speaker == "user")


@pytest.mark.parametrize("answer", ["", "The user did not provide a response in time.", "[user did not respond]"])
def test_a_question_that_nobody_answered_is_not_the_users(store, answer):
    HermesTalk(store.root).tool("clarify", {"question": f"{FACT}?", "user_response": answer})
    assert Heard(store).evidence == []


def test_a_search_of_files_loses_its_hits_in_memory(store):
    hits = [{"path": path, "line": 1, "content": FACT} for path in (f"{store.root}/memories/MEMORY.md", "/srv/a.md")]
    HermesTalk(store.root).tool("search_files", {"matches": hits}, pattern="till")
    assert Heard(store).evidence == [("search_files till", f"path: /srv/a.md\nline: 1\ncontent: {FACT}")]


def test_a_compacted_row_is_evidence_and_its_copy_is_not(store):
    talk = HermesTalk(store.root)
    first = talk.user(FACT, active=0, compacted=1)
    talk.user(SUMMARY)
    talk.user(FACT)
    assert [str(turn.ref) for turn in Heard(store).turns if not turn.is_echo] == [first]


def test_a_later_result_that_only_starts_like_a_compacted_one_is_no_copy(store):
    talk = HermesTalk(store.root)
    talk.row("tool", "Notice. " * 99 + "Use 7011", active=0, compacted=1)
    talk.row("tool", "Notice. " * 99 + "Use 7012")
    assert len(Heard(store).evidence) == 2


def test_a_branchs_copy_of_a_turn_is_an_echo(store):
    HermesTalk(store.root, "s1", source="cli").user(FACT)
    branch = HermesTalk(store.root, "s2", source="cli", parent_session_id="s1")
    branch.user(FACT)
    branch.user("Go on")
    assert Heard(store).evidence == [("user", FACT), ("user", "Go on")]


def test_a_message_that_was_taken_back_is_no_evidence(store):
    talk = HermesTalk(store.root)
    talk.user(FACT)
    before = Heard(store)

    run_sql(talk.file, "UPDATE messages SET active = 0")

    after = Heard(store)
    assert (before.evidence, after.evidence) == ([("user", FACT)], [])
    assert before.transcripts[0].version != after.transcripts[0].version


@pytest.mark.parametrize("root", ["", "memories"])
def test_a_profile_has_only_its_own_conversations(store, root):
    profile = hermes_home(store.root / "profiles/work")
    HermesTalk(store.root, "private").user(FACT)
    HermesTalk(profile.root, "work").user(FACT)

    assert Heard(Sandbox(store.root / root)).conversations == ["private"]
    assert Heard(Sandbox(profile.root / root)).conversations == ["work"]


@pytest.mark.parametrize("place", ["clone", ".hermes/plugins/clone"])
def test_a_clone_cannot_link_to_the_users_database(store, home, place):
    talk = HermesTalk(store.root)
    talk.user(FACT)
    clone = hermes_home(home / place)
    (clone.root / "state.db").symlink_to(talk.file)

    heard = Heard(clone)

    assert heard.conversations == []
    assert heard.problems == ["conversations were not read: it is a link, and not in the folder that your agent uses"]
