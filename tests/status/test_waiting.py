"""`status` shows what is queued, stale or expired."""

from tests.support import TOKEN


def skill(name, body="Run the script."):
    return {f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: How to {name}\n---\n\n{body}\n"}


def waiting(box):
    return {one["kind"]: one["names"] for one in box.json("status")["waiting"]}


def test_a_store_with_nothing_waiting_says_nothing_of_it(hermes):
    hermes.ok("recall", "event", "c1")
    assert hermes.json("status")["waiting"] == []
    assert hermes.ok("status").out.endswith("uncommitted: nothing\n")


def test_conversations_are_named_until_they_have_their_note_and_their_words_never(hermes):
    hermes.ok("recall", "event", "c1", "--prompt", "remember my cat is Miso")
    hermes.ok("recall", "event", "c2", "--ended")
    hermes.ok("recall", "event", "cron_3", "--ended")
    ran = hermes.ok("status")
    assert ran.out.splitlines()[-2:] == [
        "queued: 1 conversation with a request to remember (c1)",
        "queued: 1 conversation with a recall note due (c2)",
    ]
    assert ran.err.count("memgit recall due") == 1 and "Miso" not in ran.out + ran.err
    times = ("--start", "2026-01-20T09:00", "--end", "2026-01-20T09:05")
    hermes.ok("recall", "save", "Name-Cat", "--title", "Cat", "--summary", "Miso.", *times, "--conversation", "c1")
    assert waiting(hermes) == {"recall-notes": ["c2"]}


def test_pending_entries_are_counted_and_not_quoted(hermes):
    hermes.write({"episodes/.pending.md": f"memory\tThe van is diesel\n\nuser\tKey {TOKEN}\n"})
    assert waiting(hermes) == {"pending-entries": ["episodes/.pending.md:1", "episodes/.pending.md:3"]}
    assert "queued: 2 entries for the next gc" in hermes.ok("status").out


def test_skills_go_from_idle_to_stale_and_claims_expire(hermes):
    hermes.write(skill("deploy") | skill("browse", "The browser tool does not work."))
    hermes.ok("skills", "sweep")
    hermes.ok("skills", "pin", "browse")
    assert waiting(hermes) == {}
    hermes.today = "2026-03-01"
    expired = {"expired-claims": ["skills/browse/SKILL.md:6"]}
    assert waiting(hermes) == {"idle-skills": ["deploy"], **expired}
    hermes.ok("skills", "sweep")
    before = hermes.state()
    assert waiting(hermes) == {"stale-skills": ["deploy"], **expired}
    assert hermes.state() == before
    hermes.append(".memgit/config.toml", "\n[skills]\nenabled = false\n")
    assert waiting(hermes) == {}


def test_a_damaged_sidecar_is_a_warning_and_hides_nothing_else(hermes):
    hermes.write(skill("deploy") | {"skills/.usage.json": "{", "episodes/.pending.md": "memory\tThe van is diesel\n"})
    ran = hermes.ok("status")
    assert "skills and claims could not be read" in ran.err and "queued: 1 entry" in ran.out


def test_what_is_cached_of_claims_follows_the_day_confirmations_and_edits(hermes):
    hermes.write(skill("browse", "The browser tool does not work."))
    for day in ("2026-01-20", "2026-03-01"):
        hermes.today = day
        assert waiting(hermes) == {}
    hermes.ok("commit")
    hermes.today = "2026-03-02"
    assert waiting(hermes) == {}
    hermes.today = "2026-03-20"
    assert waiting(hermes) == {"expired-claims": ["skills/browse/SKILL.md:6"]}
    hermes.write(skill("browse", "Open the page.\n\nThe browser tool does not work."))
    assert waiting(hermes) == {"expired-claims": ["skills/browse/SKILL.md:8"]}
    [claim] = hermes.json("skills", "claims")["claims"]
    hermes.ok("skills", "claims", "--confirm", claim["id"])
    assert waiting(hermes) == {}


def test_a_queue_record_that_cannot_be_opened_is_a_warning(hermes):
    hermes.ok("recall", "event", "c1", "--ended")
    [folder] = hermes.root.glob(".git/memgit/recall/*")
    (folder / "other.json").mkdir()
    found = hermes.json("status")
    assert ([finding["code"] for finding in found["findings"]], len(found["waiting"])) == (["bad-queue"], 1)
