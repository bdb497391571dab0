import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import memgit
from tests.commands.verify.conftest import log, verified
from tests.support import MEMORY, TOKEN

MIXED = """\
## Facts
- The newsletter has 691 subscribers as of 2026-01-04
- Tea is at four
- Backups run at 02:00 [source: logs/2026-01-03#work]
- The spring sale ends next Friday

## Open issues
- OPS-7: the nightly backup times out"""


@pytest.fixture
def mixed(store):
    return store(MIXED, d3="- Backups run at 02:00", d9="- OPS-7 is resolved", d11="### newsletter\n- Subscribers: 733")


def test_only_what_needs_attention_is_printed_worst_first(mixed):
    before = mixed.state()
    ids = [entry["id"] for entry in mixed.json("list")["entries"]]

    assert mixed.ok("verify").out == (
        "memory/MEMORY.md:8: stale: OPS-7 is resolved\n"
        f"  {ids[4]}  OPS-7: the nightly backup times out\n"
        "  logs/2026-01-09#work (2026-01-09)\n"
        "    | - OPS-7 is resolved\n"
        f"  fix: memgit forget {ids[4]} --reason 'finished, says logs/2026-01-09#work'\n\n"
        "memory/MEMORY.md:2: possibly stale: 691 subscribers is now 733\n"
        f"  {ids[0]}  The newsletter has 691 subscribers as of 2026-01-04\n"
        "  logs/2026-01-11#newsletter (2026-01-11)\n"
        "    | - Subscribers: 733\n"
        "  to read it all: memgit source 'logs/2026-01-11#newsletter'\n"
        f"  if it still holds: memgit verify --keep {ids[0]}\n\n"
        'memory/MEMORY.md:5: aged: it says "next Friday", and was written by 2026-01-05\n'
        f"  {ids[3]}  The spring sale ends next Friday\n"
        f"  if it still holds: memgit verify --keep {ids[3]}\n\n"
        "1 stale, 1 possibly stale, 1 aged, 1 supported, 1 unknown (no evidence for or against)\n"
    )
    assert mixed.state() == before


def test_json_has_every_entry_and_status_the_same_counts(mixed):
    result = mixed.json("verify")

    assert [entry["verdict"] for entry in result["entries"]] == ["stale", "unknown", "supported", "aged", "stale"]
    assert [entry["certain"] for entry in result["entries"]] == [False, False, False, False, True]
    assert result["entries"][2]["reason"] == "last confirmed on 2026-01-03"
    assert result["entries"][4]["evidence"] == [
        {"ref": "logs/2026-01-09#work", "date": "2026-01-09", "heading": "work", "lines": ["- OPS-7 is resolved"]}
    ]
    assert mixed.json("status")["verdicts"] == result["counts"]
    assert (
        "verify: 1 stale, 1 possibly stale, 1 aged, 1 supported, 1 unknown (no evidence for or against)\n"
        in mixed.ok("status").out
    )


def test_one_entry_is_shown_even_if_all_is_well(mixed):
    assert mixed.ok("verify", "Backups run").out.startswith("memory/MEMORY.md:4: supported: last confirmed on")
    assert "no entry" in mixed.refused("verify", "no such words")


def test_strict_fails_only_while_a_certain_finding_stands(mixed):
    assert mixed.run("verify", "--strict").status == 1
    mixed.ok(*shlex.split(verified(mixed, "OPS-7")["fix"])[1:])
    assert mixed.run("verify", "--strict").status == 0


def test_annotations_keep_a_log_line_as_text(store):
    box = store("- OPS-7 is open", d9="- OPS-7 is resolved: %0A::stop-commands::x")

    first, counts = box.ok("verify", "--format", "github").out.splitlines()

    assert first.startswith("::error file=memory/MEMORY.md,line=1,title=memgit stale::stale: OPS-7 is resolved%0Alogs/")
    assert "%250A::stop-commands" in first
    assert counts == "1 stale"


def test_of_a_long_line_the_deciding_part_is_shown_and_asked_about(store, tmp_path):
    filler = "The mail went out on time and tea was had. " * 40
    box = store("- OPS-7 is open", d9=f"- {filler}OPS-7 is resolved on staging. {filler}")

    (shown,) = [line for line in box.ok("verify").out.splitlines() if line.startswith("    | ")]
    box.ok("verify", "--questions", tmp_path / "questions.json")

    assert "OPS-7 is resolved on staging" in shown and len(shown) < 340
    assert "OPS-7 is resolved on staging" in (tmp_path / "questions.json").read_text()


