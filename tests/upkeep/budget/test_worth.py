from datetime import date

import pytest

from memgit import Store
from memgit.api import open_workspace
from memgit.upkeep.budget.worth import Appraiser, Worth
from tests.support import TODAY


def worth_of_last(box, layout, files, path="MEMORY.md"):
    box.write(files)
    box.ok("init", "--layout", layout)
    snapshot = open_workspace(Store(box.root, env=box.env())).snapshot()
    return Appraiser(snapshot, path, date.fromisoformat(TODAY)).worth(snapshot.document(path).entries[-1])


@pytest.mark.parametrize(
    ("heading", "lines", "worth"),
    [
        ("Work", "- OPS-7 login loop — fixed and merged", Worth.FINISHED),
        ("Work", "- Ticket 12: done", Worth.FINISHED),
        ("Completed", "- The tide tables", Worth.FINISHED),
        ("Next Priorities", "- [x] Paint the dock", Worth.FINISHED),
        ("Next Priorities", "- ~~Paint the dock~~", Worth.FINISHED),
        ("Active Targets", "- 50 boats by May — **EXCEEDED**", Worth.FINISHED),
        ("Work", "| 2026-01-05 | Never-ending survey, which must be long | #4 |", Worth.RECORD),
        ("2026-01-05", "- Lunch at the pier", Worth.RECORD),
        ("Tools", "- The chart plotter is closed source", Worth.ORDINARY),
        ("Tools", "- Berths are paid on Mondays", Worth.ORDINARY),
        ("Lessons Learned", "- The pump ran dry — fixed with a float switch", Worth.LASTING),
        ("Completed", "Keep each line short.", Worth.LASTING),
        ("Tools", "The shed has the spares.", Worth.LASTING),
        ("Next Priorities", "- Tell Ana that the survey is done", Worth.OPEN),
        ("Next Priorities", "- Buoys (#1), ropes (#2); #3 shipped in PR #9", Worth.OPEN),
        ("Work", "- PR #4 merged; PR #5 is open", Worth.OPEN),
        ("Work", "| 2026-01-05 | Survey | pending |", Worth.OPEN),
        ("Work", "- Fixed the winch; never run it wet", Worth.BINDING),
        ("Work", "- 禁止在週五部署", Worth.BINDING),
        ("Work", "Do not touch these:\n- The winch", Worth.BINDING),
        ("Work", "- No launches on Sundays", Worth.BINDING),
        ("Work", "- Ask before moving a boat", Worth.BINDING),
        ("Work", "- Only Ana may sign", Worth.BINDING),
        ("Work", "- Grease the winch before each lift", Worth.BINDING),
        ("Guidelines", "- Be brief", Worth.BINDING),
        ("Work", "- Lesson: the pump ran dry — fixed with a float switch", Worth.LASTING),
        ("Work", "- The slipway is closed on Mondays", Worth.ORDINARY),
        ("Work", "- The login bug is fixed", Worth.FINISHED),
        ("Work", "- Survey 80% complete", Worth.ORDINARY),
        ("Work", "- Vermessung nicht erledigt", Worth.ORDINARY),
        ("Work", "- Correction: use metres", Worth.PERSONAL),
        ("Health", "- Takes insulin", Worth.PERSONAL),
        ("Work", "- Step 1 of 3 done", Worth.ORDINARY),
        ("Work", "- Step 3 of 3 done", Worth.FINISHED),
        ("Work", "- Launch failed, rolled back", Worth.ORDINARY),
        ("Work", "- ✅ ropes, ❌ buoys", Worth.ORDINARY),
        ("Work", "- [2025-01-01][fact] The regatta is on 2026-07-04", Worth.OPEN),
        ("Work", "- Ana has asthma", Worth.PERSONAL),
        ("2026-01-05", "> **Next is the launch**, which Ana leads", Worth.OPEN),
        ("Work", "- Deadline: March 3", Worth.OPEN),
        ("House rules", "- Shoes off", Worth.BINDING),
        ("About Ana", "- Finished school in Porto", Worth.PERSONAL),
        ("Ana", "- Timezone: Lisbon\n- Sails on Sundays", Worth.PERSONAL),
        ("Work", "- The user is a marine engineer", Worth.PERSONAL),
        ("Work", "- [2020-01-01][pref] Tea", Worth.PERSONAL),
        ("Completed", "- [rule] Shoes off", Worth.PROTECTED),
    ],
)
def test_words_and_place_give_an_entry_its_worth(box, heading, lines, worth):
    assert worth_of_last(box, "plain", {"MEMORY.md": f"# Goals and profile\n\n## {heading}\n{lines}\n"}) is worth


@pytest.mark.parametrize(
    ("front_matter", "hook", "worth"),
    [
        ("type: feedback", "Resolved", Worth.PERSONAL),
        ("metadata:\n  type: user", "Ana", Worth.PERSONAL),
        ("type: project\ndescription: The survey is finished", "Survey", Worth.FINISHED),
        ("type: project", "Survey", Worth.ORDINARY),
    ],
)
def test_an_index_line_is_worth_what_its_note_says(box, front_matter, hook, worth):
    files = {"MEMORY.md": f"- [A note](a.md) — {hook}\n", "a.md": f"---\n{front_matter}\n---\nText\n"}
    assert worth_of_last(box, "claude-code", files) is worth


@pytest.mark.parametrize(
    ("lines", "worth"),
    [
        ("- The pier is long <!-- importance: 9 -->", Worth.BINDING),
        ("- The pier is long <!-- importance: 2 -->", Worth.DOUBTFUL),
        ("<!-- observed: 2026-01-05 | status: superseded -->\n\n- Always answer at length", Worth.FINISHED),
    ],
)
def test_a_hosts_comment_beats_the_words(box, lines, worth):
    assert worth_of_last(box, "openclaw", {"MEMORY.md": f"{lines}\n"}) is worth
