import pytest

from memgit.conversations.turns import Speaker, TurnRef
from memgit.formats.trailers import format_message
from memgit.history.turns.recorded import RecordedTurn, read_recorded_turns


def test_each_entry_has_its_own_turn():
    port = RecordedTurn("m0000000001", TurnRef("c1", "t1"), Speaker.USER)
    host = RecordedTurn("m0000000002", TurnRef("c1", "t4"), Speaker.TOOL)
    message = format_message("capture", [port.as_trailer(), host.as_trailer()])
    assert read_recorded_turns(message) == {port.entry: port, host.entry: host}


def test_a_later_release_may_add_words_and_speakers():
    found = read_recorded_turns("capture\n\nMemory-Turn: m1 conversation:c1#t1 reviewer more\n")
    assert found == {"m1": RecordedTurn("m1", TurnRef("c1", "t1"), Speaker.UNKNOWN)}


@pytest.mark.parametrize(
    "value", ["", "m1", "m1 conversation:c1#t1", "m1 conversation:c1 user", "m1 conversation:#t1 user", "m1 a:b#c user"]
)
def test_a_trailer_that_names_no_turn_is_left_out(value):
    assert read_recorded_turns(f"capture\n\nMemory-Turn: {value}\n") == {}
