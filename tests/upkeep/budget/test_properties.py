"""On files of every shape: the budget is met, no entry or heading is lost, and the run can be taken back."""

import random
from collections import Counter
from datetime import date

import pytest

import memgit
from tests.support import MEMORY, TODAY

TITLES = ["Dock", "Hosts", "Lessons Learned", "Next Priorities", "Completed", "2026-01-05", "About", "C++", "索引"]
ENDINGS = ["", " — done", ", never at night", " is pending", ": " + "on and on " * 35, " (PR #7)"]


def random_block(chance, numbers):
    def words():
        return f"Berth{next(numbers)}{chance.choice(ENDINGS)}".strip()

    def lines(pattern):
        return "".join(pattern.format(words(), number=n + 1) + "\n" for n in range(chance.choice([1, 2, 5, 17])))

    return chance.choice(
        [
            lambda: f"{'#' * chance.choice([1, 2, 2, 2, 3, 3, 4, 6])} {chance.choice(TITLES)}\n",
            lambda: f"## {chance.choice(TITLES)}\n" + lines("- {}"),
            lambda: lines("* {}\n  - a child"),
            lambda: lines("{number}. {}"),
            lambda: f"Quay{next(numbers)}:\n" + lines("- {}"),
            lambda: "| Date | What |\n|---|---|\n" + lines("| 2025-12-{number:02} | {} |"),
            lambda: f"{words()}\n",
            lambda: f"```\n{words()}\n```\n",
            lambda: f"<!-- importance: {chance.randint(1, 9)} -->\n- {words()}\n",
            lambda: "- The same words\n- The same words\n",
            lambda: "---\n",
            lambda: f"These hold only at quay {next(numbers)}.\n\n" + lines("- {}"),
            lambda: lines("- {}") + f"\nNone of the above is at quay {next(numbers)}.\n",
        ]
    )()


@pytest.mark.parametrize("seed", range(8))
def test_any_file_is_fitted_without_loss_and_can_be_restored(aeon, seed):
    chance = random.Random(seed)
    numbers = iter(range(10_000))
    blocks = [random_block(chance, numbers) for _ in range(chance.randint(3, 30))]
    text = "# Memory\n*Last consolidated: 2026-01-18*\n\n" + "\n".join(blocks)
    limit = chance.choice([1200, 2500, 5000])
    newline = chance.choice(["\n", "\n", "\r\n"])
    aeon.commit({MEMORY: text.replace("\n", newline), ".memgit/config.toml": f"[budget]\nmax_bytes = {limit}\n"})
    store = memgit.Store(aeon.root, today=date.fromisoformat(TODAY), env=aeon.env())
    before = store.list()

    result = store.flush(only=["budget"])
    after = store.list()
    assert len(aeon.read().replace("\r", "").encode()) <= limit
    assert not Counter(entry.text for entry in before) - Counter(entry.text for entry in after)
    for entry in before:
        homes = [" ".join(copy.headings) for copy in after if copy.text == entry.text]
        assert any(all(title in home for title in entry.headings[1:]) for home in homes)
    assert not store.flush(only=["budget"]).changes

    if result.changes:
        store.undo(result.run)
        assert [(e.path, e.headings, e.raw) for e in store.list()] == [(e.path, e.headings, e.raw) for e in before]
