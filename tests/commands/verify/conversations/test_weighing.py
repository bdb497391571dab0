import pytest

from memgit.commands.verify import examining
from memgit.conversations.jsonl import JsonlTranscript
from tests.commands.verify.conftest import verified
from tests.commands.verify.conversations.cases import PORT
from tests.commands.verify.conversations.conftest import remember, say
from tests.support import TOKEN

CORRECTION = ("model: Staging uses port 8443.", "no, it is 9443 now")
MOVED = "Staging moved from port 8443 to 9443."


def verdict(project):
    return verified(project.memory)["verdict"]


def test_a_correction_is_shown_with_its_turn_and_no_fix(project):
    remember(project, PORT)
    ref = say(project.talk(day="2026-01-10"), *CORRECTION)
    entry = verified(project.memory)

    assert entry["evidence"] == [
        {"ref": ref, "date": "2026-01-10", "heading": "user", "lines": ["no, it is 9443 now"], "speaker": "user"}
    ]
    assert project.memory.ok("verify", "--strict").out.splitlines() == [
        "MEMORY.md:1: possibly stale: 8443 is now 9443, says the user",
        f"  {entry['id']}  {PORT}",
        f"  {ref} (2026-01-10) user",
        "    | no, it is 9443 now",
        f"  to read it all: memgit source '{ref}'",
        f"  if it still holds: memgit verify --keep {entry['id']}",
        "",
        "1 possibly stale",
    ]


def test_what_was_said_before_the_entry_was_written_does_not_count(project):
    say(project.talk(day="2026-01-03"), MOVED)
    remember(project, PORT)

    assert verdict(project) == "unknown"


def test_what_was_said_before_an_add_does_not_count_even_after_its_origin(project):
    remember(project, "Tea is at four")
    say(project.talk("c1", "2026-01-06"), PORT)
    say(project.talk("c2", "2026-01-10"), MOVED)
    project.memory.ok("add", PORT, "--file", "MEMORY.md")

    assert verified(project.memory, "8443")["verdict"] == "unknown"


@pytest.mark.parametrize("is_committed", [True, False])
def test_memory_that_was_committed_late_dates_from_its_origin(project, is_committed):
    say(project.talk("c1", "2026-01-03"), PORT)
    say(project.talk("c2", "2026-01-10"), *CORRECTION)
    if is_committed:
        remember(project, PORT, day="2026-01-15")
    else:
        project.memory.write({"MEMORY.md": f"- {PORT}\n"})

    assert verdict(project) == "stale"


def test_what_was_said_before_the_entrys_origin_does_not_count(project):
    say(project.talk("c1", "2026-01-03"), MOVED)
    origin = say(project.talk("c2", "2026-01-10"), f"tool: {PORT}")
    project.memory.write({"MEMORY.md": f"- {PORT} [source: {origin}]\n"})

    assert verdict(project) != "stale"


def test_a_return_in_another_conversation_lifts_the_finding(project):
    remember(project, PORT)
    say(project.talk("c2", "2026-01-10"), *CORRECTION)
    assert verdict(project) == "stale"

    say(project.talk("c1", "2026-01-12"), "Staging uses port 8443 again.")

    assert verdict(project) == "supported"


def test_a_correction_is_found_among_many_repeats(project):
    remember(project, PORT)
    say(project.talk("c1", "2026-01-08"), *[PORT, f"model: {PORT}"] * 40)
    say(project.talk("c2", "2026-01-10"), "model: Staging is on 8443.", "no, 9443")

    assert verdict(project) == "stale"


@pytest.mark.parametrize("turn", [f"model: {PORT}", f"tool: {PORT}", f"{PORT}?", f'Ben wrote "{PORT}"'])
def test_only_the_users_own_statement_supports(project, turn):
    remember(project, PORT)
    say(project.talk(day="2026-01-10"), turn)

    assert verdict(project) == "unknown"


def test_the_value_that_the_user_rejects_is_not_supported(project):
    remember(project, "Commit messages are in English")
    say(project.talk(day="2026-01-10"), "From now on write commit messages in German, not English.")

    assert verdict(project) != "supported"


