"""The lifecycle, with a test for each point of the proposal."""

import json

import pytest

from tests.skills.support import DEPLOY, USAGE, codes, later, skill, states, usage


def test_point_1_usage_is_kept_beside_the_skill_and_rides_in_the_next_commit(store):
    head = store.head
    for day, event in enumerate(["view", "use", "success", "patch"], 1):
        later(store, day).ok("skills", "record", "deploy", "--event", event)
    record = usage(store)["deploy"]
    assert [record[f"{key}_count"] for key in ("view", "use", "success", "patch")] == [1, 2, 1, 1]
    days = [record[f"last_{key}_at"][:10] for key in ("viewed", "used", "successful_apply", "patched")]
    assert days == ["2026-01-21", "2026-01-23", "2026-01-23", "2026-01-24"]
    assert (store.head, store.read(f"{DEPLOY}/SKILL.md")) == (head, skill("deploy"))
    store.ok("add", "Tea is at four")
    assert store.is_clean
    assert store.git("rev-parse", "HEAD^") == head


def test_point_2_a_skill_goes_stale_at_30_days_and_is_archived_at_90(store):
    for day, state in [(29, "active"), (30, "stale"), (89, "stale"), (90, "archived"), (900, "archived")]:
        later(store, day).ok("skills", "sweep")
        assert states(store) == {"deploy": state, "review": state}
    assert store.read("skills/.archive/deploy/SKILL.md") == skill("deploy")
    assert store.git("log", "-4", "--format=%s").splitlines() == [
        "memory: archive skill review",
        "memory: archive skill deploy",
        "memory: mark skill review stale",
        "memory: mark skill deploy stale",
    ]
    assert (store.trailers("Memory-Op"), store.trailers("Memory-Skill")) == (["skill"], ["review"])
    assert store.is_clean


def test_point_3_the_catalog_hides_stale_skills_or_puts_them_last(store):
    store.write({"skills/zip/SKILL.md": skill("zip"), "skills/old/SKILL.md": skill("old")})
    store.ok("skills", "pin", "review")
    store.ok("skills", "archive", "old")
    later(store, 40).ok("skills", "record", "zip")
    store.ok("skills", "sweep")
    shown = "- review: How to review\n- zip: How to zip\n"
    assert store.ok("skills", "catalog").out == shown
    assert store.ok("skills", "catalog", "--stale", "last").out == shown + "- deploy (stale): How to deploy\n"


def test_point_4_a_negative_claim_expires_is_flagged_and_becomes_a_question(store):
    later(store, 1).commit({f"{DEPLOY}/SKILL.md": skill("deploy", "The browser tool does not work. Use curl.")})
    assert later(store, 14).json("skills", "claims")["questions"] == []
    assert "expired" not in store.ok("skills", "catalog").out
    result = later(store, 15).json("skills", "claims")
    (claim,), (question,) = result["claims"], result["questions"]
    assert (claim["text"], claim["line"], claim["confidence"]) == ("The browser tool does not work.", 6, 0.75)
    assert (claim["written"], claim["expires"], claim["expired"]) == ("2026-01-21", "2026-02-04", True)
    assert list(question["choices"]) == ["confirm", "retire"]
    assert store.ok("skills", "catalog").out.splitlines()[1] == (
        '  - expired claim, unchecked since 2026-01-21; test before you rely on it: "The browser tool does not work."'
    )
    assert store.run("skills", "claims", "--strict").status == 3


def test_point_5_a_success_a_restore_and_a_mention_each_lead_back(store):
    later(store, 30).ok("skills", "sweep")
    for event in ("view", "use", "patch"):
        store.ok("skills", "record", "review", "--event", event)
    store.ok("skills", "sweep")
    assert states(store)["review"] == "stale"
    store.ok("skills", "record", "review", "--event", "success")
    assert (states(store)["review"], store.trailers("Memory-Skill")) == ("active", ["review"])

    assert later(store, 90).json("skills", "sweep")["suggestions"] == []
    store.ok("note", "chat", "The deploy-key was rotated")
    assert store.json("skills", "sweep")["suggestions"] == []
    ref = store.ok("note", "release", "We missed the `deploy` skill today.").out.strip()
    assert store.json("skills", "sweep")["suggestions"] == [{"name": "deploy", "source": ref}]

    for name in ("deploy", "review"):
        store.ok("skills", "restore", name)
    assert store.json("skills", "sweep")["changes"] == []
    assert states(store) == {"deploy": "active", "review": "active"}
    assert store.read(f"{DEPLOY}/SKILL.md") == skill("deploy")


@pytest.mark.parametrize("where", ["host", "memgit"])
def test_point_6_all_six_settings_work(store, where):
    own = store.read(".memgit/config.toml")

    def configure(**settings):
        pairs = [(key, json.dumps(value)) for key, value in settings.items()]
        if where == "host":
            store.write({"config.yaml": "skills:\n  lifecycle:\n" + "".join(f"    {k}: {v}\n" for k, v in pairs)})
        else:
            store.write({".memgit/config.toml": own + "[skills]\n" + "".join(f"{k} = {v}\n" for k, v in pairs)})

    store.commit({f"{DEPLOY}/SKILL.md": skill("deploy", "Docker is not installed here.")})
    configure(negative_claim_ttl_days=2)
    assert "expired claim" in later(store, 2).ok("skills", "catalog").out
    configure(negative_claim_ttl_days=2, revalidate_negative_claims=False)
    assert "expired claim" not in store.ok("skills", "catalog").out
    assert store.json("skills", "claims")["questions"] == []
    configure(stale_after_days=2, hide_stale_from_prompt=False)
    store.ok("skills", "sweep")
    assert "- deploy (stale)" in store.ok("skills", "catalog").out
    configure(stale_after_days=2, archive_after_days=5, enabled=False)
    assert later(store, 5).json("skills", "sweep")["changes"] == []
    assert store.ok("skills", "catalog").out == "- deploy: How to deploy\n- review: How to review\n"
    configure(stale_after_days=2, archive_after_days=5)
    store.ok("skills", "sweep")
    assert set(states(store).values()) == {"archived"}


