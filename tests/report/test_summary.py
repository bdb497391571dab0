"""What a report says of each entry, and of the store as a whole."""

import pytest

from tests import memories
from tests.projects.checkouts import make_checkout, remember
from tests.report.stores import OPS, SINCE, tangled
from tests.support import AEON_MEMORY, MEMORY


def summary_of(box):
    return [(problem["level"], problem["kind"], problem["text"]) for problem in box.json("report")["summary"]]


def test_a_sound_store_has_an_empty_summary(aeon):
    assert summary_of(aeon) == []


def test_a_folder_without_memory_is_not_called_sound(box):
    box.git("init", "-q")
    box.commit({"README.md": "A shop.\n"})
    assert [kind for _, kind, _ in summary_of(box)] == ["finding:no-memory"]


@pytest.mark.parametrize(("files", "level"), [({}, "warning"), (None, "note")], ids=["no-memory", "instructions"])
def test_a_checkout_says_that_its_private_memory_is_left_out(tmp_path, files, level):
    app = make_checkout(tmp_path / "app", files)
    memory = remember(app)
    text = "This report leaves out 1 other store of the project: Claude Code's private memory"
    assert summary_of(app) == [(level, "finding:not-checked", text)]
    app.ok("report", "-o", tmp_path / "page.html")
    assert memory.root.parent.name in app.ok("status").out
    page = (tmp_path / "page.html").read_text()
    assert "Marta" not in page
    assert memory.root.parent.name not in page


def test_a_note_that_cannot_be_read_is_not_called_sound(box):
    memories.start(box).commit({memories.KILN: "窯の温度は毎朝確認すること。\n".encode("shift_jis") * 5})
    assert any(memories.KILN in text for _, _, text in summary_of(box))


def test_the_summary_groups_repeats_and_puts_the_worst_first(box):
    tangled(box).append(OPS, "- See [one](one.md)\n- See [two](two.md)\n")
    assert summary_of(box) == [
        ("error", "finding:protected-removed", f"1 protected entry was removed ({MEMORY})"),
        ("error", "verdict:stale", "3 entries are stale, 1 of them in topic files"),
        ("error", "conflicts", "6 pairs of entries contradict each other"),
        ("warning", "verdict:stale", "2 entries are possibly stale"),
        ("warning", "finding:duplicate-entry", "1 entry repeats another"),
        ("warning", "finding:orphan-topic", "1 topic file is in no index, so an agent will not find it"),
        ("warning", "finding:dead-pointer", "2 links lead nowhere"),
    ]


def test_each_limit_that_is_broken_is_named_once(aeon):
    aeon.commit({MEMORY: AEON_MEMORY + "- " + "long " * 80 + "\n" * 50})
    assert summary_of(aeon) == [
        ("warning", "budget", f"{MEMORY} has a line over the limit of 300 characters"),
        ("note", "budget", f"{MEMORY} is over its limit of 50 lines"),
    ]
    assert aeon.json("report")["summary"][0]["next"] == "Shorten or split line 10."


def test_entries_that_the_host_cuts_off_are_an_error(box):
    memories.start(box).append(memories.INDEX, "".join(f"- Shelf {number} is full\n" for number in range(200)))
    text = "MEMORY.md is over its limit of 200 lines, so the agent does not see 2 entries"
    assert summary_of(box)[0] == ("error", "budget", text)


@pytest.mark.parametrize(
    ("config", "level", "ending"),
    [({"config.yaml": "memory: {}\n"}, "error", ", so the agent cannot add an entry"), ({}, "warning", "")],
    ids=["known", "assumed"],
)
def test_a_known_limit_past_which_the_host_refuses_writes_is_an_error(box, config, level, ending):
    box.git("init", "-q")
    box.commit({"memories/MEMORY.md": "The kiln is hot\n§\n" + "It cools slowly. " * 140, **config})
    assert summary_of(box) == [(level, "budget", f"memories/MEMORY.md is over its limit of 2,200 characters{ending}")]


def test_a_wiped_file_is_named_before_lesser_warnings(aeon):
    shelves = "".join(f"- Shelf {number} is full\n" for number in range(12))
    aeon.commit({OPS: shelves, MEMORY: AEON_MEMORY + "- " + "long " * 80 + "\n"})
    aeon.commit({OPS: ""})
    assert summary_of(aeon)[0] == ("warning", "finding:mass-loss", f"1 change lost much of the memory ({OPS})")


def test_verdicts_are_those_of_verify(box):
    reported = tangled(box).json("report")["entries"]
    keys = ("path", "line", "verdict", "certain", "reason", "evidence")
    for entry, verified in zip(reported, box.json("verify", ".")["entries"], strict=True):
        assert [entry[key] for key in keys] == [verified[key] for key in keys]
        assert (entry["fix"] and entry["fix"]["command"]) == verified["fix"]


def test_an_entry_has_the_last_day_on_which_it_was_confirmed(aeon):
    for day in ("2026-01-05", "2026-01-09"):
        aeon.commit({f"memory/logs/{day}.md": "### mail\n- The mail relay drops large attachments\n"}, day=day)
    aeon.ok("verify", "--keep", "newsletter")
    assert [entry["confirmed"] for entry in aeon.json("report")["entries"]] == [None, "2026-01-09", "2026-01-20"]


def test_entries_are_listed_though_they_cannot_be_verified(aeon):
    aeon.write({".memgit/config.toml": 'format = 1\n[verify]\naged_after_days = "soon"\n'})
    data = aeon.json("report")
    assert [entry["verdict"] for entry in data["entries"]] == ["unknown"] * 3
    assert data["summary"][0]["text"].startswith("The entries could not be verified")


def test_no_two_rows_share_an_anchor(box):
    tangled(box).append(OPS, "- Lunch is at noon\n")
    data = box.json("report", "--since", SINCE)
    anchors = [anchor for entry in data["entries"] for anchor in (entry["anchor"], *entry["former_anchors"])]
    anchors += [change["anchor"] for change in data["digest"]["forgotten"]]
    assert len(set(anchors)) == len(anchors)

    rows = {entry["anchor"]: (entry["path"], entry["section"], entry["text"]) for entry in data["entries"]}
    for change in data["digest"]["added"] + data["digest"]["changed"]:
        assert rows[change["anchor"]] == (change["path"], change["section"], change["text"])


def test_an_anchor_outlasts_a_rewording_a_move_and_the_entry(aeon):
    digests, relay, _ = aeon.json("report")["entries"]
    aeon.ok("edit", "4000", "Digests stay under 3500 characters")
    aeon.ok("forget", "mail relay")
    line = "- Digests stay under 3500 characters\n"
    aeon.commit({MEMORY: aeon.read().replace(line, ""), OPS: line})

    data = aeon.json("report")
    (moved,) = [entry for entry in data["entries"] if entry["path"] == OPS]
    assert {digests["anchor"], digests["id"]} <= set(moved["former_anchors"])
    assert [change["anchor"] for change in data["digest"]["forgotten"]] == [relay["anchor"]]


def test_what_init_adopted_is_no_change(box):
    assert memories.start(box).json("report")["digest"]["added"] == []
