"""All that git recorded of a file comes back: that it was executable, or a symlink."""

import os
import shutil

import pytest

SKILL = "skills/glaze"
SCRIPT = f"{SKILL}/bin/mix"
LINKS = {f"{SKILL}/README.md": "SKILL.md", f"{SKILL}/tools": "./bin/", f"{SKILL}/bin/gone": "nowhere"}


@pytest.fixture
def store(hermes):
    hermes.write({f"{SKILL}/SKILL.md": "---\nname: glaze\n---\nMix well.\n", SCRIPT: "#!/bin/sh\n"})
    (hermes.root / SCRIPT).chmod(0o755)
    for path, target in LINKS.items():
        os.symlink(target, hermes.root / path)  # noqa: PTH211
    hermes.commit()
    return hermes


def recorded(store, folder=SKILL):
    """Return what HEAD has in a folder, after checking that the work tree has the same."""
    assert store.is_clean
    return store.git("ls-tree", "-r", f"HEAD:{folder}")


def replace_with_link(store):
    (store.root / SCRIPT).unlink()
    (store.root / SCRIPT).symlink_to("../SKILL.md")


def replace_with_file(store):
    (store.root / SKILL / "README.md").unlink()
    store.write({f"{SKILL}/README.md": store.read(f"{SKILL}/SKILL.md")})


def redirect(store):
    (store.root / SKILL / "tools").unlink()
    (store.root / SKILL / "tools").symlink_to("SKILL.md")


def edit_and_chmod(store):
    store.append(SCRIPT, "true\n")
    (store.root / SCRIPT).chmod(0o644)


CHANGES = {
    "delete": lambda store: shutil.rmtree(store.root / SKILL),
    "chmod -x": lambda store: (store.root / SCRIPT).chmod(0o644),
    "chmod +x": lambda store: (store.root / SKILL / "SKILL.md").chmod(0o755),
    "edit and chmod": edit_and_chmod,
    "new link": lambda store: (store.root / SKILL / "new").symlink_to("SKILL.md"),
    "redirect": redirect,
    "file to link": replace_with_link,
    "link to file": replace_with_file,
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_undo_and_its_undo_give_back_the_same_trees(store, change):
    before = recorded(store)
    CHANGES[change](store)
    commit = store.commit()
    store.ok("undo", commit)
    assert recorded(store) == before
    assert store.json("undo", commit)["changes"] == []
    store.ok("undo", "HEAD")
    assert (store.git("diff", "--raw", commit), store.is_clean) == ("", True)


def test_a_deletion_that_was_captured(store):
    before = recorded(store)
    shutil.rmtree(store.root / SKILL)
    store.ok("undo", store.json("commit")["run"])
    assert recorded(store) == before


def test_a_clone_whose_file_system_has_neither_modes_nor_links(store, tmp_path):
    clone = store.clone(tmp_path / "clone", "-c", "core.symlinks=false")
    clone.git("config", "core.filemode", "false")
    shutil.rmtree(clone.root / SKILL)
    clone.ok("undo", clone.commit())
    assert recorded(clone) == recorded(store)
    assert not (clone.root / SKILL / "tools").is_symlink()


def test_a_link_that_was_redirected_since_is_in_the_way(store):
    (store.root / SKILL / "tools").unlink()
    commit = store.commit()
    (store.root / SKILL / "tools").symlink_to("elsewhere")
    assert f"{SKILL}/tools" in store.refused("undo", commit)


def test_a_later_chmod_outlives_the_undo_of_an_edit(store):
    store.append(SCRIPT, "true\n")
    commit = store.commit()
    (store.root / SCRIPT).chmod(0o600)
    store.ok("undo", commit)
    assert (store.read(SCRIPT), (store.root / SCRIPT).stat().st_mode & 0o777) == ("#!/bin/sh\n", 0o600)


@pytest.mark.parametrize("change", CHANGES)
def test_an_undo_that_fails_leaves_modes_and_links_as_they_were(store, monkeypatch, change):
    monkeypatch.setattr("memgit.engine.transaction.locked_git._GIT_LOCK_WAIT_SECONDS", 0)
    CHANGES[change](store)
    commit = store.commit()
    store.write({".git/refs/heads/main.lock": ""})
    assert "unfinished" not in store.refused("undo", commit)
    assert store.is_clean


@pytest.mark.parametrize("back", [("skills", "restore", "glaze"), ("undo", "HEAD")])
def test_a_skill_goes_to_the_archive_and_back_with_its_modes_and_links(store, back):
    before = recorded(store)
    assert store.json("skills", "archive", "glaze")["findings"] == []
    assert recorded(store, "skills/.archive/glaze") == before
    assert not (store.root / SKILL).exists()
    store.ok(*back)
    assert recorded(store) == before
    assert not (store.root / "skills/.archive/glaze").exists()