def test_a_confirmation_counts_against_ageing(project):
    remember(project, "The billing migration is in progress")
    project.memory.today = "2026-02-20"
    assert verdict(project) == "aged"

    say(project.talk(day="2026-02-15"), "The billing migration is still in progress.")

    assert verdict(project) == "supported"


def test_a_kept_entry_is_raised_again_only_by_another_turn(project):
    remember(project, PORT)
    say(project.talk(day="2026-01-10"), *CORRECTION)

    project.memory.ok("verify", "--keep", "8443")
    assert verdict(project) == "supported"

    say(project.talk("c2", "2026-01-20"), MOVED)
    assert verdict(project) == "stale"


def test_a_correction_gives_flush_nothing_to_do_or_to_ask(project, tmp_path):
    remember(project, PORT)
    project.memory.ok("init")

    def planned():
        result = project.memory.json("flush", "--questions", tmp_path / "questions.json")
        return result["changes"], result["questions"], result["findings"]

    without = planned()
    say(project.talk(day="2026-01-19"), MOVED)

    assert verdict(project) == "stale"
    assert planned() == without


def test_a_secret_in_a_correction_is_hidden(project):
    remember(project, PORT)
    say(project.talk(day="2026-01-10"), f"Staging moved from port 8443 to 9443, with the token {TOKEN}")

    assert verdict(project) == "stale"
    assert TOKEN not in project.memory.ok("verify").out + project.memory.ok("verify", "--json").out


def test_a_second_run_opens_only_the_transcript_that_it_quotes(project, monkeypatch):
    remember(project, PORT)
    say(project.talk("c1", "2026-01-08"), "Staging is slow.", "The port of Rotterdam is busy.")
    say(project.talk("c2", "2026-01-10"), PORT)
    first = verified(project.memory)
    opened = set()
    rows = JsonlTranscript.rows
    monkeypatch.setattr(JsonlTranscript, "rows", lambda self, *args: opened.add(self.conversation) or rows(self, *args))

    assert verified(project.memory) == first
    assert opened == {"c2"}
    assert not any(b"Rotterdam" in file.read_bytes() for file in project.memory.index_files())


def test_status_leaves_long_unread_conversations_to_verify(project, monkeypatch):
    monkeypatch.setattr(examining, "_MAX_BYTES_TO_COUNT", 1000)
    remember(project, PORT)
    say(project.talk(day="2026-01-10"), "tool: " + "noise " * 500, *CORRECTION)

    def status():
        found = project.memory.json("status")
        return found["verdicts"]["stale"], "unread-conversations" in [finding["code"] for finding in found["findings"]]

    assert status() == (0, True)
    project.memory.ok("verify")
    assert status() == (1, False)


@pytest.mark.parametrize(
    ("line", "turn", "is_stale"),
    [
        ("[Setup](setup.md) — mail host is relay-north", "no, the mail host is relay-south now", True),
        ("[Mail](mail.md): mail host is relay-north", "The mail host is now relay-south.", True),
        ("[[setup]] — mail host is relay-north", "The mail host is now relay-south.", True),
        ("[Setup](setup.md) — mail host is relay-north", "The build host is now relay-south.", False),
        ("[Setup](setup.md) — mail host is relay-north", "Is the mail host now relay-south?", False),
        ("Shop\n  - [Setup](setup.md) — host is relay-north", "The host is now relay-south.", False),
        ("[Shop](shop.md) — host is relay-north", "The host is now relay-south.", False),
        ("[Shop](shop.md) — host is relay-north", "The shop host is now relay-south.", True),
    ],
)
def test_an_index_line_is_weighed_by_the_words_after_its_link(project, line, turn, is_stale):
    project.memory.write(dict.fromkeys(["setup.md", "mail.md", "shop.md"], ""))
    remember(project, line)
    say(project.talk(day="2026-01-10"), turn)

    assert (verified(project.memory, "relay-north")["verdict"] == "stale") is is_stale
