"""`diff`, entry by entry."""

import random
import re
from collections import Counter
from datetime import date

import pytest

import memgit
from tests.support import AEON_MEMORY, MEMORY, TOKEN

TOPIC = "memory/topics/mail.md"
DIGESTS = "Digests stay under 4000 characters"
RELAY = "The mail relay drops large attachments"


def changes(box, *versions):
    return [(entry["action"], entry["was"], entry["text"]) for entry in box.json("diff", *versions)["entries"]]


def shown(box, *versions):
    return re.sub(r"m[0-9a-f]{10}", "ID", box.ok("diff", *versions).out)


def test_outside_edits_are_shown_and_left_uncommitted(aeon):
    lessons = "## Lessons Learned\n- Digests stay under 3000 characters\n- Tea is at four\n  - Bring cups\n"
    aeon.write({MEMORY: lessons, TOPIC: f"# Mail\n- {RELAY}\n"})
    before = aeon.state(), aeon.git("count-objects")
    assert shown(aeon) == (
        "memory/MEMORY.md › Lessons Learned\n"
        "  ~ ID Digests stay under [-4000-]{+3000+} characters\n"
        "  + ID Tea is at four\n"
        "                - Bring cups\n"
        "\n"
        "memory/MEMORY.md › Next Priorities\n"
        "  - ID Write the spring newsletter\n"
        "\n"
        "memory/topics/mail.md › Mail\n"
        f"  > ID {RELAY}\n"
        "                (was in memory/MEMORY.md › Lessons Learned)\n"
        "\n"
        "1 added, 1 reworded, 1 moved, 1 removed\n"
    )
    aeon.ok("diff", "--patch")
    assert (aeon.state(), aeon.git("count-objects")) == before


def test_json_has_the_words_of_log(aeon):
    aeon.ok("edit", "--piece", "4000", "3000")
    (logged,) = aeon.json("log", "-n", 1)["commits"][0]["entries"]
    found = aeon.json("diff", "HEAD~1", "HEAD")
    (entry,) = found["entries"]
    assert entry.items() >= logged.items()
    assert (entry["old"]["text"], entry["new"]) == (DIGESTS, aeon.json("list")["entries"][0])
    assert (found["old_commit"], found["new_commit"]) == (aeon.git("rev-parse", "HEAD~1"), aeon.head)


def test_no_change_is_silent_and_one_outside_entries_is_mentioned(aeon):
    ran = aeon.ok("diff")
    assert (ran.out, ran.err) == ("", "")
    aeon.write({"memory/logs/2026-01-20.md": "### mail\n- Sent\n", "README.md": "No memory.\n"})
    assert aeon.ok("diff").err == "note: no entry changed; --patch shows what did, in 1 file\n"


def test_a_new_tag_is_marked(aeon):
    aeon.write({MEMORY: AEON_MEMORY.replace(DIGESTS, f"{DIGESTS} [source: pr:7]")})
    assert f"{DIGESTS} {{+[source: pr:7]+}}\n\n1 retagged\n" in shown(aeon)


def test_secrets_are_hidden_before_words_are_marked(aeon):
    table = "| Service | Password |\n|---|---|\n| mail | {} |\n"
    aeon.commit({TOPIC: f"- Deploy with {TOKEN} on Mondays\n\n" + table.format("Xk29" + "fjq8Lw")})
    aeon.write({TOPIC: f"- Deploy with {TOKEN[:-3]}xyz on Fridays\n\n" + table.format("Pv73" + "mzt5Qa")})
    assert "Deploy with [secret hidden] on [-Mondays-]{+Fridays+}\n" in shown(aeon)
    assert "| mail | [secret hidden] |\n                (what changed is hidden)\n" in shown(aeon)
    for options in ([], ["--json"], ["--patch"], ["--patch", "--json"]):
        assert not re.search("a1B2|fjq8|mzt5", aeon.ok("diff", *options).out)


def test_terminal_codes_are_not_printed(aeon):
    aeon.write({MEMORY: AEON_MEMORY.replace("4000", "\x1b[2J3000").replace("Learned", "\x1b[2J")})
    assert "\x1b" not in aeon.ok("diff").out + aeon.ok("diff", "--patch").out


