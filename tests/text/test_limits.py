"""Long and repetitive text. Nothing is timed: a pattern or loop that is not linear would run for minutes."""

from collections import Counter

import pytest

from memgit.errors import MemgitError
from memgit.formats.entries import read_entry
from memgit.formats.front_matter import read_front_matter
from memgit.formats.refs import split_tags
from memgit.formats.trailers import ENTRY, read_trailers
from memgit.gate.rules.append_only import _without_grown
from memgit.merge.lines import merge_front_matter
from memgit.merge.patching import revert_lines
from memgit.merge.sides import Three, merge_sets
from memgit.model import Kind
from memgit.recall.index import parse_index
from memgit.recall.note import parse_note
from memgit.secrets import HIDDEN, hide_secrets
from memgit.skills.host_files import read_scheduled_skills
from memgit.store.settings import read_host_config
from memgit.text.differences import content, spelled
from memgit.text.subjects import Match, match_subjects
from memgit.text.support import Stance, sides_with, stance_of, statements
from memgit.text.tokens import tokenize

LONG = 200_000


def test_a_password_that_starts_like_a_variable_is_hidden():
    assert hide_secrets("password: $ab" + "_c1" * 60 + "!x") == f"password: {HIDDEN}"


def test_a_text_full_of_secrets_is_hidden():
    token = "ghp_" + "aB3" * 12
    assert hide_secrets(f"x {token}\n" * 50_000) == f"x {HIDDEN}\n" * 50_000


def test_an_unclosed_tag_is_text():
    text = "a" + " " * 40 + "[source:" + " " * LONG + "x"
    assert split_tags(text) == (text, ())


def test_a_paragraph_of_many_lines_is_unwrapped():
    line = "word " * 10 + "end"
    assert read_entry("\n".join([line] * LONG), Kind.PARAGRAPH)[1] == " ".join([line] * LONG)


def test_a_commit_may_name_many_entries():
    assert len(read_trailers("subject\n\n" + f"{ENTRY}: m0123456789\n" * LONG)[ENTRY]) == LONG


def test_a_run_of_negations_is_cut():
    assert len(tokenize("不" * LONG)) == LONG


def test_blank_lines_end_a_statement():
    assert statements("a" + "\n" * LONG + "- b") == ("a", "- b")


def test_evidence_may_hold_one_long_word():
    assert sides_with("x" * LONG + "\nThe port is 80", "The port is 80", "The port is 81") is True


def test_a_claim_and_its_evidence_may_be_full_of_values():
    counts = ", ".join(f"shard {number}" for number in range(LONG // 10))
    assert stance_of(f"- {counts}", counts) is Stance.SUPPORTS
    assert stance_of(f"- {counts}", f"{counts} and more") is Stance.UNCLEAR


def test_a_row_may_have_a_long_key():
    row = "| " + "1," * (LONG // 2) + " | a |"
    assert match_subjects(row, row) is Match.SAME


def test_a_run_of_equal_values_is_spelled():
    value = "0 " * 40 + "5"
    assert spelled("0 " * 120 + "- - - " + value, content(value)) == value


def test_a_padded_field_is_read():
    padded = "date:" + " " * LONG + "a|b|"
    assert parse_note(padded).body == padded
    assert merge_front_matter(Three("a: 1\n", "a: 2026-01-01" + " " * LONG + "x\n", "a: 2\n")) is None


def test_a_long_run_of_additions_keeps_its_order():
    assert merge_sets(Three([], [-1], list(range(LONG)))) == list(range(-1, LONG))


def test_lines_that_open_alike_are_told_apart():
    lost = Counter(f"ran job {n}" for n in range(20_000))
    added = Counter(f"ran job {n}, twice" for n in range(1, 20_000))
    assert _without_grown(lost, added) == Counter(["ran job 0"])


@pytest.mark.parametrize("nesting", ["- " * LONG, "[\n" * LONG], ids=["block", "flow"])
def test_deep_yaml_is_unreadable_and_no_crash(nesting):
    assert read_front_matter(f"---\nname: deep\nx:\n{nesting}\n---\n").name == "deep"
    assert read_scheduled_skills(nesting.encode()) is None
    with pytest.raises(MemgitError, match="not valid YAML"):
        read_host_config(nesting.encode(), "config.yaml")


def test_an_index_may_end_in_many_blank_lines():
    assert len(parse_index("index.md", b"Fix-Mower-1.md" + b"\n" * 50_000, []).rows) == 1


def test_a_rebuilt_index_keeps_the_label_of_a_link():
    index = parse_index("index.md", b"- [The blade was bent](recall/Fix-Caf%C3%A9-1.md) 5/10/26\n", ["Fix-Café-1.md"])
    assert index.rebuilt(index.rows).decode() == "Fix-Café-1.md\n5/10/26 The blade was bent\n"


def test_a_change_is_taken_out_of_a_long_log():
    log = [line for n in range(10_000) for line in (f"## run {n}", "", "- ok", "")]
    assert revert_lines(log, [*log, "- ours"], ["# Title", *log, "- ours", "- later"]) == ["# Title", *log, "- later"]
