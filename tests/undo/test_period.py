"""`undo --to`, and the commands that are offered for the changes of a period."""

import random
import shlex
import shutil
from collections import Counter
from datetime import date

import pytest

from memgit import Store
from memgit.api import open_workspace
from memgit.commands.diff.period import Period
from memgit.undo.offering import UndoOffers
from tests import memories
from tests.support import AEON_MEMORY, MEMORY, TOKEN, Sandbox

TOPIC = "memory/topics/mail.md"
RELAY = "The mail relay drops large attachments"


def offered(box, start):
    """Return each change's two sides, with its offer or the reason for none."""
    workspace = open_workspace(Store(box.root, today=date.fromisoformat(box.today)))
    period = Period(workspace, workspace.snapshot(), start)
    offers = UndoOffers(period)
    return [(change, offers.for_change(change) or offers.obstacle(change)) for change in period.changes]


def paste(box, offer):
    return box.run(*shlex.split(offer.command)[1:])


def standing(box):
    return Counter((entry["path"], entry["section"], entry["text"]) for entry in box.json("list")["entries"])


def test_several_rewordings_are_taken_back_at_once_and_other_work_stays(aeon):
    start = aeon.head
    aeon.ok("edit", "mail relay", "The mail relay drops attachments over 10 MB")
    aeon.ok("add", "Backups run at night", "--section", "Lessons Learned")
    aeon.ok("edit", "mail relay", "Outgoing post is lost above twenty megabytes")

    assert "undo changes to" in aeon.ok("undo", "Outgoing post", "--to", start).out
    assert aeon.read() == AEON_MEMORY.replace(f"{RELAY}\n", f"{RELAY}\n- Backups run at night\n")
    assert aeon.ok("undo", "mail relay", "--to", start).out == "nothing to undo\n"


def test_a_whole_file_goes_back_to_a_day_byte_for_byte(aeon):
    aeon.commit({MEMORY: "# Notes\n- Something else\n", TOPIC: "- Stays\n"}, day="2026-01-10")
    aeon.append(MEMORY, "- Not committed\n")

    aeon.ok("undo", "--file", MEMORY, "--to", "2026-01-09")
    assert (aeon.read(), aeon.read(TOPIC)) == (AEON_MEMORY, "- Stays\n")
    assert "Not committed" in aeon.git("show", f"HEAD~:{MEMORY}")


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--to", "HEAD"], 2, "name an entry, or a whole file"),
        (["--to", "HEAD", "--source", "logs/2026-01-05#deploy"], 2, "does not go with --source"),
        (["relay", "--to", "nowhere"], 1, "give a revision"),
        (["no such words", "--to", "HEAD"], 1, "memgit diff"),
        (["--file", "README.md", "--to", "HEAD"], 1, "no file of entries"),
        (["relay", "--file", "memory/topics/typo.md", "--to", "HEAD"], 1, "no file of entries"),
        ([MEMORY, "--file", TOPIC, "--to", "HEAD"], 2, "are two files"),
    ],
)
def test_bad_arguments_change_nothing(aeon, arguments, status, said):
    assert said in aeon.refused("undo", *arguments, status=status)


def test_words_that_fit_two_changes_are_refused(aeon):
    start = aeon.head
    aeon.commit({TOPIC: "- The kiln is hot\n- The kiln is blue\n"})
    assert "matches 2 entries" in aeon.refused("undo", "The kiln", "--to", start)


def test_a_command_changes_nothing_once_its_entry_has_other_words(aeon):
    start = aeon.head
    aeon.ok("edit", "mail relay", "The mail relay drops attachments over 10 MB")
    ((_, offer),) = offered(aeon, start)
    aeon.ok("edit", "mail relay", "The mail relay drops attachments over 20 MB")
    assert "reworded already" in aeon.refused(*shlex.split(offer.command)[1:])


def test_of_twins_the_forgotten_one_comes_back_and_the_other_stays(aeon):
    start = aeon.commit({TOPIC: f"- {RELAY}\n- Bounces go to a list\n"})
    aeon.ok("forget", f"{TOPIC}:1")
    ((_, offer),) = offered(aeon, start)

    assert (offer.effect, offer.removes) == (f"Puts this entry back in {TOPIC}.", False)
    for _ in range(2):
        assert paste(aeon, offer).status == 0
        assert (aeon.read(), aeon.read(TOPIC)) == (AEON_MEMORY, f"- {RELAY}\n- Bounces go to a list\n")


def test_an_entry_of_a_store_s_first_commit_can_be_taken_back(aeon):
    offer = next(offer for change, offer in offered(aeon, None) if change.delta.entry.text == RELAY)
    assert offer.removes
    paste(aeon, offer)
    assert aeon.read() == AEON_MEMORY.replace(f"- {RELAY}\n", "")


def test_no_command_would_write_a_secret_back(aeon):
    start = aeon.commit({TOPIC: f"- The token is {TOKEN}\n- Stays\n"})
    aeon.commit({TOPIC: "- Stays\n"})
    ((_, reason),) = offered(aeon, start)
    assert "secret" in reason


