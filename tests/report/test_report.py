import json
import re
from datetime import date

import pytest

from memgit import Store
from memgit.store.layouts import LAYOUTS, Role
from tests.support import AEON_MEMORY, MEMORY, TOKEN

PAGE = "memgit-report.html"
NEWSLETTER = "- Write the spring newsletter\n"


def data_in(page):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', page)[1])


def digest_of(box, *options):
    digest = box.json("report", *options)["digest"]
    parts = (digest[key] for key in ("added", "changed", "forgotten"))
    return [(change["action"], change["text"], change["was"]) for part in parts for change in part]


def test_report_writes_a_page_and_captures_nothing(aeon):
    aeon.append(MEMORY, "- Renew the domain\n")
    head = aeon.head
    assert aeon.ok("report").out == f"{PAGE}\n"
    assert (aeon.head, aeon.git("status", "--porcelain")) == (head, f" M {MEMORY}\n?? {PAGE}")
    data = data_in(aeon.read(PAGE))
    assert [entry["age_days"] for entry in data["entries"]] == [19, 19, 19, None]
    assert [(change["text"], change["commit"]) for change in data["digest"]["added"]] == [("Renew the domain", None)]


def test_the_page_the_printed_page_and_json_hold_the_same(aeon):
    aeon.append(MEMORY, "- ::error::部署 ##[group] \x1b[31m \x9b </script>\n")
    before = aeon.state()
    printed, data = aeon.ok("report", "-o", "-", env={"GITHUB_ACTIONS": "true"}).out, aeon.json("report")
    assert aeon.state() == before
    assert data_in(printed) == data
    assert not re.search(r"[\x1b\x9b]|##\[|^\s*::", printed, re.MULTILINE)
    assert aeon.json("report", "-o", "out/week.html")["output"] == "out/week.html"
    assert aeon.read("out/week.html") == printed


def test_the_api_writes_only_when_given_a_file(aeon):
    before = aeon.state()
    found = Store(aeon.root, today=date(2026, 1, 20)).report(since=date(2026, 1, 1))
    assert (found.output, len(found.digest.added), aeon.state()) == (None, 3, before)


def test_sizes_are_those_at_the_end_of_each_day(aeon):
    aeon.commit({MEMORY: AEON_MEMORY + "- a passing thought\n"}, day="2026-01-03")
    aeon.commit({MEMORY: AEON_MEMORY + "- 部署\n"}, day="2026-01-03")
    aeon.commit({MEMORY: None}, day="2026-01-05")
    aeon.commit(
        {MEMORY: AEON_MEMORY, ".memgit/config.toml": "format = 1\n[budget]\nmax_bytes = 150\n"}, day="2026-01-07"
    )
    aeon.append(MEMORY, "- new\n")
    size, base = aeon.json("report")["sizes"][0], len(AEON_MEMORY)
    assert (size["unit"], size["used"], size["limit"]) == ("bytes", base + 6, 150)
    assert dict(size["points"]) == {
        "2026-01-01": base,
        "2026-01-03": base + 9,
        "2026-01-05": 0,
        "2026-01-07": base,
        "2026-01-20": base + 6,
    }


def test_sizes_stay_in_order_when_a_clock_was_wrong(aeon):
    for n, day in enumerate(("2031-01-01", "2026-01-09", "2026-01-04"), 1):
        aeon.commit({MEMORY: AEON_MEMORY + "- more\n" * n}, day=day)
    days = [day for day, _ in aeon.json("report")["sizes"][0]["points"]]
    assert days == ["2026-01-01", "2026-01-04", "2026-01-20"]


def test_the_digest_folds_the_changes_of_each_entry(aeon):
    aeon.today = "2026-01-10"
    aeon.ok("add", "Staging uses port 8443")
    aeon.ok("edit", "8443", "Staging uses port 9443")
    aeon.ok("edit", "4000", "Digests stay under 3800 characters")
    aeon.ok("edit", "3800", "Digests stay under 3500 characters")
    aeon.ok("forget", "newsletter")
    aeon.ok("forget", "mail relay")
    aeon.ok("undo", aeon.head)
    aeon.ok("add", "Renew the domain")
    aeon.ok("forget", "domain")
    assert digest_of(aeon, "--since", "2026-01-10") == [
        ("added", "Staging uses port 9443", None),
        ("edited", "Digests stay under 3500 characters", "Digests stay under 4000 characters"),
        ("removed", "Renew the domain", None),
        ("removed", "Write the spring newsletter", None),
    ]
    assert [change["passing"] for change in aeon.json("report")["digest"]["forgotten"]] == [True, False]
    aeon.today = "2026-03-01"
    assert digest_of(aeon, "--since", "2026-01-11") == []
    assert aeon.json("report")["digest"]["since"] == "2026-01-04"


def test_a_move_on_a_merged_branch_is_a_change_on_the_day_of_the_merge(aeon):
    aeon.git("switch", "-qc", "side")
    aeon.commit({MEMORY: AEON_MEMORY.replace(NEWSLETTER, ""), "memory/topics/plans.md": NEWSLETTER}, day="2026-01-02")
    aeon.git("switch", "-q", "main")
    aeon.git("merge", "-q", "--no-ff", "-m", "merge", "side", day="2026-01-12")
    (change,) = aeon.json("report", "--since", "2026-01-10")["digest"]["changed"]
    assert (change["action"], change["date"]) == ("moved", "2026-01-12")
    assert (change["was_in"], change["path"]) == (f"{MEMORY} › Next Priorities", "memory/topics/plans.md")


