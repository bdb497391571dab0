"""The project is only read, each of its commits once, and no text of an entry can make that fail."""

import random

from memgit.commands.verify.project import past

ENTRY = "Use `a.py`, `post_entry` and `make lint`"
FILES = {"a.py": "def post_entry():\n    pass\n", "Makefile": "lint:\n\truff\n"}


def lose_all(app):
    app.commit({**FILES, "keep.py": "x = 1\n"})
    return app.commit(dict.fromkeys(FILES))


def test_nothing_of_the_project_is_run_or_written(judge, app, tmp_path):
    app.commit({".gitattributes": "* filter=spy diff=spy\n"})
    lose_all(app)
    app.commit({"staged.py": "a = 1\n"})
    app.git("mv", "staged.py", "moved.py")
    spy = f"touch {tmp_path}/ran; cat"
    for key in ("filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "diff.external", "core.fsmonitor"):
        app.git("config", key, spy)
    app.write({"keep.py": "x = 2\n"})
    before = {file: file.read_bytes() for file in app.root.rglob("*") if file.is_file()}
    assert "1 more" in judge(f"{ENTRY} and `staged.py`").reason
    assert {file: file.read_bytes() for file in app.root.rglob("*") if file.is_file()} == before
    assert not (tmp_path / "ran").exists()


def test_a_partial_clone_fetches_nothing_and_still_knows_its_paths(judge, app, tmp_path):
    lost = lose_all(app)
    app.git("config", "uploadpack.allowFilter", "true")
    clone = app.clone(tmp_path / "partial", "--filter=blob:none")
    objects = sorted((clone.root / ".git/objects").rglob("*"))
    assert judge(ENTRY, clone.root).reason == f"a.py was removed in {lost[:12]}"
    assert sorted((clone.root / ".git/objects").rglob("*")) == objects


def test_only_new_commits_are_read_and_the_answer_is_that_of_an_empty_index(judge, app, box, monkeypatch):
    lose_all(app)
    judge(ENTRY)
    app.commit(FILES)
    assert judge(ENTRY) is None
    again = app.commit(dict.fromkeys(FILES))
    read = []
    list_links = past.list_links
    monkeypatch.setattr(past, "list_links", lambda *args: read.append(list_links(*args)) or read[-1])
    found = judge(ENTRY)
    assert max(map(len, read)) == 2
    assert found.reason.count(again[:12]) == 3
    box.drop_index()
    assert judge(ENTRY) == found


def test_a_rewritten_history_is_read_again(judge, app):
    lose_all(app)
    judge(ENTRY)
    app.git("commit", "-q", "--amend", "-m", "Other words")
    assert judge(ENTRY).reason.count(app.head[:12]) == 3


def test_the_index_holds_no_name_from_the_code(judge, app, box):
    lose_all(app)
    assert judge(ENTRY)
    assert not any(b"post_entry" in file.read_bytes() for file in box.index_files())


def test_any_text_gets_an_answer(judge, app):
    lose_all(app)
    pieces = [*"`/.:()[]*@~# \\%é", "](", "../", "a.py", "post_entry", "make lint", "::", "%00", "x" * 280]
    chance = random.Random(1)
    lines = ["".join(chance.choices(pieces, k=12)) for _ in range(1500)]
    assert judge("\n- ".join([ENTRY, *lines])).reason.startswith("a.py was removed")
