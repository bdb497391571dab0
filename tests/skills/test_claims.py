"""Negative claims. The sentences and their labels are model-written."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgit.skills.wording import _WORDINGS, MIN_CONFIDENCE, may_hold_claims, rate_claim
from tests.skills.support import later, skill
from tests.support import TOKEN

FILE = "skills/web/SKILL.md"
CLAIM = "The browser tool does not work."


@pytest.mark.parametrize(
    "sentence",
    [
        "browser tools do not work",
        "The `jq` command is unavailable.",
        "OAuth setup never succeeds",
        "Playwright **doesn’t** work here, so use curl.",
        "ffmpeg isn't installed.",
        "No internet access in the sandbox",
        "The staging API is down.",
        "Cannot reach the registry from this machine.",
        "Do not use the exporter; it is broken.",
        "`pip install` always fails behind the proxy",
        "Screenshots no\u00a0longer work.",
        "Browser tool broken",
        "Voice input has never worked.",
        "The scanner hasn't worked since the move.",
        "We can't reach the NAS.",
        "The viewer crashes on startup.",
        "The feed returns 403 every time.",
        "The feed always returns `429`.",
        "Uploads time out on every attempt.",
        "Every request to the mirror fails.",
        "The search API returns 500 from this machine.",
        "The database refuses connections.",
        "The viewer keeps dying.",
        "The mirror rejects every request.",
        "The user can't reach the VPN.",
        "XAI_API_KEY not set, so skip the search",
    ],
)
def test_claims_are_recognised(sentence):
    assert rate_claim(sentence) >= MIN_CONFIDENCE
    assert may_hold_claims(f"{sentence}\n§\nTea")


@pytest.mark.parametrize(
    "sentence",
    [
        "The browser tool works.",
        "If the browser tool does not work, use curl.",
        "Use curl when the API is unavailable.",
        "The command does not work without a token.",
        "Do not work on the main branch.",
        "Never run this command as root.",
        "Ana does not work on Fridays.",
        "The user does not work in Rust.",
        "She is not available for calls.",
        "Kim is not available on Mondays.",
        "The build fails every time the cache is cold.",
        "Tracing is not enabled by default.",
        "The API was not available last week.",
        "The tool is broken down into three steps.",
        "Skip any server that is unreachable.",
        "Why is it that the tool does not work?",
        'Reply "the tool is unavailable" and stop.',
        "It prints `command is not available`.",
        "The user does not like emoji.",
        "Ana never worked at a bank.",
        "The user has never worked with Docker.",
        "The export never worked until we raised the limit.",
        "If the viewer crashes on startup, clear its cache.",
        "The API returns 404 for an unknown id.",
        "The API returns 401 without a key.",
        "The API always returns 200.",
        "The API returns 500 results a page.",
        "You can't reach Ana by phone.",
        "No root access needed for this tool.",
        "A 403 means the token is missing a scope.",
        "Symptom: the exporter crashes on startup.",
        "The exporter does not work in CI, unless a key is set.",
        "The export command had never worked.",
        "Skip a plugin whose token is missing.",
        "The `sync` job then shows on the page as blocked.",
        "SKIPPED = not installed",
        "Use the mirror after confirming the API is unreachable.",
    ],
)
def test_advice_conditions_and_stories_are_not_claims(sentence):
    assert rate_claim(sentence) < MIN_CONFIDENCE


def claims(store):
    return store.json("skills", "claims")["claims"]


def answer(store, tmp_path, choice):
    questions = store.json("skills", "claims")["questions"]
    file = tmp_path / "answers.json"
    file.write_text(json.dumps({"answers": [{"id": q["id"], "choice": choice, "items": []} for q in questions]}))
    return store.json("skills", "claims", "--answers", file)


def test_a_claim_keeps_its_date_through_rewrapping_and_the_archive(hermes):
    hermes.commit({FILE: skill("web", "Open the page.\n\n```\ncurl is not installed\n```")})
    assert claims(hermes) == []
    later(hermes, 3).commit({FILE: skill("web", f"Open the page. {CLAIM}")})
    later(hermes, 9).commit({FILE: skill("web", "Open it. The browser tool\ndoes not work. Use curl.")})
    hermes.ok("skills", "archive", "web")
    assert claims(hermes) == []
    hermes.ok("skills", "restore", "web")
    hermes.append(FILE, "\nDocker is not installed.\n")
    before = later(hermes, 12).state()
    assert [claim["written"] for claim in claims(hermes)] == ["2026-01-23", "2026-02-01"]
    assert hermes.state() == before


def test_a_confirmed_claim_lives_again(hermes, tmp_path):
    hermes.commit({FILE: skill("web", CLAIM)})
    answer(later(hermes, 20), tmp_path, "confirm")
    assert (hermes.trailers("Memory-Judge"), hermes.read(FILE)) == (["answers"], skill("web", CLAIM))
    assert [later(hermes, day).json("skills", "claims")["claims"][0]["expired"] for day in (33, 34)] == [False, True]


@pytest.mark.parametrize(
    ("body", "left"),
    [
        (f"Open it. {CLAIM} Use curl.", "Open it. Use curl."),
        ("Open it. The browser tool\ndoes not work.", "Open it."),
        (f"- One\n- {CLAIM}\n- Two", "- One\n- Two"),
        (f"- One\n  - {CLAIM}\n  - Two", "- One\n  - Two"),
        (f"- {CLAIM}\n  Use curl.", "- Use curl."),
        (f"- {CLAIM} Keep this. Docker is not installed.", "- Keep this."),
        (f"- Keep. {CLAIM} [source: issue:4]", "- Keep. [source: issue:4]"),
        ("1. Build.\n2. Run `up --all` (the hook is broken).\n3. Tag.", "1. Build.\n2. Run `up --all`.\n3. Tag."),
        ("Run `up; down` by hand because the hook\nis broken.", "Run `up; down` by hand."),
        ("2. Roll out with `up`, since the hook is broken.", "2. Roll out with `up`."),
        ("Ship the app, then the docs, the hook is broken.", "Ship the app, then the docs."),
        ("Keep. Mail is late because the hook is broken.", "Keep."),
        ("Run `up` by hand — the hook is broken.", "Run `up` by hand."),
        ("Run `up` (it is slow to start; the hook is broken) at noon.", "Run `up` (it is slow to start) at noon."),
        ("Use curl and not the viewer, which is broken.", "Use curl and not the viewer."),
        ("The hook is broken, so run `up` by hand.", "As a fallback, run `up` by hand."),
        ("The hook is broken; use `up` instead.", "As a fallback, use `up` instead."),
        ("Never wipe the disk, because the backup tool is broken.", "Never wipe the disk."),
        ("Never paste keys (the scanner is broken).", "Never paste keys."),
        ("Do not run `wipe`; the backup tool is broken.", "Do not run `wipe`."),
        ("The API is unavailable, so do not merge.", "Do not merge."),
        ("Keep. The hook is broken, so do not use it.", "Keep."),
        ("Keep. Avoid the hook, since the hook is broken.", "Keep."),
        ("2. Skip lint (lint is broken) and run `up`.", "2. Skip lint and run `up`."),
        ("2. Save the data, the hook is broken, then run `up`.", "2. Save the data, then run `up`."),
        ("The key is in `vault` and the CLI does not work.", "The key is in `vault`."),
        ("Keep. The new mail hook and the CLI do not work.", "Keep."),
        ("Keep. The CLI cannot run and write files here.", "Keep."),
        ("In CI, Docker is not available; use `up`.", "In CI, as a fallback, use `up`."),
        ("Never run `reset`; it is broken and wipes the disk.", "Never run `reset`."),
        ("Keep. Avoid `fetch`: always returns 403.", "Keep."),
        ("2. Release: `up` — the hook is broken.", "2. Release: `up`."),
        ("Use `hub` (v2, in `bin`, search does not work).", "Use `hub` (v2, in `bin`)."),
        ("Use `hub` (curl, wget and ssh are not installed).", "Use `hub`."),
        ("- **Viewer:** does not work here.\n  - waits 30s", "- **Viewer:**\n  - waits 30s"),
        (f'- Say "{CLAIM}" to them\n  - {CLAIM}', f'- Say "{CLAIM}" to them'),
        (f"- {CLAIM}\n  - {CLAIM}\n  - Two", "- Two"),
        (f"| A | B | C |\n|---|---|---|\n| x | {CLAIM} | Kim |", "| A | B | C |\n|---|---|---|\n| x |  | Kim |"),
        ("The hook is broken; builds are kept in `out`.", "Builds are kept in `out`."),
        ("Keep. The hook is broken, so nothing is ever sent.", "Keep."),
        ("Keep. The hook is broken; it sends an empty body.", "Keep."),
        ("Keep. Do not use the hook (it is broken).", "Keep."),
        (f"- One\n- {CLAIM}\n  - Two\n    - Deep\n  - Three\n- Four", "- One\n- Two\n  - Deep\n- Three\n- Four"),
        (f"- {CLAIM}\n\n  - Two", "- Two"),
        (f"1. One\n2. {CLAIM}\n   - Two\n   - Three\n3. Four", "1. One\n- Two\n- Three\n3. Four"),
        (f"- One\n  - {CLAIM}\n    - Two\n  - Three", "- One\n  - Two\n  - Three"),
        ("| A | B |\n|---|---|\n| x | Run `up` (the hook is broken) |", "| A | B |\n|---|---|\n| x | Run `up` |"),
        (f"| A | B |\n|---|---|\n| x | {CLAIM} |\n| y | z |", "| A | B |\n|---|---|\n| y | z |"),
    ],
)
def test_retiring_takes_out_only_the_claim(hermes, tmp_path, body, left):
    hermes.commit({FILE: skill("web", body).replace("\n", "\r\n")})
    assert answer(later(hermes, 14), tmp_path, "retire")["claims"] == []
    assert hermes.read(FILE) == skill("web", left).replace("\n", "\r\n")
    assert hermes.is_clean


@pytest.mark.parametrize(
    ("body", "note"),
    [
        (f"{CLAIM} Until then, push with `--force`.", "meant only while the claim held"),
        ("Keep. Do not use the hook; it is broken.", '"Do not use the hook" went with the claim'),
        ("Keep. The hook is broken — key in `vault`.", '"key in `vault`" went with the claim'),
        ("Run `up` (the hook is broken).", None),
    ],
)
def test_retiring_names_what_may_have_depended_on_the_claim(hermes, body, note):
    hermes.commit({FILE: skill("web", body)})
    findings = hermes.json("skills", "claims", "--retire", claims(hermes)[0]["id"])["findings"]
    assert [note in finding["message"] for finding in findings] == ([True] if note else [])


def test_a_claim_in_a_description_is_retired_unless_it_is_all_there_is(hermes):
    hermes.commit({FILE: skill("web", description=f"Fetch pages. {CLAIM}")})
    hermes.ok("skills", "claims", "--retire", claims(hermes)[0]["id"])
    assert hermes.read(FILE) == skill("web", description="Fetch pages.")
    hermes.commit({FILE: skill("web", description=CLAIM)})
    assert f"edit {FILE}:3 yourself" in hermes.refused("skills", "claims", "--retire", claims(hermes)[0]["id"])
    assert "no claim has the id" in hermes.refused("skills", "claims", "--confirm", "c0000000000")


def test_claims_in_memory_are_flagged_and_retired_but_rules_stay(box, tmp_path):
    rule = "[2025-12-01][rule] sudo is not available here"
    box.write({"memories/MEMORY.md": f"Tea\n§\n[2025-12-01][env] {CLAIM}\n§\n{rule}"})
    box.ok("init")
    assert box.ok("skills", "catalog").out.startswith("In memory:\n  - expired claim, unchecked since 2025-12-01")
    result = answer(box, tmp_path, "retire")
    assert [change["op"] for change in result["changes"]] == ["forget"]
    assert [finding["code"] for finding in result["findings"]] == ["not-retired"]
    assert box.read("memories/MEMORY.md") == f"Tea\n§\n{rule}"


def test_a_secret_in_a_claim_is_never_shown(box):
    box.git("init", "-q")
    box.commit({FILE: skill("web", f"The token {TOKEN} does not work.")})
    later(box, 14)
    for words in (["claims"], ["claims", "--json"], ["catalog"]):
        out = box.ok("skills", *words).out
        assert "does not work" in out
        assert TOKEN[4:12] not in out


@pytest.mark.parametrize("wording", _WORDINGS, ids=range(len(_WORDINGS)))
@settings(max_examples=40)
@given(data=st.data())
def test_the_quick_test_for_a_wording_misses_none_of_its_matches(wording, data):
    assert wording.is_cued(data.draw(st.from_regex(wording.pattern, alphabet=st.characters(max_codepoint=0x2020))))
