import pytest

from tests.support import MEMORY


def log(day):
    return f"memory/logs/2026-01-{day:02}.md"


@pytest.fixture
def store(box):
    """Returns a function that commits memory on January 5, and then each log on its own day, as in `d9="..."`."""

    def build(memory, **logs):
        box.git("init", "-q")
        box.commit({"README.md": "An agent.\n"}, day="2026-01-01")
        days = {int(name[1:]): text for name, text in logs.items()}
        for day in sorted({*days, 5}):
            if day in days:
                text = days[day] if days[day].startswith("#") else f"### work\n{days[day]}"
                box.commit({log(day): text + "\n"}, day=f"2026-01-{day:02}")
            if day == 5:
                box.commit(day="2026-01-05")
                box.commit({MEMORY: memory + "\n"}, day="2026-01-05")
        return box

    return build


def verified(box, *arguments):
    """Return what `verify` says of the one entry that there is."""
    (entry,) = box.json("verify", *arguments)["entries"]
    return entry