def test_settings_come_from_memgit_then_the_lifecycle_then_the_curator(store):
    curator = "curator:\n  stale_after_days: 50\n  archive_after_days: 60\n"
    store.write({"config.yaml": curator})
    assert later(store, 49).json("skills", "sweep")["changes"] == []
    store.write({"config.yaml": curator + "skills:\n  lifecycle: {stale_after_days: '40'}\n"})
    assert len(store.json("skills", "sweep", "--dry-run")["changes"]) == 2
    store.append(".memgit/config.toml", "[skills.lifecycle]\nstale_after_days = 55\n")
    assert store.json("skills", "sweep")["changes"] == []
    store.write({"config.yaml": "skills:\n  lifecycle: {stale_after_days: soon}\n"})
    assert "skills.lifecycle.stale_after_days must be a whole number" in store.refused("skills", "sweep")


def test_both_thresholds_are_passed_in_one_commit(store):
    changes = later(store, 120).json("skills", "sweep")["changes"]
    assert [c["reason"] for c in changes] == [f"archive skill {n} (idle for 120 days)" for n in ("deploy", "review")]


def test_a_skill_without_a_record_ages_from_when_it_was_first_seen(box):
    box.git("init", "-q")
    box.commit({"skills/old/SKILL.md": skill("old")}, day="2020-01-01")
    box.ok("init")
    later(box, 20).commit({"skills/newer/SKILL.md": skill("newer")})
    later(box, 35).write({"skills/newest/SKILL.md": skill("newest")})
    box.ok("skills", "sweep")
    idle = {found["name"]: (found["idle_days"], found["state"]) for found in box.json("skills", "list")["skills"]}
    assert idle == {"old": (35, "stale"), "newer": (15, "active"), "newest": (0, "active")}


@pytest.mark.parametrize(
    ("reason", "files"),
    [
        ("pinned", {USAGE: '{"deploy": {"pinned": true, "state": "stale"}}'}),
        ("cron", {"cron/jobs.json": '{"jobs": [{"skill": "deploy", "enabled": false}]}'}),
        ("cron", {"cron/jobs.json": '[{"skills": ["/ops/deploy"]}]'}),
        ("cron", {"aeon.yml": "skills:\n  deploy: {enabled: true}\n  review: {enabled: false}\n"}),
        ("hub", {"skills/.hub/lock.json": '{"installed": {"deploy": {}}}'}),
        ("hub", {"skills/.hub/lock.json": '{"installed": {"x": {"install_path": "ops/deploy"}}}'}),
        ("built-in", {"skills/.bundled_manifest": "deploy:0\n", "config.yaml": "curator: {prune_builtins: false}"}),
        ("external", {"config.yaml": "skills: {external_dirs: [skills/ops]}"}),
        ("parent", {f"{DEPLOY}/canary/SKILL.md": skill("canary")}),
    ],
)
def test_exempt_skills_stay(store, reason, files):
    later(store, 400).write(files)
    store.ok("skills", "sweep")
    found = {found["name"]: (found["state"], found["exempt"]) for found in store.json("skills", "list")["skills"]}
    assert (found["deploy"], found["review"]) == (("active", reason), ("archived", None))
    assert "deploy is not archived" in store.refused("skills", "archive", "deploy")


def test_an_unpinned_skill_ages_again(store):
    store.ok("skills", "pin", "deploy")
    assert store.json("skills", "pin", "deploy")["changes"] == []
    store.ok("skills", "unpin", "deploy")
    later(store, 30).ok("skills", "sweep")
    assert states(store)["deploy"] == "stale"


@pytest.mark.parametrize("path", [USAGE, "cron/jobs.json", "skills/.hub/lock.json"])
def test_a_damaged_file_stops_the_sweep(store, path):
    later(store, 400).write({path: '{"deploy": '})
    assert f"{path} is damaged" in store.refused("skills", "sweep")


def test_a_date_that_cannot_be_read_means_keep(store):
    store.write({USAGE: json.dumps({"deploy": {"created_at": "2020-01-01", "last_used_at": "last week"}})})
    assert codes(store.json("skills", "sweep")) == ["bad-date"]
    assert states(store)["deploy"] == "active"


def test_bad_requests_change_nothing(store):
    assert "did you mean deploy?" in store.refused("skills", "record", "deplyo")
    assert "no skill is called" in store.refused("skills", "archive", "../memories")
    store.ok("skills", "archive", "review")
    assert "memgit skills restore review" in store.refused("skills", "pin", "review")
    before = later(store, 90).state()
    for words in (["sweep"], ["record", "deploy"], ["archive", "deploy"], ["restore", "review"], ["pin", "deploy"]):
        store.ok("skills", *words, "--dry-run")
    assert store.state() == before


def test_parallel_records_are_all_counted(store):
    for process in [store.spawn("skills", "record", "deploy") for _ in range(4)]:
        assert process.communicate()[1] == ""
    assert usage(store)["deploy"]["use_count"] == 4
