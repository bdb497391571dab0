import pytest

RULES = "This file says how memory works.\n"


@pytest.fixture
def store(box):
    box.write({"memories/MEMORY.md": RULES, "memories/USER.md": "Prefers short answers"})
    box.ok("init", "--layout", "recall")
    return box