def test_conflicts_and_findings_are_those_of_resolve_and_check(aeon):
    lines = "- Staging uses port 8443\n- Staging uses port 9443\n- Cron is hourly [source: logs/2026-01-02#none]\n"
    aeon.commit({MEMORY: AEON_MEMORY + lines})
    data = aeon.json("report")
    assert [len(conflict.pop("offers")) for conflict in data["conflicts"]] == [2]
    assert [finding.pop("offer") for finding in data["findings"]] == [None]
    assert data["conflicts"] == aeon.json("resolve", "--dry-run")["conflicts"] != []
    assert data["findings"] == aeon.run("check", "--json").json["findings"] != []


def test_damaged_state_is_a_finding_and_the_rest_is_still_shown(aeon):
    aeon.write({".memgit/compatible.json": "{"})
    data = aeon.json("report")
    assert "bad-state" in [finding["code"] for finding in data["findings"]]
    assert len(data["entries"]) == 3


def test_no_secret_reaches_the_page_from_memory_history_or_evidence(aeon):
    log = f"## deploy\n- The deploy key is {TOKEN} now\n"
    text = f"- The deploy key is {TOKEN} [source: logs/2026-01-15#deploy]\n- Old token {TOKEN}\n"
    aeon.commit({MEMORY: AEON_MEMORY + text, "memory/logs/2026-01-15.md": log}, message=f"use {TOKEN}")
    aeon.write({MEMORY: aeon.read().replace(f"- Old token {TOKEN}\n", "")})
    aeon.ok("report")
    assert "The deploy key is" in aeon.read(PAGE)
    assert TOKEN[4:20] not in aeon.read(PAGE) + aeon.ok("report", "--json").out


def test_the_page_names_no_folder_of_this_machine(aeon, tmp_path_factory, monkeypatch):
    aeon.commit({MEMORY: AEON_MEMORY + "- Cron is hourly\n" * 2 + "- " + "long " * 80})
    aeon.root = aeon.root.rename(aeon.root.with_name("it's here"))
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert any(str(aeon.root.parent) in (finding.fix or "") for finding in Store(aeon.root).check().findings)
    assert str(aeon.root.parent) not in Store(aeon.root).report().page


def test_a_shallow_clone_claims_no_additions_and_no_exact_ages(aeon, tmp_path):
    aeon.commit({MEMORY: AEON_MEMORY + "- Renew the domain\n"}, day="2026-01-18")
    data = aeon.clone(tmp_path / "shallow", "--depth=1").json("report")
    assert (data["shallow"], data["digest"]["added"]) == (True, [])
    assert {entry["complete"] for entry in data["entries"]} == {False}
    assert "shallow" in [finding["code"] for finding in data["findings"]]


@pytest.mark.parametrize("has_repository", [False, True])
def test_a_store_without_commits_has_entries_but_no_ages(box, has_repository):
    if has_repository:
        box.git("init", "-q")
    assert box.json("report")["entries"] == []
    box.write({MEMORY: AEON_MEMORY})
    data = box.json("report")
    assert [entry["age_days"] for entry in data["entries"]] == [None] * 3
    assert (data["commit"], data["digest"]["added"], data["sizes"][0]["used"]) == (None, [], len(AEON_MEMORY))
    assert "no-history" in [finding["code"] for finding in data["findings"]]


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gets_the_budgets_of_status_and_the_entries_of_list(box, layout):
    path = (layout.first(Role.HOT) or "core.md").replace("*", "scout")
    if not any(rule.limits for rule in layout.rules):
        box.write({".memgit/config.toml": f'[[files]]\nglob = "{path}"\nrole = "hot"\nmax_bytes = 900\n'})
    box.today = "2026-01-18"
    box.ok("init", "--layout", layout.name)
    box.commit({path: "Backups run at night\n"})
    box.today = "2026-01-20"
    data = box.json("report")
    assert [entry["text"] for entry in data["entries"]] == box.texts() == [c["text"] for c in data["digest"]["added"]]
    assert [(size["path"], size["used"], size["limit"]) for size in data["sizes"]] == [
        (budget["path"], budget["used"], budget["limit"]) for budget in box.json("status")["budgets"]
    ]
    assert path in [size["path"] for size in data["sizes"] if size["points"][0] == ["2026-01-18", size["used"]]]


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["-o", MEMORY], 1, "counts as memory"),
        (["-o", "memory/topics/new.md"], 1, "counts as memory"),
        (["-o", "README.md"], 1, "is not a page"),
        (["-o", "memory"], 2, "is a folder"),
        (["-o", "README.md/page.html"], 1, "README.md"),
        (["--since", "2026-02-30"], 2, "is not a date"),
        (["--since", "2026-02-01"], 2, "is in the future"),
        (["--json", "-o", "-"], 2, "give one of them"),
    ],
)
def test_bad_options_are_refused(aeon, options, status, words):
    assert words in aeon.refused("report", *options, status=status)


def test_past_sizes_are_measured_again_when_the_unit_changes(box):
    def points_under(limit):
        settings = f'format = 1\nlayout = "custom"\n[[files]]\nglob = "NOTES.md"\nrole = "hot"\n{limit} = 50\n'
        box.write({".memgit/config.toml": settings})
        (size,) = box.json("report")["sizes"]
        return [used for _, used in size["points"]]

    box.git("init", "-q")
    box.commit({"NOTES.md": "- One\n- Two\n"}, day="2026-01-05")
    assert points_under("max_bytes") == [12, 12]
    assert points_under("max_lines") == [2, 2]