def test_no_part_of_a_secret_in_a_long_heading_is_asked_about(store, tmp_path):
    box = store(f"## Deploy notes for the robot, using {TOKEN}\n- The sale ends tomorrow")

    box.ok("verify", "--questions", tmp_path / "questions.json")

    questions = (tmp_path / "questions.json").read_text()
    assert "Deploy notes for the robot" in questions
    assert TOKEN[:10] not in questions


def test_topic_files_are_covered_only_where_each_is_a_memory(store, home):
    box = store("- Tea is at four")
    box.commit({"memory/topics/sale.md": "- The sale ends tomorrow\n"})
    assert box.json("verify")["counts"]["aged"] == 0
    assert verified(box, "memory/topics/sale.md")["verdict"] == "aged"

    folder = home / ".claude/projects/-shop/memory"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Sale](sale.md)\n")
    (folder / "sale.md").write_text("The sale ends tomorrow\n")
    assert box.json("-C", folder, "verify")["counts"]["aged"] == 1


def test_a_folder_without_git_is_verified_too(box):
    box.write({MEMORY: "- OPS-7 is open\n", log(9): "### work\n- OPS-7 is resolved\n"})
    subprocess.run(verified(box)["fix"], shell=True, cwd=box.root, env=box.env(), check=True, capture_output=True)
    assert box.texts() == ["OPS-7 is resolved (was open)"]


def test_no_memory_is_not_called_healthy(box):
    ran = box.run("verify", "--strict")
    assert (ran.status, ran.out) == (1, "0 entries\n")
    assert "no memory was found" in ran.err

    box.write({MEMORY: "# Memory\n"})
    assert box.ok("verify", "--strict").err == ""


@pytest.mark.parametrize(("target", "count"), [(".", 2), ("memory/topics/", 1), ("{root}/memory/MEMORY.md", 1)])
def test_a_path_may_be_a_folder_or_absolute(store, target, count):
    box = store("- Tea is at four.")
    box.commit({"memory/topics/mail.md": "- Mail is slow\n"})
    assert len(memgit.Store(box.root).verify(Path(target.format(root=box.root))).entries) == count


def test_a_log_s_line_does_not_confirm_itself(store):
    assert verified(store("", d9="- Tea is at four"), log(9))["verdict"] == "unknown"


def test_keep_covers_a_lost_file_across_its_commit_and_no_other(store):
    box = store("- Run `bin/a.sh` and then `bin/b.sh`")
    box.commit({"bin/a.sh": "a\n", "bin/b.sh": "b\n"})
    box.git("rm", "-q", "bin/a.sh")
    box.ok("verify", "--keep", "Run")
    box.commit()
    assert verified(box)["verdict"] == "supported"

    box.git("rm", "-q", "bin/b.sh")
    assert verified(box)["verdict"] == "broken"


def test_a_fix_names_the_store_and_the_very_entry(store, tmp_path):
    box = store("## Staging\n- Port: 8443\n\n## Billing\n- Port: 8443", d9="- Billing port changed from 8443 to 9443")
    elsewhere = type(box)(tmp_path / "elsewhere")

    kept, stale = elsewhere.json("-C", box.root, "verify")["entries"]
    elsewhere.ok(*shlex.split(stale["fix"])[1:])

    assert kept["verdict"] != "stale"
    assert box.texts() == ["Port: 8443", "Port: 9443 (was 8443)"]


def test_a_protected_entry_gets_no_command(store):
    entry = verified(store("- [rule] Staging uses port 8443", d9="- Moved staging from port 8443 to port 9443"))
    assert (entry["verdict"], entry["certain"], entry["fix"]) == ("stale", False, None)


def test_secrets_are_neither_printed_nor_put_in_a_command(store):
    box = store(f"- OPS-7 is open, try {TOKEN}", d9=f"- OPS-7 is resolved, with {TOKEN}")
    assert verified(box)["fix"] is None
    for style in (["--json"], ["--format", "github"], []):
        assert TOKEN[:20] not in box.ok("verify", *style).out


