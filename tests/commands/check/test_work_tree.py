"""`check` on the work tree: each rule, the settings, the repairs and the output."""

import re
import subprocess

import pytest

from memgit import Store
from tests.support import AEON_MEMORY, MEMORY, TOKEN, Sandbox

LOG = "memory/logs/2026-01-19.md"
LOG_TEXT = "# 2026-01-19\n\n### deploy\n- Staging moved to port 80\n- ok\n\n### digest\n- Sent to nine readers\n- ok\n"
CONFIG = ".memgit/config.toml"
CONFLICT = "<<<<<<< HEAD\n- tea\n=======\n- coffee\n>>>>>>> other\n"
RULE = "- [rule] Never push on Fridays\n"


def facts(count):
    return "".join(f"- fact {n}\n" for n in range(count))


def found(box, *options, **keywords):
    """Return each finding as "level code", after checking that the exit status agrees with them."""
    ran = box.run("--json", "check", *options, **keywords)
    findings = [f"{finding['level']} {finding['code']}" for finding in ran.json["findings"]]
    assert ran.status == (not ran.json["ok"]) == any(finding.startswith("error") for finding in findings)
    return findings


def paste(box, text, folder=None):
    """Run the restoring command that `text` gives, in a shell."""
    command = re.search(r"restore it[^`]*`([^`]+)`", text)[1]
    done = subprocess.run(command, shell=True, cwd=folder or box.root, env=box.env(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def store(aeon):
    aeon.commit({LOG: LOG_TEXT, MEMORY: AEON_MEMORY + RULE})
    return aeon


def test_a_sound_store_has_no_findings_and_check_writes_nothing(store):
    store.append(MEMORY, "- Staging is on port 80 [source: logs/2026-01-19#deploy]\n")
    before = store.state()
    assert store.ok("check").out == "no findings\n"
    assert store.state() == before


@pytest.mark.parametrize(
    ("addition", "finding"),
    [
        (f"- Use {TOKEN}\n", "error secret"),
        ("- A fact [source: logs/2026-01-19#nothing]\n", "error source-missing"),
        (CONFLICT, "error conflict-marker"),
        (">>>>>>> other\n", "error conflict-marker"),
        ("\n## lessons learned\n- More\n", "error duplicate-heading"),
        ("- Digests stay under 4000 characters\n", "warning duplicate-entry"),
        ("- See [the notes](topics/none.md)\n", "warning dead-pointer"),
        (f"- {'long ' * 80}\n", "warning over-budget"),
    ],
)
def test_only_a_new_fault_can_fail(store, addition, finding):
    store.append(MEMORY, addition)
    assert found(store) == [finding]
    store.git("add", "-A")
    assert found(store, "--staged") == [finding]
    store.commit()
    assert found(store, "--range", "HEAD~..HEAD") == [finding]
    store.write({MEMORY: store.read().replace("## Lessons Learned\n", "## Lessons Learned\n- Unrelated\n")})
    assert found(store) == [finding.replace("error", "warning")]
    store.git("add", "-A")
    assert found(store, "--staged") == []


@pytest.mark.parametrize(
    "addition",
    [
        "\nA title\n=======\n",
        f"\n```\n{CONFLICT}```\n",
        "\n## A\n### Notes\n- None\n## B\n### Notes\n- None\n",
        "- The other project has `src/app.py`, a `README.md` and logs/YYYY-MM-DD.md\n",
        "- Its README now says `[Deutsch](README.de.md)` (README.de.md)\n",
        "- Logs are in [this folder](logs/), see also `README.md`\n",
        "- [2026-01-01] The backup ran well\n- [2026-01-02] The backup ran well\n",
    ],
)
def test_innocent_text_is_no_fault(store, addition):
    store.append(MEMORY, addition)
    assert found(store) == []


@pytest.mark.parametrize(
    "files",
    [
        {LOG: LOG_TEXT.replace("### deploy", "### deploy (first run)")},
        {LOG: LOG_TEXT.replace("port 80", "port 80, for now")},
        {LOG: LOG_TEXT.replace("- Sent to nine", "* **Sent** to  nine")},
        {LOG: LOG_TEXT.replace("moved to", "moved\n  to")},
        {LOG: "\ufeff---\ntype: Log\n---\n" + LOG_TEXT.replace("\n", "\r\n")},
        {LOG: None, "memory/logs/archive/2026-01.md": f"<!-- 2026-01-19.md -->\n{LOG_TEXT}"},
        {LOG: None, "memory/logs/archive/2026-01-19.md": LOG_TEXT},
        {LOG: None, "memory/logs/2026-01-18.md": LOG_TEXT},
    ],
)
def test_a_log_may_change_in_ways_that_lose_nothing(store, files):
    store.write(files)
    assert found(store) == []


@pytest.mark.parametrize(
    "text",
    [
        LOG_TEXT.replace("port 80", "port 8080"),
        LOG_TEXT.replace("Staging moved", "Staging never moved"),
        LOG_TEXT.replace("- ok\n", "", 1),
        LOG_TEXT.replace("### digest\n", ""),
        LOG_TEXT.rstrip() + "ay, not quite\n",
        "",
    ],
)
def test_a_log_may_not_lose_a_word(store, text):
    store.write({LOG: text})
    assert found(store) == ["error log-rewritten"]


@pytest.mark.parametrize("junk", [f"- Used {TOKEN}\n", "<<<<<<< HEAD\n=======\n>>>>>>> b\n", LOG_TEXT[14:]])
def test_a_secret_a_marker_or_a_repeated_section_may_leave_a_log(store, junk):
    store.commit({LOG: LOG_TEXT + junk})
    store.write({LOG: LOG_TEXT})
    assert found(store) == []


def test_entries_hidden_behind_a_comment_are_lost(store):
    store.commit({MEMORY: facts(20)})
    store.write({MEMORY: f"<!--\n{facts(20)}-->\n"})
    assert found(store) == ["error mass-loss"]


def test_entries_that_moved_to_a_topic_are_not_lost(store):
    store.commit({MEMORY: facts(20)})
    store.write({MEMORY: "- See topics/facts.md\n", "memory/topics/facts.md": facts(20)})
    assert found(store) == []


def test_a_read_only_file_may_not_change(box):
    box.write({"memories/MEMORY.md": "Fixed text\n", "memories/MEMORY-INDEX.md": "# Index\n"})
    box.ok("init", "--layout", "recall")
    box.append("memories/MEMORY.md", "More\n")
    assert found(box) == ["error read-only"]
    paste(box, box.refused("check") + box.run("check").out)
    box.write({"memories/recall/Fix-Mower-1.md": "# Mower\n"})
    assert found(box) == ["error recall-orphan"]


def test_a_hard_cap_fails_only_while_the_file_grows(hermes):
    hermes.append("memories/USER.md", "\n§\n" + "字" * 1400)
    assert found(hermes) == ["error over-budget"]
    hermes.ok("commit")
    hermes.write({"memories/USER.md": hermes.read("memories/USER.md")[:-5]})
    assert found(hermes) == ["warning over-budget"]


def test_a_retracted_claim_may_not_come_back(store):
    store.ok("forget", "mail relay", "--retract")
    store.append(LOG, "- The mail relay drops large attachments\n")
    assert found(store) == []
    store.append(MEMORY, "- The mail relay drops large attachments.\n")
    assert found(store) == ["error retracted"]
    store.ok("commit")
    assert found(store) == ["error retracted"]


def test_a_topic_is_an_orphan_unless_a_chain_of_mentions_reaches_it(store):
    topics = {"a": "- See [[b]]\n", "b": "- [c](my%20c.md)\n", "my c": "- End\n", "x": "- `y.md`\n", "y": "- `x.md`\n"}
    store.write({f"memory/topics/{name}.md": text for name, text in topics.items()})
    store.write({"memory/watched.md": "- A skill's own file\n"})
    store.append(MEMORY, "- Details are in topics/a.md\n")
    paths = [finding["path"] for finding in store.json("check")["findings"]]
    assert paths == ["memory/topics/x.md", "memory/topics/y.md"]


def test_a_pointer_to_an_archived_log_is_alive(store):
    store.append(MEMORY, f"- See `{LOG}`\n")
    store.commit()
    store.commit({LOG: None, "memory/logs/archive/2026-01.md": f"<!-- 2026-01-19.md -->\n{LOG_TEXT}"})
    assert found(store) == []


def test_a_folder_with_no_repository_is_checked_as_all_new(box):
    box.write({"MEMORY.md": f"- Use {TOKEN}\n"})
    assert found(box) == ["error secret"]
    assert "memgit init" in box.refused("check", "--staged")


@pytest.mark.parametrize(
    ("settings", "findings"),
    [
        ("", ["error conflict-marker", "warning duplicate-entry"]),
        ('off = ["conflict-marker"]', ["warning duplicate-entry"]),
        (
            'warn = ["conflict-marker"]\nerror = ["duplicate-entry"]',
            ["error duplicate-entry", "warning conflict-marker"],
        ),
    ],
)
def test_settings_give_each_code_its_weight(store, settings, findings):
    store.commit({CONFIG: f"format = 1\n[check]\n{settings}\n"})
    store.append(MEMORY, "- Write the spring newsletter\n\n" + CONFLICT)
    assert found(store) == findings
    store.ok("commit")
    assert bool(store.trailers("Memory-Violation")) == (not settings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ('off = ["secrets"]', "'secrets', which is not one of"),
        ('off = "secret"', "must be a list of strings"),
        ('off = ["secret"]\nwarn = ["secret"]', "more than one"),
        ("ignore = []", "[check] has off, warn, error"),
    ],
)
def test_a_bad_setting_is_named(store, settings, cause):
    store.write({CONFIG: f"[check]\n{settings}\n"})
    assert cause in store.refused("check")


@pytest.mark.parametrize(
    "options",
    [
        ("--staged", "--range", "a..b"),
        ("--staged", "--fix"),
        ("--accept", "--restore"),
        ("--range", ""),
        ("--range", "a..b..c"),
    ],
)
def test_options_that_cannot_go_together_are_refused(store, options):
    assert "hint:" in store.refused("check", *options, status=2)


DAMAGE = {
    "log deleted": ({LOG: None}, []),
    "log overwritten": ({LOG: "# 2026-01-19\n\n### late\n- Something new\n"}, ["Something new"]),
    "rule removed": ({MEMORY: AEON_MEMORY + facts(20) + "- Something new\n"}, ["Something new"]),
    "file gutted": ({MEMORY: AEON_MEMORY + RULE}, []),
    "file replaced": ({MEMORY: RULE + "- Something new\n"}, ["Something new"]),
}


@pytest.mark.parametrize("mode", ["work tree", "staged", "captured", "range"])
@pytest.mark.parametrize("kind", DAMAGE)
def test_the_restoring_command_works_and_keeps_later_writing(store, kind, mode):
    store.commit({MEMORY: AEON_MEMORY + RULE + facts(20)})
    start, entries = store.head, set(store.texts())
    files, fresh = DAMAGE[kind]
    store.write(files)
    options = {"staged": ["--staged"], "range": ["--range", f"{start}..HEAD"]}.get(mode, [])
    if mode == "staged":
        store.git("add", "-A")
    elif mode == "captured":
        store.ok("commit")
    elif mode == "range":
        store.commit()
    ran = store.run("check", *options)
    assert ran.status == 1
    paste(store, ran.out)
    if mode == "range":
        store.commit()
    assert found(store, *options) == []
    assert set(store.texts()) >= entries and store.read(LOG).startswith(LOG_TEXT)
    assert all(text in store.read() + store.read(LOG) for text in fresh)


def test_the_restoring_command_works_from_where_check_was_run(box, tmp_path):
    box.git("init", "-q")
    box.commit({f"my agent/{LOG}": LOG_TEXT})
    box.write({f"my agent/{LOG}": None})
    elsewhere = Sandbox(tmp_path / "elsewhere")
    paste(box, elsewhere.run("-C", box.root / "my agent", "check").out, elsewhere.root)
    assert box.is_clean


def test_a_captured_loss_fails_until_it_is_accepted(store):
    store.write({LOG: None})
    store.ok("add", "A later fact")
    assert found(store) == ["error log-deleted"]
    assert "would accept 1 violation" in (
        store.refused("check", "--accept", "--dry-run") + store.run("check", "--accept", "--dry-run").out
    )
    assert found(store, "--accept") == []
    assert store.json("status")["findings"] == []
    assert store.json("check", "--accept")["changes"] == []
    store.write({MEMORY: AEON_MEMORY})
    assert found(store) == ["error protected-removed"]


def test_accepting_commits_the_edit_but_never_a_secret(store):
    store.write({LOG: None})
    store.append(MEMORY, f"- Use {TOKEN}\n")
    assert found(store, "--accept") == ["error secret"]
    assert store.ops() == ["capture", "accept"]
    assert TOKEN not in store.git("log", "-p")


def test_a_loss_that_was_restored_stays_settled(store):
    store.write({MEMORY: AEON_MEMORY})
    store.ok("commit")
    store.ok("add", "A later fact")
    store.ok("check", "--restore")
    store.ok("forget", "Never push", "--protected")
    assert found(store) == []


def test_fix_mends_repeats_and_orphans_and_loses_no_entry(store):
    table = "## Runs\n| Day | Result |\n|---|---|\n"
    repeats = f"{table}| 1 | ok |\n\n## Lessons Learned\n- New lesson\n"
    repeats += "- The mail relay drops large attachments [source: ticket:7]\n"
    store.write({"memory/topics/lost.md": "- Detail\n"})
    store.append(MEMORY, f"\n{repeats}\n### Old\n- Old lesson\n\n{table}| 2 | ok |\n")
    before = store.state()
    assert store.run("check", "--fix", "--dry-run").out.count("would ") == 3
    assert store.state() == before
    assert found(store, "--fix") == []
    assert store.read() == (
        "# Memory\n*Last consolidated: 2026-01-18*\n\n## Lessons Learned\n- Digests stay under 4000 characters\n"
        "- The mail relay drops large attachments [source: ticket:7]\n- New lesson\n\n### Old\n- Old lesson\n\n"
        f"## Next Priorities\n- Write the spring newsletter\n{RULE}\n{table}| 1 | ok |\n| 2 | ok |\n"
    )
    assert "(lost.md)" in store.read("memory/topics/index.md")
    assert store.is_clean and store.json("check", "--fix")["changes"] == []


def test_fix_keeps_the_earliest_date_of_a_repeated_section_sign_entry(hermes):
    hermes.write({"memories/USER.md": "[2026-01-09][pref] Tea\r\n§\r\nOther\r\n§\r\n[2026-01-02][pref] Tea"})
    hermes.ok("check", "--fix")
    assert hermes.read("memories/USER.md") == "[2026-01-02][pref] Tea\r\n§\r\nOther"


def test_fix_leaves_a_conflict_to_a_person(store):
    store.append(MEMORY, "\n<<<<<<< HEAD\n## A\n- tea\n\n=======\n## A\n- coffee\n>>>>>>> other\n")
    text = store.read()
    assert "error conflict-marker" in found(store, "--fix")
    assert store.read() == text


def test_no_fault_of_upkeep_refuses_a_writer(store):
    store.commit({CONFIG: '[check]\nerror = ["dead-pointer", "duplicate-entry", "orphan-topic"]\n'})
    store.ok("add", "See [the notes](topics/none.md)")
    assert store.ops() == ["add"]


def test_a_finding_has_a_place_a_code_and_a_fix(store):
    store.append(MEMORY, "- Write the spring newsletter\n")
    assert store.ok("check").out == (
        'memory/MEMORY.md:11: warning: "Write the spring newsletter" is on line 9 too [duplicate-entry]\n'
        "  fix: `memgit check --fix` keeps the first, with the sources of both\n"
        "1 warning\n"
    )
    assert Store(store.root).check().findings[0].line == 11


def test_annotations_escape_what_they_quote_and_hide_secrets(box):
    box.git("init", "-q")
    text = f"- 100% ::stop-commands::x {TOKEN}\n"
    box.write({"a/MEMORY.md": "- `b,c:d`\n", "a/topics/x,y:\n::error::z.md": text * 2})
    ran = box.run("-C", "a", "check", "--format", "github", env={"GITHUB_ACTIONS": "true"})
    *annotations, summary = ran.out.splitlines()
    assert ran.status == 1 and TOKEN not in ran.out + ran.err and summary.startswith("2 errors")
    assert all(
        re.match(r"::(error|warning) file=a/topics/x%2Cy%3A%0A[^:,]+,line=\d,title=memgit [a-z-]+::", a)
        for a in annotations
    )
    assert "100%25" in ran.out and "%0AFix: " in ran.out


def test_fix_keeps_the_same_words_under_another_heading(store):
    store.append(MEMORY, "\n## Shop\n- Deploys need a green build\n\n## Blog\n- Deploys need a green build\n")
    text = store.read()
    shown = store.ok("check", "--fix").out
    assert f"`memgit forget {store.head[:10]}:{MEMORY}:16`" in shown
    assert store.read() == text


@pytest.mark.parametrize("left", ["", "### later\n- New\n"])
def test_restoring_does_not_bring_back_a_secret(store, left):
    store.commit({LOG: f"{LOG_TEXT}- Used {TOKEN} to deploy\n"})
    store.write({LOG: left})
    paste(store, store.run("check").out)
    assert store.read(LOG).startswith(f"{LOG_TEXT}- Used [secret hidden] to deploy\n") and left in store.read(LOG)
    assert found(store) == []


def test_a_file_too_large_to_read_does_not_hide_the_other_findings(hermes, monkeypatch):
    monkeypatch.setattr("memgit.store.files.MAX_FILE_BYTES", 1000)
    hermes.write({"skills/draw/model.bin": bytes(2000), "memories/USER.md": f"Uses {TOKEN}"})
    assert found(hermes) == ["error secret", "warning limit"]


def test_the_hint_to_accept_works_from_another_folder(store, tmp_path):
    store.write({LOG: None})
    hint = Sandbox(tmp_path).run("-C", "store", "check").err
    Sandbox(tmp_path).ok(*re.search(r"`memgit (.*)`", hint)[1].split())
    assert store.ops() == ["capture", "accept"]


def test_a_file_outside_a_sparse_checkout_is_not_deleted(store):
    store.commit({"tools/fire.sh": "", "tools/cool.sh": "", MEMORY: AEON_MEMORY + RULE + "- Run `tools/fire.sh`\n"})
    store.git("sparse-checkout", "set", "memory")
    assert not (store.root / "tools").exists()
    assert found(store) == []
    store.git("rm", "-q", "--sparse", "tools/fire.sh")
    assert found(store) == ["warning dead-pointer"]


def test_a_repair_that_has_no_room_names_its_file_without_a_line(box):
    index = "".join(f"- Shelf {number} is full\n" for number in range(200))
    box.write({"MEMORY.md": index, "lost.md": "- Detail\n"})
    box.ok("init", "--layout", "claude-code")
    said = box.ok("check", "--fix").out
    assert "MEMORY.md: warning: there is no room" in said and "None" not in said
