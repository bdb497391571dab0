"""`blame` and `review` show what a correction rests on, and pass nothing else off as that."""

import shlex

import pytest

from tests.support import AEON_MEMORY, MEMORY

FACT = "The nightly export of invoices is pushed to `oldco/exports` by the billing worker"
NO_EVIDENCE = "that is no evidence for the last change"


def test_the_fix_of_a_renamed_path_records_the_commit_and_writes_no_tag(box):
    box.git("init", "-q")
    box.commit({"tools/pack.sh": "echo packing\n", "AGENTS.md": "- Pack with `tools/pack.sh`\n"})
    box.commit({"tools/pack.sh": None, "tools/bundle.sh": "echo packing\n"})
    reason = f"renamed in commit:{box.git('rev-parse', 'HEAD')[:12]}"
    box.ok("init")
    (entry,) = box.json("verify")["entries"]
    box.ok(*shlex.split(entry["fix"])[1:])
    assert box.read("AGENTS.md") == "- Pack with `tools/bundle.sh`\n"
    assert f"reason   {reason}\n" in box.ok("blame", "bundle").out
    assert f"its commit says: {reason}\n" in box.ok("review").out


@pytest.mark.parametrize(
    ("was", "now", "is_evidence"), [("oldco", "newco", False), ("oldco", "exports", False), ("typo", "oldco", True)]
)
def test_an_inferred_origin_is_evidence_of_a_change_only_if_it_has_the_new_words(aeon, was, now, is_evidence):
    memory = f"{AEON_MEMORY}- {FACT.replace('oldco', was)}\n"
    aeon.commit({"memory/logs/2026-01-05.md": f"### billing\n- {FACT}\n", MEMORY: memory})
    aeon.ok("init")
    aeon.ok("review", "--accept")
    aeon.ok("edit", "nightly export", FACT.replace("oldco", now))
    in_full = aeon.ok("blame", "nightly export").out
    assert "from logs/2026-01-05#billing" in in_full
    assert (NO_EVIDENCE in in_full) != is_evidence
    assert (NO_EVIDENCE in aeon.ok("blame").out) != is_evidence
    assert ("from logs/2026-01-05#billing" in aeon.ok("review").out) == is_evidence