def test_a_reason_does_not_quote_a_password_without_its_label(store):
    old, new = "Xk29" + "fj3Lq8Zw", "Qv81" + "mz7Rt4Yp"
    box = store(f"- Staging password: {old}", d9=f"- Staging password: {new} (was {old})")
    out = box.ok("verify").out
    assert out.startswith("memory/MEMORY.md:1: possibly stale: a later log says otherwise")
    assert old not in out and new not in out


def test_one_confirmed_sentence_does_not_support_the_others(store):
    box = store("- OPS-7 is open. The mail relay is in Oslo.", d9="- Open issues: OPS-7")
    assert verified(box)["reason"] == "a part of it was confirmed on 2026-01-09"
    assert verified(box)["verdict"] == "unknown"


def test_a_kept_finding_does_not_hide_a_new_one_of_another_kind(store):
    box = store("- OPS-7 is open. The shop has 1,284 stars.", d9="- OPS-7 is resolved")
    box.ok("verify", "--keep", "OPS-7")
    box.commit({log(19): "### work\n- The shop has 1,341 stars\n"})
    assert verified(box)["reason"] == "1,284 stars is now 1,341"


def test_keep_holds_until_there_is_new_evidence(store):
    box = store("- OPS-7 is open", d9="- OPS-7 is resolved")
    memory = box.read()

    box.ok("verify", "--keep", "OPS-7")

    assert (box.ops(), box.read(), box.is_clean) == (["keep"], memory, True)
    assert verified(box)["reason"] == "checked by a person on 2026-01-20"
    assert box.ok("verify", "--keep", "OPS-7").out == "already kept\n"
    box.commit({log(19): "### other\n- Tea was late\n"})
    box.ok("rotate")
    assert box.run("verify", "--strict").status == 0
    box.commit({log(20): "### work\n- Closed OPS-7 for good\n"})
    assert verified(box)["verdict"] == "stale"


def test_keep_is_for_one_place_and_can_be_undone(store):
    box = store("## Shop\n- The sale ends tomorrow\n\n## Blog\n- The sale ends tomorrow")

    run = box.json("verify", "--keep", f"{MEMORY}:2")["run"]
    assert [entry["verdict"] for entry in box.json("verify")["entries"]] == ["supported", "aged"]

    box.ok("undo", run)
    assert box.json("verify")["counts"]["aged"] == 2


def test_keep_refuses_what_it_cannot_record(store):
    box = store("- The sale ends tomorrow")
    assert "leave out the other argument" in box.refused("verify", MEMORY, "--keep", "sale", status=2)

    box.ok("verify", "--keep", "sale")
    (key,) = json.loads(box.read(".memgit/checked.json")).keys() - {"format"}
    box.commit({".memgit/checked.json": json.dumps({key: 7})})
    assert ".memgit/checked.json" in box.refused("verify")
    assert "entries were not verified" in box.ok("status").err


def test_a_judge_gets_the_uncertain_findings_and_changes_only_the_report(mixed):
    asked = []

    def judge(request):
        asked.extend(question["evidence"] for question in request["questions"])
        choices = ["outdated", "current"]
        pairs = zip(request["questions"], choices, strict=True)
        return {"answers": [{"id": question["id"], "choice": choice, "items": []} for question, choice in pairs]}

    before = mixed.state()
    entries = memgit.Store(mixed.root).verify(judging=memgit.Judging(judge)).entries

    assert [evidence["lines"] for evidence in asked] == [["logs/2026-01-11#newsletter: - Subscribers: 733"], []]
    assert (entries[0].verdict, entries[0].certain) == ("stale", False)
    assert entries[0].reason.endswith("and the judge agrees")
    assert entries[3].verdict == "unknown"
    assert mixed.state() == before


def test_strict_exits_3_only_if_a_judge_leaves_questions_open(store, tmp_path):
    box = store("- The sale ends tomorrow")
    silent = "cmd:" + shlex.join([sys.executable, "-c", "print('{\"answers\": []}')"])

    assert box.run("verify", "--strict").status == 0
    assert box.run("verify", "--strict", "--judge", silent).status == 3
    box.ok("verify", "--questions", tmp_path / "questions.json")
    assert len(json.loads((tmp_path / "questions.json").read_text())["questions"]) == 1
