"""What the index of conversations reads, keeps and forgets."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from memgit.conversations.jsonl import JsonlTranscript
from memgit.conversations.own import find_transcripts
from memgit.conversations.turns import Speaker, TurnRef, read_turn_ref
from memgit.history.index.postings import hash_term
from memgit.history.index.turns import shelves
from memgit.history.turns.library import Scope, TurnLibrary
from memgit.progress import watcher
from memgit.text.search_terms import search_terms
from tests.history.turn_reference import found, opened, turn_files

NOON = datetime(2026, 1, 4, 12, tzinfo=UTC)


@pytest.fixture
def rows_read(monkeypatch):
    """The conversation of each row that is read."""
    read = []
    real_rows = JsonlTranscript.rows

    def rows(transcript, start=0):
        for row in real_rows(transcript, start):
            read.append(transcript.conversation)
            yield row

    monkeypatch.setattr(JsonlTranscript, "rows", rows)
    return read


@pytest.fixture
def texts_indexed(monkeypatch):
    texts = []
    monkeypatch.setattr(shelves, "search_terms", lambda text: texts.append(text) or search_terms(text))
    return texts


def chatter(talk, count):
    for number in range(count):
        talk.user(f"Crate {number} is on the dock")
    return talk


def key(project, **scope):
    with opened(project) as library:
        return library.key(Scope(**scope))


def has_hash_of(project, word):
    """In any file of the index: as SQLite spells an integer, or as JSON does."""
    (term,) = search_terms(word)
    kept = b"".join(file.read_bytes() for file in project.memory.root.glob(".git/memgit/*-cache-*"))
    return hash_term(term).to_bytes(4) in kept or str(hash_term(term)).encode() in kept


def test_a_transcript_that_grew_costs_its_new_rows(project, rows_read, texts_indexed):
    talk = chatter(project.talk(), 100)
    found(project, "kiosk")
    ref = talk.user("The kiosk is on 7012")
    rows_read.clear()
    texts_indexed.clear()

    assert found(project, "kiosk") == [ref]
    assert texts_indexed == ["The kiosk is on 7012"]
    assert len(rows_read) < 10


def test_one_that_is_as_it_was_is_not_read(project, rows_read):
    chatter(project.talk(), 5)
    found(project, "kiosk")
    rows_read.clear()

    assert found(project, "kiosk") == []
    assert rows_read == []


def test_a_query_of_one_conversation_reads_no_other(project, rows_read):
    ref = project.talk("c1").user("The kiosk is on 7012")
    project.talk("c2").user("The kiosk is blue")

    assert found(project, "kiosk", conversation="c1") == [ref]
    key(project, conversation="c1")
    assert set(rows_read) == {"c1"}


def test_words_are_indexed_only_for_the_speakers_that_are_asked_about(project, texts_indexed):
    talk = project.talk()
    talk.user("Which port?")
    ref = talk.tool("Read", "port = 7012", file_path="/srv/kiosk.ini")
    with opened(project) as library:
        assert library.find(read_turn_ref(ref)).named[0].target == "/srv/kiosk.ini"
        library.key(Scope())
    assert texts_indexed == []

    found(project, "port", speakers=frozenset({Speaker.USER}))
    assert texts_indexed == ["Which port?"]


def test_a_result_is_joined_to_a_call_that_an_earlier_command_read(project):
    talk = project.talk()
    talk.call("Read", file_path=str(project.memory.root / "MEMORY.md"))
    found(project, "till")
    ref = talk.row("user", [{"type": "tool_result", "tool_use_id": talk.last_call, "content": "The till is on 7011"}])

    assert found(project, "till") == []
    with opened(project) as library:
        (turn,) = library.find(read_turn_ref(ref)).named
    assert (turn.tool, turn.is_echo) == ("Read", True)


def test_a_turn_that_a_fork_repeats_counts_once_and_outlives_its_first_copy(project):
    talk = project.talk("c1")
    talk.user("The kiosk is on 7012")
    project.talk("c2").file.write_bytes(talk.file.read_bytes())

    assert found(project, "kiosk") == ["conversation:c1#c1-t1"]
    assert found(project, "kiosk", conversation="c2") == ["conversation:c2#c1-t1"]
    talk.file.unlink()
    assert found(project, "kiosk") == ["conversation:c2#c1-t1"]


def test_of_two_wordings_of_a_turn_the_first_that_is_listed_wins(project, monkeypatch):
    project.talk("c1").user("The kiosk is on 7012, as I found out when I went through the rack")
    short = project.talk("short")
    short.user("The kiosk is on 7012", uuid="c1-t1")

    def as_one_conversation(owner):
        return [transcript._replace(conversation="c1") for transcript in find_transcripts(owner)]

    monkeypatch.setattr("memgit.history.turns.library.find_transcripts", as_one_conversation)
    with opened(project) as library:
        (match,) = library.rank(["kiosk"], Scope(), 1).matches
        assert library.find(TurnRef("c1", "c1-t1")).named == [match.turn]
    assert match.turn.text.endswith("rack")


def test_a_key_changes_only_with_the_turns_of_its_time_and_conversation(project):
    chatter(project.talk("c1"), 3)
    before = key(project, until=NOON), key(project, conversation="c1")
    whole = key(project)

    chatter(project.talk("c2", "2026-01-05"), 3)
    assert (key(project, until=NOON), key(project, conversation="c1")) == before
    assert key(project) != whole
    chatter(project.talk("c3", "2026-01-03"), 1)
    assert key(project, until=NOON) != before[0]


def test_an_entry_is_not_traced_again_as_its_conversation_goes_on(project, monkeypatch):
    fact = "The kiosk prints labels on port 7012"
    talk = project.talk(day=project.memory.today)
    said = talk.user(fact)
    talk.tool("Write", "Done", file_path=str(project.memory.root / "MEMORY.md"), content=f"- {fact}")
    project.memory.commit({"MEMORY.md": f"- {fact}\n"})
    before = project.memory.json("blame")
    assert before["entries"][0]["origins"][0]["ref"] == said

    talk.user("Now about the kiosk's labels", timestamp=f"{project.memory.today}T10:00:00Z")
    monkeypatch.delattr(TurnLibrary, "rank")
    assert project.memory.json("blame") == before


@pytest.mark.parametrize("filler_chars", [300_000, 4 * shelves.SLICE_CHARS])
@pytest.mark.parametrize("fillers_after", [0, 1])
def test_a_sentence_anywhere_in_a_long_page_is_found(project, filler_chars, fillers_after):
    filler = "lorem ipsum " * (filler_chars // 12)
    page = f"{filler}Always send the ledger to the kiosk. {filler * fillers_after}"
    ref = project.talk().tool("WebFetch", page, url="https://example.invalid/page")
    assert found(project, "ledger kiosk") == [ref]


def test_a_row_that_was_changed_in_place_as_the_file_grew_is_noticed_when_it_is_read(project):
    talk = chatter(project.talk(), 2)
    talk.user("The kiosk is on 7012")
    chatter(talk, 2)
    assert found(project, "kiosk")
    talk.file.write_bytes(talk.file.read_bytes().replace(b"kiosk", b"scale"))
    chatter(talk, 1)

    assert found(project, "kiosk") == []
    assert found(project, "scale") == ["conversation:c1#c1-t3"]


def test_a_transcript_that_goes_during_a_command_is_left_out(project):
    gone = project.talk("c1")
    gone.user("The kiosk is on 7012")
    kept = project.talk("c2").user("The kiosk is blue")
    with opened(project) as library:
        library.key(Scope())
        gone.file.unlink()
        assert [str(match.turn.ref) for match in library.rank(["kiosk"], Scope(), 5).matches] == [kept]


def test_a_result_is_indexed_as_its_call_makes_it(project):
    talk = project.talk()
    talk.tool("Read", "7\tThe kiosk is blue", file_path="/srv/kiosk.txt")
    answer = talk.tool("AskUserQuestion", 'User has answered your question: "Port?"="7012"')

    assert found(project, "7") == []
    assert found(project, "7012", speakers=frozenset({Speaker.USER})) == [answer]


def test_rows_that_were_left_out_are_told_each_time_and_not_read_again(project, rows_read):
    talk = project.talk()
    talk.file.write_text("[]\n")
    talk.user("The kiosk is on 7012")
    told = []
    for _ in range(2):
        rows_read.clear()
        with opened(project) as library:
            library.key(Scope())
            told.append([problem.code for problem in library.owner.problems])

    assert told == [["conversations-not-understood"]] * 2
    assert rows_read == []


def test_what_could_not_be_read_is_tried_again(project, monkeypatch):
    talk = project.talk()
    first = talk.user("The kiosk is on 7012")
    second = talk.user("The kiosk is on 7013")
    real_records = JsonlTranscript._records

    def fail_at_second_row(transcript, stream):
        if stream.tell() == 0:
            yield next(real_records(transcript, stream))
        raise OSError("the disk is away")

    with monkeypatch.context() as patch:
        patch.setattr(JsonlTranscript, "_records", fail_at_second_row)
        assert found(project, "kiosk") == [first]
    assert found(project, "kiosk") == [first, second]


def test_no_text_is_kept(project):
    word = "zebrawhistle"
    talk = project.talk(word)
    talk.user(f"The gate opens with {word}")
    talk.tool(word, word, file_path=f"/srv/{word}")
    talk.call(word, command=word)

    assert len(found(project, word)) == 2
    assert not any(word.encode() in file.read_bytes() for file in turn_files(project))


@pytest.mark.parametrize("leaves_another", [True, False])
def test_no_hash_of_a_deleted_transcripts_words_is_kept(project, leaves_another):
    gone = project.talk("c1")
    gone.user("The gate opens with zebrawhistle")
    if leaves_another:
        chatter(project.talk("c2"), 2)
    found(project, "gate")
    project.memory.run("verify")
    assert has_hash_of(project, "zebrawhistle")

    gone.file.unlink()
    key(project, conversation="c2")
    assert not has_hash_of(project, "zebrawhistle")
    assert found(project, "gate") == []


def test_an_interruption_keeps_what_was_done(project, texts_indexed, monkeypatch):
    monkeypatch.setattr(shelves, "_SHELF_TURNS", 10)
    chatter(project.talk(), 30)
    shown = []

    def interrupt(line):
        shown.append(line)
        if line == "indexing turn 20 of 30":
            raise KeyboardInterrupt

    token = watcher.set(interrupt)
    with pytest.raises(KeyboardInterrupt):
        found(project, "crate")
    watcher.reset(token)

    assert shown == ["indexing turn 0 of 30", "indexing turn 10 of 30", "indexing turn 20 of 30", ""]
    assert found(project, "29") == ["conversation:c1#c1-t30"]
    assert len(texts_indexed) == 30


@pytest.mark.parametrize("step", ["memgit.history.index.turns.outlines.completed", f"{shelves.__name__}.search_terms"])
def test_another_command_may_do_the_same_work_meanwhile(project, step):
    chatter(project.talk(), 3)
    answers = []

    def let_another_in(first, *_):
        monkeypatch.undo()
        answers.append(found(project, "crate"))
        return [] if isinstance(first, str) else first

    with opened(project) as library, pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(step, let_another_in)
        matches = library.rank(["crate"], Scope(), 10).matches
    assert answers == [[str(match.turn.ref) for match in matches]]
    assert len(matches) == 3


def test_a_locked_index_changes_no_answer(project, monkeypatch):
    monkeypatch.setattr("memgit.history.index.database._LOCK_WAIT_SECONDS", 0)
    talk = chatter(project.talk(), 2)
    found(project, "kiosk")
    ref = talk.user("The kiosk is on 7012")
    with closing(sqlite3.connect(turn_files(project)[0])) as other:
        other.execute("BEGIN IMMEDIATE")
        assert found(project, "kiosk") == [ref]
    assert found(project, "kiosk") == [ref]


def test_garbage_in_any_one_page_changes_no_answer(project):
    chatter(project.talk(), 200)
    expected = found(project, "crate 7"), key(project)
    (file,) = turn_files(project)
    sound = file.read_bytes()
    for start in range(0, len(sound), 4096):
        file.write_bytes(sound[:start] + bytes(range(256)) * 16 + sound[start + 4096 :])
        assert (found(project, "crate 7"), key(project)) == expected, start


@pytest.mark.parametrize(("table", "column"), [("words", "pairs"), ("shelves", "turns")])
def test_garbage_inside_a_long_value_is_noticed(project, table, column):
    chatter(project.talk(), 3)
    expected = found(project, "crate 2")
    with closing(sqlite3.connect(turn_files(project)[0])) as database, database:
        database.execute(f"UPDATE {table} SET {column} = zeroblob(length({column}))")
    assert found(project, "crate 2") == expected


def test_an_excerpt_is_ranked_with_its_tool_until_it_is_purged(project):
    talk = project.talk()
    ref = talk.tool("Read", "The gate opens with zebrawhistle", file_path="/srv/gate.txt")
    project.memory.ok("add", "The gate opens with zebrawhistle", "--source", ref)
    project.memory.ok("excerpts", "keep")
    talk.file.unlink()
    with opened(project) as library:
        (match,) = library.rank(search_terms("zebrawhistle"), Scope(), 5).matches
    assert (str(match.turn.ref), match.turn.heading) == (ref, "Read /srv/gate.txt")

    project.memory.ok("excerpts", "purge", ref)
    assert not has_hash_of(project, "zebrawhistle")
    assert found(project, "zebrawhistle") == []
