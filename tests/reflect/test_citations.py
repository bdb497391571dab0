"""`sha256:` refs: where reflected and imported entries lead, and digests that an agent made up."""

import hashlib
import json
import shutil

import pytest

from tests.reflect.herd import HIGH, L1, LOW, Herd, path_of, record
from tests.support import TOKEN

L1_PATH, L2_PATH = path_of("athena", 1), path_of("athena", 2)


@pytest.fixture
def herd(tmp_path):
    return Herd(tmp_path)


def ref_of(text):
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def publish(herd, l2, *options):
    herd.script({"*": f"l2 {l2}"})
    herd.ok(*herd.reflect("athena", *options))


def origin_of(herd, words):
    (entry,) = herd.json("blame", words)["entries"]
    (origin,) = entry["origins"]
    assert origin["basis"] == "recorded"
    return origin


def printed(herd, query):
    return [(part["path"], part["line"], part["text"]) for part in herd.json("source", query)["sections"]]


def item_at(options, line):
    items = json.loads(options[3].read_text())["items"]
    return next(item for item in items if (item["relative_path"], item["start_line"]) == ("MEMORY.md", line))


def test_a_cited_record_is_weighed_by_its_own_words(herd):
    accented = record("high", "The café closes at 18:00")
    herd.append(L1_PATH, f"\n{accented}\n")
    publish(herd, f"- The café closes at 18:00 [source: {ref_of(accented)}]\n")
    assert origin_of(herd, f"{L2_PATH}:1") == {
        "ref": ref_of(accented),
        "date": "2025-11-01",
        "heading": f"{L1_PATH}:6",
        "basis": "recorded",
        "supported": True,
        "lines": ["The café closes at 18:00"],
    }
    assert herd.ok("source", f"{L2_PATH}:1").out == f"# {ref_of(accented)} (from {L1_PATH}:6)\n{accented}\n"
    assert herd.json("verify", f"{L2_PATH}:1")["entries"][0]["verdict"] == "supported"


def test_an_entry_without_a_tag_leads_to_a_record_of_the_l1_that_was_read(herd):
    publish(herd, "- The cache was cold\n- The build took 40 minutes\n")
    origin = origin_of(herd, f"{L2_PATH}:1")
    assert (origin["ref"], origin["heading"], origin["supported"]) == (ref_of(L1), f"{L1_PATH}:4", True)
    assert printed(herd, f"{L2_PATH}:1") == [(L1_PATH, 4, LOW)]
    # Nobody cited the records with other durations.
    assert origin_of(herd, f"{L2_PATH}:2")["supported"] is None
    assert herd.json("verify", f"{L2_PATH}:2")["entries"][0]["verdict"] != "unsupported"
    assert printed(herd, "Learned in turn") == [(L1_PATH, 1, L1.replace("\r\n", "\n"))]


def test_of_equal_records_an_entry_leads_to_its_own_commanders(herd):
    herd.commit({path_of("boreas", 2): f"- No deploys on Fridays [source: {ref_of(HIGH)}]\n"})
    assert origin_of(herd, "No deploys")["heading"] == f"{path_of('boreas', 1)}:1"
    assert printed(herd, "No deploys") == [(path_of("boreas", 1), 1, HIGH)]


def test_a_record_is_found_after_its_commander_has_gone(herd):
    own = record("high", "The north wind is cold")
    herd.commit({path_of("boreas", 1): f"{HIGH}\n{own}\n"})
    shutil.rmtree(herd.root / "commanders/boreas")
    herd.commit()
    assert printed(herd, ref_of(own)) == [(path_of("boreas", 1), 2, own)]
    assert "no observation in the store or its history" in herd.refused("source", ref_of(""))


def test_an_imported_entry_leads_to_its_file_and_line(herd):
    options = herd.importing()
    item = item_at(options, 3)
    publish(herd, f"- Wait for the checks [source: sha256:{item['item_id']}]\n- Prefers tabs\n", *options)
    index, linked = str(herd.sources / "MEMORY.md"), str(herd.sources / "deploys.md")
    assert printed(herd, "Wait for the checks") == [
        (index, 3, "- [Deploys](deploys.md) need a green build"),
        (linked, 1, "Wait for the checks."),
    ]
    origin = origin_of(herd, "Wait for the checks")
    assert (origin["heading"], origin["supported"]) == (f"{linked}:1", True)
    assert origin_of(herd, "Prefers tabs")["heading"] == f"{index}:4"
    assert printed(herd, "Prefers tabs") == [(index, 4, "- Prefers tabs")]
    assert "green build" not in herd.git("log", "-1", "--format=%B")


def test_an_item_is_followed_in_its_file_and_keeps_its_place_when_that_is_gone(herd):
    options = herd.importing()
    publish(herd, f"- Indents with tabs [source: sha256:{item_at(options, 4)['sha256']}]\n", *options)
    index = herd.sources / "MEMORY.md"
    index.write_text(f"Edited later\n{index.read_text()}")
    assert printed(herd, "Indents") == [(str(index), 5, "- Prefers tabs")]

    index.write_text("# Memory\n\n\n- Something private\n")
    ((path, line, text),) = printed(herd, "Indents")
    assert (path, line) == (str(index), 4) and "has since changed" in text
    index.unlink()
    origin = origin_of(herd, "Indents")
    assert (origin["heading"], origin["supported"]) == (f"{index}:4", None)


def test_a_secret_in_an_imported_file_is_not_printed(herd):
    (herd.sources / "deploys.md").write_text(f"Push with {TOKEN}\n")
    options = herd.importing()
    publish(herd, f"- Pushing takes a token [source: sha256:{item_at(options, 3)['item_id']}]\n", *options)
    shown = herd.ok("source", "Pushing").out + herd.ok("--json", "blame", "Pushing").out
    assert "Push with" in shown and TOKEN not in shown


@pytest.mark.parametrize("is_import", [False, True])
@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_an_invented_digest_is_refused(herd, is_import, flags):
    options = herd.importing() if is_import else []
    herd.script({"*": f"l2 - Fridays are quiet [source: {ref_of(HIGH)}] [source: {ref_of('made up')}]\n"})
    before = herd.state()
    said = herd.refused(*herd.reflect("athena", *options, *flags))
    assert "cites evidence that it was never given; nothing was published" in said
    assert ref_of("made up") in said and ref_of(HIGH) not in said
    assert herd.state() == before


def test_an_agent_may_repeat_an_outside_digest_and_cite_a_record_that_has_gone(herd):
    older = f"- The image is pinned [source: {ref_of('an image')}]\n"
    herd.commit({L2_PATH: older, L1_PATH: L1.replace(LOW, record("low", "It rained"))})
    herd.commit({path_of("boreas", 1): ""})
    publish(herd, f"{older}- It ships monthly [source: {ref_of('an image')}]\n- Warm up [source: {ref_of(LOW)}]\n")
    herd.ok("check")