def test_an_edit_to_other_words_is_a_rewording_in_either_direction(aeon):
    start = aeon.head
    aeon.ok("edit", DIGESTS, "Keep summaries brief")
    aeon.ok("edit", "Keep summaries", "Nobody reads past one screen")
    assert changes(aeon, start) == [("edited", DIGESTS, "Nobody reads past one screen")]
    assert changes(aeon, "HEAD", start) == [("edited", "Nobody reads past one screen", DIGESTS)]
    aeon.write({MEMORY: aeon.read().replace("one screen", "two screens")})
    assert changes(aeon, start) == [("edited", DIGESTS, "Nobody reads past two screens")]


def test_look_alikes_that_were_forgotten_and_added_are_no_rewording(aeon):
    start = aeon.head
    aeon.ok("forget", DIGESTS)
    aeon.ok("add", "Digests stay under 3000 characters")
    assert sorted(action for action, _, _ in changes(aeon, start)) == ["added", "removed"]


def test_what_came_and_went_or_went_and_came_is_no_change(aeon):
    start = aeon.head
    aeon.ok("add", "Tea is at four")
    aeon.ok("forget", "Tea is")
    aeon.ok("forget", RELAY)
    aeon.ok("undo", "HEAD")
    assert changes(aeon, start) == []


def test_the_same_words_under_two_headings_are_followed_apart(aeon):
    start = aeon.commit({TOPIC: "# Staging\n- Owner: Ana\n# Production\n- Port: 80\n"})
    aeon.ok("edit", f"{TOPIC}:2", "Port: 80")
    aeon.ok("edit", f"{TOPIC}:4", "Closed to the public")
    assert changes(aeon, start) == [
        ("edited", "Owner: Ana", "Port: 80"),
        ("edited", "Port: 80", "Closed to the public"),
    ]


def test_an_edit_on_a_merged_branch_is_followed(aeon):
    aeon.git("switch", "-qc", "side")
    aeon.ok("edit", DIGESTS, "Keep summaries brief")
    aeon.git("switch", "-q", "main")
    start = aeon.commit({TOPIC: "- Tea is at four\n"})
    aeon.git("merge", "-q", "--no-edit", "side")
    assert changes(aeon, start) == [("edited", DIGESTS, "Keep summaries brief")]


def test_two_branches_are_compared_as_they_are_or_from_where_they_parted(aeon):
    aeon.git("switch", "-qc", "side")
    aeon.ok("edit", "--piece", "4000", "3000")
    aeon.git("switch", "-q", "main")
    aeon.ok("edit", "--piece", "4000", "5000")
    on_main, on_side = (DIGESTS.replace("4000", size) for size in ("5000", "3000"))
    assert changes(aeon, "main", "side") == changes(aeon, "..side") == [("edited", on_main, on_side)]
    assert changes(aeon, "main...side") == [("edited", DIGESTS, on_side)]


def test_a_date_is_the_end_of_its_day(aeon):
    aeon.commit({TOPIC: "- Tea is at four\n"}, day="2026-01-05")
    aeon.commit({TOPIC: "- Tea is at five\n"}, day="2026-01-10")
    assert changes(aeon, "2026-01-04..2026-01-05") == [("added", None, "Tea is at four")]
    assert changes(aeon, "2026-01-05") == [("edited", "Tea is at four", "Tea is at five")]
    assert [text for _, _, text in changes(aeon, "2025-12-31")] == aeon.texts()
    emptied = memgit.Store(aeon.root).diff(date(2026, 1, 1), date(2025, 1, 1))
    assert [entry.action for entry in emptied.entries] == ["removed"] * 3


def test_before_the_first_commit_everything_is_added(box):
    box.write({MEMORY: AEON_MEMORY})
    assert "not in a git repository" in box.refused("diff")
    box.git("init", "-q")
    assert changes(box) == changes(box, "2026-01-05") == [("added", None, text) for text in box.texts()]


def test_a_shallow_clone_compares_what_it_has(aeon, tmp_path):
    aeon.commit({TOPIC: "- Tea is at four\n"}, day="2026-01-05")
    aeon.ok("edit", "Tea is", "Coffee only")
    clone = aeon.clone(tmp_path / "clone", "--depth=2")
    assert changes(clone, "2026-01-05") == [("edited", "Tea is at four", "Coffee only")]
    for version in ("2026-01-02", "HEAD~2"):
        assert "git fetch --unshallow" in clone.refused("diff", version)