def test_the_last_entry_of_a_new_note_takes_its_index_line_along(box):
    start = memories.start(box).head
    line = "- [Clay](project_clay.md) — comes on Mondays\n"
    box.write({"project_clay.md": memories.note("clay", "When clay comes", "Clay is delivered on Mondays.")})
    box.append(memories.INDEX, line)
    offer = next(offer for change, offer in offered(box, start) if change.delta.entry.path == "project_clay.md")

    assert "its line in the index" in offer.effect
    paste(box, offer)
    assert memories.notes_of(box) == memories.FILES


WORDS = ["The kiln fires at 1200", "[rule] Never open a hot kiln", "Clay comes on Monday", "Glaze needs a day to dry"]


def wander(box, chance):
    """Add, remove, reword and move entries among four places, with few enough texts that many are twins."""
    places = {(path, title): [] for path in (MEMORY, TOPIC) for title in ("Studio", "Shop")}

    def write():
        for path in (MEMORY, TOPIC):
            sections = [(title, texts) for (file, title), texts in places.items() if file == path]
            box.write({path: "\n".join(f"## {t}\n" + "".join(f"- {x}\n" for x in texts) for t, texts in sections)})

    for texts in places.values():
        texts += chance.sample(WORDS, 2)
    write()
    start = box.commit()
    for step in range(7):
        texts, others = chance.sample(list(places.values()), 2)
        action = chance.choice(["add", "remove", "reword", "move"]) if texts else "add"
        taken = texts.pop(chance.randrange(len(texts))) if action != "add" else chance.choice(WORDS)
        if action == "move":
            others.append(taken)
        elif action != "remove":
            texts.append(f"{taken}, says note {step}" if action == "reword" else taken)
        write()
        if step < 6:
            box.commit()
    return start


@pytest.mark.parametrize("seed", range(6))
def test_each_command_takes_back_its_own_change_alone_and_in_any_order(aeon, tmp_path, seed):
    chance = random.Random(seed)
    start = wander(aeon, chance)
    rows = [(change, offer) for change, offer in offered(aeon, start) if not isinstance(offer, str)]
    assert rows

    def undone(entries, change):
        old, new, _ = change.delta
        entries = entries.copy()
        for entry, sign in ((old, 1), (new, -1)):
            if entry:
                entries[entry.path, entry.section, entry.text] += sign * change.copies
        return +entries

    now = standing(aeon)
    for number, (change, offer) in enumerate(rows):
        copy = Sandbox(shutil.copytree(aeon.root, tmp_path / f"copy{number}"))
        assert paste(copy, offer).status == 0
        assert standing(copy) == undone(now, change), offer
        assert offer.removes == (change.delta.old is None)

    chance.shuffle(rows)
    for change, offer in rows:
        now = undone(now, change)
        assert paste(aeon, offer).status == 0, offer
        assert standing(aeon) == now, offer


def test_entries_leave_a_renamed_heading_one_by_one(aeon):
    start = aeon.head
    aeon.commit({MEMORY: AEON_MEMORY.replace("Lessons Learned", "Old lessons")})
    first, second = (offer for _, offer in offered(aeon, start))

    paste(aeon, second)
    assert {text: section for _, section, text in standing(aeon) if "newsletter" not in text} == {
        "Digests stay under 4000 characters": "Old lessons",
        RELAY: "Lessons Learned",
    }
    paste(aeon, first)
    assert aeon.read() == AEON_MEMORY


def test_no_command_is_offered_that_cannot_bring_a_file_s_title_back(aeon):
    start = aeon.commit({TOPIC: "# Mail\n- Bounces go to a list\n- Replies go to Ada\n"})
    aeon.commit({TOPIC: "# Post\n- Bounces go to a list\n- Replies go to Ada and Bo\n"})
    (_, reason), (_, reworded) = offered(aeon, start)
    assert "only with the whole file" in reason
    assert reworded.effect == "Gives this entry its earlier words."


def test_an_empty_heading_that_came_in_the_same_week_stays(aeon):
    start = aeon.head
    aeon.commit({MEMORY: AEON_MEMORY + "\n## Kiln\n- It is blue\n\n## Ideas\n"})
    aeon.ok("undo", "It is blue", "--to", start)
    assert aeon.read() == AEON_MEMORY + "\n## Ideas\n"


def test_a_new_instruction_file_outlasts_its_last_entry(box):
    box.git("init", "-q")
    start = box.commit({"kiln.py": ""})
    box.write({"AGENTS.md": "# Kiln\n- Run the linter\n"})
    box.ok("undo", "the linter", "--to", start)
    assert (box.root / "AGENTS.md").exists()


def test_an_entry_can_be_taken_back_before_the_first_commit(box):
    box.git("init", "-q")
    box.write({MEMORY: "- The kiln is blue\n- Clay comes on Mondays\n"})
    (_, offer), _ = offered(box, None)
    assert paste(box, offer).status == 0
    assert box.read() == "- Clay comes on Mondays\n"
    assert "The kiln is blue" in box.git("show", f"HEAD~:{MEMORY}")
