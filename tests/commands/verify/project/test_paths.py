import pytest

from memgit.commands.verify.verdicts import Citation, Conclusion, Verdict
from tests.commands.verify.project.conftest import conclude
from tests.support import MEMORY

BODY = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture
def lost(app):
    app.commit({"pkg/core/src/ledger.py": BODY, "pkg/core/keep.py": "x", "tools/seed.sh": "seed", "README": "x"})
    app.git("rm", "-q", "pkg/core/src/ledger.py", "tools/seed.sh")
    return app.commit({}, "Drop the ledger", day="2026-01-09")


def move(app, old, new):
    (app.root / new).parent.mkdir(parents=True, exist_ok=True)
    app.git("mv", old, new)
    return app.commit()


def test_a_deleted_file_is_cited_with_its_commit(judge, lost):
    citation = Citation(f"commit:{lost[:12]}", "2026-01-09", "Drop the ledger", ("deleted: tools/seed.sh",))
    reason = f"tools/seed.sh was removed in {lost[:12]}"
    assert judge("Seed with `tools/seed.sh`") == Conclusion(
        Verdict.BROKEN, reason, (citation,), None, ("tools/seed.sh",)
    )


def test_every_spelling_of_a_lost_path_is_found(judge, app, lost):
    spellings = [
        "pkg/core/src/ledger.py.",
        "`src/ledger.py`",
        "ledger.py",
        "**ledger.py**",
        "`src/ledger.py:12-30`",
        "`src/ledger.py::post`",
        "`./tools/seed.sh --all`",
        "@tools/seed.sh",
        "[the script](tools/seed.sh#L3)",
        "[the script](/tools/seed.sh)",
        f"`{app.root}/tools/seed.sh`",
        "`tools/`",
        "`core/src`",
    ]
    assert [text for text in spellings if not judge(f"See {text}")] == []


def test_what_the_project_never_had_or_the_entry_does_not_name_is_not_judged(judge, lost):
    texts = [
        "`src/other.py`",
        "`other/src/ledger.py`",
        "`tools/*.sh`",
        "`<name>/ledger.py`",
        "`$HOME/tools/seed.sh`",
        "`/opt/tools/seed.sh`",
        "`../tools/seed.sh`",
        "https://example.invalid/tools/seed.sh",
        "[ledger.py](https://example.invalid/a)",
        "the tools",
    ]
    assert [text for text in texts if judge(f"See {text}")] == []


def test_renames_are_followed_to_the_name_that_exists(judge, app):
    app.commit({"src/a.py": BODY})
    first = move(app, "src/a.py", "src/b.py")
    move(app, "src/b.py", "lib/c.py")
    found = judge("Edit `src/a.py:4`, or [this](./src/a.py)")
    assert found.reason == f"src/a.py was renamed in {first[:12]}, and is now lib/c.py"
    assert found.correction == "Edit `lib/c.py:4`, or [this](./lib/c.py)"
    app.commit({"lib/c.py": None})
    found = judge("Edit `src/a.py`")
    assert found.reason == f"src/a.py was renamed in {first[:12]}, and has since been removed"
    assert found.correction is None


def test_a_renamed_folder_is_corrected_from_where_the_entry_starts(judge, app):
    app.commit({"web/src/parts/a.ts": BODY, "web/src/parts/b.ts": "b"})
    move(app, "web/src/parts", "web/src/widgets")
    assert judge("Look in `src/parts/`").correction == "Look in `src/widgets/`"
    assert judge("Look in `a.ts`") is None


def test_a_doubtful_rename_is_named_and_not_corrected(judge, app):
    app.commit({"a.py": BODY})
    app.commit({"a.py": None, "b.py": BODY[:100] + "quite another ending\n" * 2})
    found = judge("Edit `a.py`")
    assert found.reason.endswith("is now b.py")
    assert found.correction is None


def test_one_name_that_cannot_be_mended_leaves_no_correction(judge, app, lost):
    move(app, "pkg/core/keep.py", "pkg/core/kept.py")
    assert judge("Run `keep.py` and `tools/seed.sh`").correction is None


@pytest.mark.parametrize(
    "files",
    [
        {"tools/seed.sh": "untracked"},
        {"pkg/tools/seed.sh": "elsewhere"},
        {".gitignore": "seed.sh\n"},
        {".gitignore": "out/\n", "out/tools/seed.sh": "generated"},
    ],
)
def test_what_is_there_or_is_generated_is_not_lost(judge, app, lost, files):
    app.write(files)
    assert judge("Run `tools/seed.sh`") is None


def test_a_bare_name_must_be_unique_and_the_projects_own(judge, app):
    files = {"a/conf.ini": "a", "b/conf.ini": "b", "tests/fixtures/x/setup.cfg": "c"}
    app.commit({**files, "README": "x"})
    app.commit(dict.fromkeys(files))
    assert judge("Edit `conf.ini` and `setup.cfg`") is None


def test_a_sparse_checkout_has_lost_nothing(judge, app):
    app.commit({"a/one.py": "1", "b/two.py": "2"})
    app.git("sparse-checkout", "set", "a")
    assert judge("See `b/two.py` in `b/`") is None


def test_a_folder_that_became_a_submodule_is_unknown(judge, app, lost):
    app.git("update-index", "--add", "--cacheinfo", f"160000,{lost},tools")
    app.git("commit", "-qm", "submodule")
    assert judge("Run `tools/seed.sh`") is None


def test_a_branch_counts_once_it_is_merged(judge, app, lost):
    app.git("switch", "-qc", "side")
    app.commit({"trial.py": "x"})
    deleted = app.commit({"trial.py": None})
    app.git("switch", "-q", "main")
    assert judge("See `trial.py`") is None
    app.git("merge", "-q", "--no-ff", "side")
    assert deleted[:12] in judge("See `trial.py`").reason