def test_delimited_entries(hermes):
    hermes.write({"memories/USER.md": "Prefers long answers", ".env": "KEY=other\n"})
    assert shown(hermes) == "memories/USER.md\n  ~ ID Prefers [-short-]{+long+} answers\n\n1 reworded\n"
    assert hermes.json("diff")["paths"] == ["memories/USER.md"]


def test_files_that_git_has_no_text_of_are_named(aeon):
    aeon.write({".gitignore": "mail.md\n", TOPIC: "- Tea is at four\n"})
    (aeon.root / "memory/topics/link.md").symlink_to("../../README.md")
    found = aeon.json("diff")
    assert found["entries"] == []
    assert [finding["path"] for finding in found["findings"]] == ["memory/topics/link.md", TOPIC]


@pytest.mark.parametrize(
    ("versions", "status", "message"),
    [
        (["yesterday"], 1, "or a date such as 2026-01-05"),
        (["HEAD", ""], 1, "is not a commit"),
        (["--", "--output=x"], 1, "is not a commit"),
        (["HEAD..HEAD..HEAD"], 1, "is not a commit"),
        (["2020-01-01...HEAD"], 1, "no commit in common"),
        (["2026-02-30"], 2, "is not a date"),
        (["HEAD..HEAD", "HEAD"], 2, "names two versions already"),
        (["HEAD", MEMORY], 2, "is a path"),
        (["HEAD", "HEAD", "HEAD"], 2, "extra argument"),
    ],
)
def test_bad_versions_are_refused(aeon, versions, status, message):
    assert message in aeon.refused("diff", *versions, status=status)


def random_file(rng):
    """Few words, so that entries repeat, look alike and move."""
    lines = []
    for heading in rng.sample(["# Staging", "# Production", "## Ports", "## Ports"], rng.randint(0, 3)):
        lines.append(heading)
        for _ in range(rng.randint(0, 3)):
            text = rng.choice(["The web port is {}", "Backups run at {}", "Owner: team {}"]).format(rng.randint(1, 2))
            lines.append(f"- {text}{rng.choice(['', '', ' [source: pr:1]'])}")
    return "".join(f"{line}\n" for line in lines)


def take_random_step(box, rng, step):
    entries = box.json("list")["entries"]
    kind = rng.choice(["rewrite", "edit", "edit", "forget", "merge"]) if entries else "rewrite"
    if kind == "rewrite":
        box.commit({rng.choice([MEMORY, TOPIC]): random_file(rng)})
    elif kind == "merge":
        box.git("switch", "-qc", f"side{step}", "HEAD~1")
        box.commit({TOPIC: random_file(rng)})
        box.git("merge", "-q", "--no-commit", "-s", "ours", "@{-1}")
        box.commit({MEMORY: random_file(rng)})
    else:
        where = "{path}:{line}".format(**rng.choice(entries))
        text = rng.choice([f"Something else {step}", "The web port is 1"])
        box.run(kind, where, *([text] if kind == "edit" else []))


@pytest.mark.parametrize("seed", range(6))
def test_the_changes_always_lead_from_one_version_to_the_other(aeon, seed):
    rng = random.Random(seed)
    aeon.commit({MEMORY: random_file(rng), TOPIC: random_file(rng)})
    for step in range(8):
        take_random_step(aeon, rng, step)
    aeon.write({TOPIC: random_file(rng)})
    store = memgit.Store(aeon.root)
    commits = aeon.git("rev-list", "--all").split()
    listed = {version: store.list(at=version) for version in [*commits, None]}

    def contents(entries):
        return Counter((entry.path, entry.section, entry.text, entry.sources) for entry in entries)

    for _ in range(12):
        old, new = rng.choice(commits), rng.choice([*commits, None, None])
        found = store.diff(old, new).entries
        went = [change.old for change in found if change.old]
        came = [change.new for change in found if change.new]
        assert Counter(went) <= Counter(listed[old])
        assert Counter(came) <= Counter(listed[new])
        assert contents(listed[old]) - contents(went) == contents(listed[new]) - contents(came)
        assert all(contents([change.old]) != contents([change.new]) for change in found if change.old and change.new)
