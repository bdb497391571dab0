"""The inventory, the L1 rules and the reply grammar, without any agent."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from memgit import MemgitError
from memgit.reflect.corpus import load_corpus
from memgit.reflect.options import Mode
from memgit.reflect.replies import read_reply
from memgit.reflect.retention import check_retention
from memgit.reflect.schemas import load_extra_schema, worker_schema
from tests.reflect.herd import CORPUS, HIGH, LOW, MEDIUM, record

INDEX = (
    "Opening words\r\n# Title\n\n- [a](a.md#top) and [b](<sub/b c.md> 'title')\n  - a child\n\n"
    "* [web](https://example.invalid/x.md) [out](../out.md) [café](pic.png)\n"
    "```\n- fenced\n~~~\n# fenced\n```\n## Next\n-not a bullet\n+ last"
)


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def inventory_of(box, files):
    box.write(files)
    return box.ok("reflect", "inventory", "--source-root", box.root).json


def test_the_inventory_cuts_and_hashes_as_happyherd_does(box):
    found = inventory_of(box, {"MEMORY.md": INDEX, "a.md": "[c](é.md)\n", "sub/b c.md": "b", "é.md": "1\r2\n"})
    items = sorted(found["items"], key=lambda item: (item["relative_path"], item["start_line"]))
    assert [(i["origin"], i["start_line"], i["end_line"], i["linked_files"]) for i in items] == [
        ("inline_only", 1, 1, []),
        ("indexed", 4, 6, ["a.md", "sub/b c.md"]),
        ("inline_only", 7, 12, []),
        ("inline_only", 14, 14, []),
        ("inline_only", 15, 15, []),
        ("unindexed", 1, 2, []),
    ]
    assert items[4] == {
        "item_id": sha256("\0".join([str(box.root), "MEMORY.md", "inline_only", "5", sha256("+ last")])),
        "origin": "inline_only",
        "source_root": str(box.root),
        "relative_path": "MEMORY.md",
        "start_line": 15,
        "end_line": 15,
        "bytes": 6,
        "sha256": sha256("+ last"),
        "linked_files": [],
        "missing_linked_files": [],
    }
    files, listed = found.pop("files"), found.pop("items")
    assert listed == sorted(items, key=lambda item: item["item_id"])
    assert [file["relative_path"] for file in files] == ["MEMORY.md", "a.md", "sub/b c.md", "é.md"]
    rows = "".join(f"{box.root}\0{f['relative_path']}\0{f['bytes']}\0{f['sha256']}\n" for f in files)
    assert found == {
        "schema_version": 2,
        "file_count": 4,
        "byte_count": len(INDEX.encode()) + 16,
        "item_count": 6,
        "indexed_item_count": 1,
        "inline_only_item_count": 4,
        "unindexed_item_count": 1,
        "aggregate_sha256": sha256(
            rows + json.dumps(listed, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        ),
    }


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"MEMORY.md": "# M\n- [gone](gone.md)\n"}, "line 2: gone.md"),
        ({"notes.md": "x"}, "has no MEMORY.md"),
        ({"MEMORY.md": b"- caf\xe9\n"}, "is not UTF-8"),
        ({"MEMORY.md": "# Only a title\n"}, "nothing to import"),
    ],
)
def test_a_corpus_that_cannot_be_inventoried_says_why(box, files, reason):
    box.write(files)
    assert reason in box.refused("reflect", "inventory", "--source-root", box.root)


def test_a_symlink_among_the_sources_is_refused(box):
    box.write(CORPUS)
    (box.root / "more").symlink_to("notes")
    assert "more is a symlink" in box.refused("reflect", "inventory", "--source-root", box.root)


@pytest.mark.parametrize(
    "damage",
    [
        lambda found: [found],
        lambda found: {**found, "note": "mine"},
        lambda found: {**found, "schema_version": 3},
        lambda found: {**found, "items": found["items"][1:]},
        lambda found: {**found, "item_count": 2},
        lambda found: {**found, "files": [7]},
        lambda found: {**found, "files": [{**found["files"][0], "source_root": None}]},
    ],
)
def test_a_malformed_inventory_is_refused(box, tmp_path, damage):
    file, found = tmp_path / "inventory.json", inventory_of(box, CORPUS)
    file.write_text(json.dumps(found, sort_keys=True), "utf-16")
    assert load_corpus(file).inventory.aggregate_sha256 == found["aggregate_sha256"]
    file.write_text(json.dumps(damage(found)))
    with pytest.raises(MemgitError, match="is malformed"):
        load_corpus(file)


def retain(before, after, *, merged=(), result="", expired=(), ruled=(), rule="", roots=()):
    merges = [{"source_sha256": list(map(sha256, merged)), "result_sha256": sha256(result)}] if merged else []
    actions = {
        "merged_medium": merges,
        "removed_expired_low": [{"source_sha256": sha256(line)} for line in expired],
        "removed_rule_promoted": [{"source_sha256": sha256(line), "rule_path": str(rule)} for line in ruled],
    }
    check_retention(before.encode(), after.encode(), actions, roots)


A, B = MEDIUM
BOTH, PROMOTED, PADDED = record("medium", "both"), record("high", "both"), record("medium", "both", mood="glad")


@pytest.mark.parametrize(
    ("before", "after", "actions", "reason"),
    [
        (f"{HIGH}\r\n", f"{HIGH}\n", {}, "line endings"),
        (f"{HIGH}\n\n{LOW}\n", f"{HIGH}\n", {"expired": [LOW]}, "blank lines"),
        (f"{HIGH}\n{A}\n", f"{A}\n{HIGH}\n", {}, "order"),
        (f"{HIGH}\n{HIGH}\n", f"{HIGH}\n", {}, "repeats"),
        (f"{HIGH}\n", f"{HIGH}\n{LOW}\n", {}, "low record on line 2 was added"),
        (f"{LOW}\n", f"{LOW}\n", {"expired": [LOW]}, "still there"),
        (f"{LOW}\n", "", {"expired": [LOW, LOW]}, "more than one place"),
        (f"{LOW}\n", "", {"expired": [LOW, A]}, "has no record"),
        (f"{A}\n", "", {"expired": [A]}, "only low records"),
        (f"{HIGH}\r{A}\n", "", {"ruled": [f"{HIGH}\r{A}"]}, "line 1 is not one JSON record"),
        ("[1]\n", "", {"expired": ["[1]"]}, "untiered"),
        (f"{A}\n{HIGH}\n", f"{BOTH}\n", {"merged": [A, HIGH], "result": BOTH}, "only medium records"),
        (f"{A}\n{B}\n", "", {"merged": [A, B], "result": BOTH}, "must be new"),
        (f"{A}\n{B}\n{BOTH}\n", f"{BOTH}\n", {"merged": [A, B], "result": BOTH}, "must be new"),
        (f"{A}\n{B}\n", f"{PROMOTED}\n", {"merged": [A, B], "result": PROMOTED}, "not a medium record"),
        (f"{A}\n{B}\n", f"{PADDED}\n", {"merged": [A, B], "result": PADDED}, "not a medium record"),
    ],
)
def test_l1_may_change_only_as_declared(before, after, actions, reason):
    with pytest.raises(MemgitError, match=reason):
        retain(before, after, **actions)


@given(
    st.lists(st.tuples(st.sampled_from([HIGH, A, LOW, "", " ", "junk"]), st.sampled_from(["\n", "\r\n"]))), st.data()
)
def test_expiry_passes_in_any_layout_and_one_more_lost_byte_does_not(lines, data):
    before = "".join(map("".join, lines)) + LOW
    after = "".join(text + ending for text, ending in lines if text != LOW)
    retain(before, after, expired=[LOW])
    if after:
        at = data.draw(st.integers(0, len(after) - 1))
        with pytest.raises(MemgitError):
            retain(before, after[:at] + after[at + 1 :], expired=[LOW])


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("rules/alias.md", "symlink"),
        ("rules/door/a.md", "symlink"),
        ("redirected/real/a.md", "symlink"),
        ("rules/../outside.md", "not below"),
        ("outside.md", "not below"),
        ("rules/a\0.md", "not below"),
        ("rules/real", "not a regular file"),
        ("rules/" + "x" * 300, "not a regular file"),
    ],
)
def test_a_rule_must_be_a_real_file_below_a_real_root(box, rule, reason):
    box.write({"rules/real/a.md": "A rule.\n", "outside.md": "No rule.\n"})
    for link, target in {"rules/alias.md": "real/a.md", "rules/door": "real", "redirected": "rules"}.items():
        (box.root / link).symlink_to(target)
    roots = [box.root / "rules", box.root / "redirected"]
    retain(f"{HIGH}\n", "", ruled=[HIGH], rule=box.root / "rules/real/a.md", roots=roots)
    with pytest.raises(MemgitError, match=reason):
        retain(f"{HIGH}\n", "", ruled=[HIGH], rule=box.root / rule, roots=roots)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is not JSON"),
        ("true", 'must have "type"'),
        ('{"type": "object", "required": "risk"}', "is not a JSON Schema"),
        ('{"type": "object", "propertyNames": {"pattern": "("}}', "is not a JSON Schema"),
        ('{"type": "object", "properties": {"a": {"$ref": "other.json"}}}', "never followed"),
    ],
)
def test_a_callers_schema_that_cannot_be_used_says_why(tmp_path, text, reason):
    (tmp_path / "schema.json").write_text(text)
    with pytest.raises(MemgitError, match=reason):
        load_extra_schema(tmp_path / "schema.json")


SCHEMA = worker_schema(Mode.OBSERVER, "athena", "n", None, is_correction=False)


def reply_with(summary="fine", reference="pr:1"):
    lists = ("shared_candidates", "project_candidates", "observer_contract_breaches", "blockers")
    return {
        **{name: [] for name in lists},
        "nonce": "n",
        "commander_id": "athena",
        "counts": {"l2_kept_or_added": 1.0, "l3_added": 0, "dropped": 0},
        "staged_sha256": dict.fromkeys(("l1", "l2", "l3"), "0" * 64),
        "uncertainties": [summary],
        "files_examined": [reference],
    }


def read(reply):
    return read_reply(json.dumps(reply).encode(), SCHEMA, ())


@pytest.mark.parametrize("summary", ["", " ", "\n", "a\n\n", "a\r\n", "a\r", "a\nb", "\na", "a" * 240 + "\n"])
def test_only_one_final_lf_is_forgiven(summary):
    with pytest.raises(MemgitError, match=r"\$\.uncertainties\[0\]"):
        read(reply_with(summary))


@pytest.mark.parametrize("reference", ["relative/path", "pr: 1", "pr:", "A" * 64, "/a\nb", "/" + "a" * 1024])
def test_a_reference_has_one_of_three_forms(reference):
    with pytest.raises(MemgitError, match=r"\$\.files_examined\[0\]"):
        read(reply_with(reference=reference))


_TAILS = st.text("a :/\n\r\t\0\u2028é", max_size=4)


@given(_TAILS, st.sampled_from(["/", "kind:", "0" * 64]), _TAILS)
def test_whatever_fits_the_schema_is_accepted_and_ends_up_on_one_line(summary, head, tail):
    for reply in (reply_with(summary), reply_with(reference=head + tail)):
        if Draft202012Validator(SCHEMA).is_valid(reply):
            found = read(reply)
            for key in ("uncertainties", "files_examined"):
                assert found[key][0] == reply[key][0].rstrip("\n") and not {"\n", "\r"} & set(found[key][0])