def test_a_staged_rename_is_a_loss_without_a_commit(judge, app):
    app.commit({"a.py": BODY})
    app.git("mv", "a.py", "b.py")
    reason = "a.py was renamed by a change that is not committed yet, and is now b.py"
    assert judge("Edit `a.py`") == Conclusion(Verdict.BROKEN, reason, (), "Edit `b.py`", ("a.py",))


def test_a_history_that_cannot_be_seen_breaks_nothing(judge, app, tmp_path):
    assert judge("See `a.py`") is None
    app.commit({"a.py": "a", "b.py": "b"})
    app.commit({"a.py": None})
    shallow = app.clone(tmp_path / "shallow", "--depth=1")
    assert judge("See `a.py`", shallow.root) is None
    shallow.git("fetch", "-q", "--unshallow")
    assert judge("See `a.py`", shallow.root)
    assert judge("See `b.py`", app.clone(tmp_path / "unpacked", "--no-checkout").root) is None


def test_a_subfolder_is_judged_apart_from_its_neighbours(judge, app):
    app.commit({"a/src/main.py": "a", "a/keep": "k", "b/src/main.py": "b", "b/gone.py": "g"})
    app.commit({"a/src/main.py": None, "b/gone.py": None})
    assert judge("See `src/main.py`", app.root / "a").reason.startswith("src/main.py was removed")
    assert judge("See `gone.py`", app.root / "a") is None


def test_a_deleted_topic_is_lost_and_an_archived_log_is_not(aeon):
    aeon.commit({"memory/topics/mail.md": "- Mail\n", "memory/logs/2025-10-01.md": "## Run\n- Done\n"})
    aeon.append(MEMORY, "- See [mail](topics/mail.md)\n- See `logs/2025-10-01.md`\n")
    aeon.commit({"memory/topics/mail.md": None})
    aeon.commit({f"memory/logs/2026-01-{day:02}.md": "## Run\n- Done\n" for day in range(1, 20)})
    aeon.commit({f"memory/logs/2025-12-{day:02}.md": "## Run\n- Done\n" for day in range(1, 30)})
    aeon.ok("rotate")
    assert not (aeon.root / "memory/logs/2025-10-01.md").exists()
    assert list(conclude(aeon)) == ["See [mail](topics/mail.md)"]


def test_a_link_between_memories_is_judged_by_the_stores_own_repository(judge, box, lost):
    box.commit({"mail.md": "- Mail\n"})
    deleted = box.commit({"mail.md": None})
    assert judge("See [mail](mail.md)").evidence[0].ref == f"commit:{deleted[:12]}"


@pytest.mark.parametrize("name", ["a`b.py", "a|b.py", "$(a).py", "a b.py", "a\x1b[0m\nb.py"])
def test_a_new_name_that_would_change_the_meaning_of_the_entry_is_not_written_into_it(judge, app, name):
    app.commit({"src/a.py": BODY})
    move(app, "src/a.py", f"src/{name}")
    found = judge("Run `python src/a.py`")
    assert found.reason.endswith("is now src/" + name.replace("\n", " "))
    assert found.correction is None


def test_a_folder_that_only_caches_keep_on_disk_is_lost(judge, app):
    app.commit({".gitignore": "__pycache__/\n.DS_Store\n", "lib/jobs/a.py": BODY, "lib/keep.py": "x"})
    app.write({"lib/jobs/__pycache__/a.pyc": "x", "lib/jobs/mail/__pycache__/b.pyc": "x", "lib/jobs/.DS_Store": "x"})
    app.git("mv", "lib/jobs/a.py", "lib/a.py")
    app.commit()
    assert judge("Workers are in `lib/jobs/`").verdict is Verdict.BROKEN
    app.write({"MEMORY.md": "- Its own memory names `lib/jobs/`\n"})
    assert list(conclude(app)) == ["Its own memory names `lib/jobs/`"]
    app.write({"lib/jobs/mail/b.py": "x"})
    assert judge("Workers are in `lib/jobs/`") is None


def test_an_entry_about_the_branch_that_is_checked_out_is_judged(judge, app, lost):
    entry = "On the `stable` branch, seed with `tools/seed.sh`"
    assert judge(entry) is None
    app.git("checkout", "-qb", "stable")
    assert judge(entry).verdict is Verdict.BROKEN


def test_a_new_name_that_went_and_came_back_is_not_sure(judge, app):
    app.commit({"a.py": BODY})
    move(app, "a.py", "b.py")
    move(app, "b.py", "c.py")
    app.commit({"b.py": "another file\n"})
    assert judge("Edit `a.py`").correction is None


def test_a_new_name_that_was_freed_before_the_rename_is_sure(judge, app):
    app.commit({"a.py": BODY, "b.py": "another file\n"})
    app.commit({"b.py": None})
    move(app, "a.py", "b.py")
    assert judge("Edit `a.py`").correction == "Edit `b.py`"


def test_a_linked_worktree_inside_the_project_hides_no_loss(judge, app, lost):
    app.git("worktree", "add", "-q", "--detach", "trees/before", "HEAD~1")
    assert judge("Seed with `tools/seed.sh`").verdict is Verdict.BROKEN


def test_a_path_is_found_in_a_language_without_spaces(judge, app):
    app.commit({"src/a.py": BODY, "docs/说明.md": "x"})
    move(app, "src/a.py", "src/b.py")
    app.commit({"docs/说明.md": None})
    assert judge("解析器在src/a.py里").correction == "解析器在src/b.py里"
    assert judge("先读 docs/说明.md").verdict is Verdict.BROKEN
