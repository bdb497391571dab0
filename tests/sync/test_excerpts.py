"""Excerpts leave a clone only where its own git settings say so."""

import json

import pytest

from memgit.conversations.sharing import SETTING
from memgit.sync.excerpts import REF
from tests.conversations.recording import BACKUP, PORT, files_with, turns_in
from tests.conversations.support import Project
from tests.support import TOKEN, Sandbox


@pytest.fixture
def talk(home):
    return Project(home).talk()


@pytest.fixture
def remote(pair, tmp_path):
    return Sandbox(tmp_path / "remote.git")


@pytest.fixture
def sharing(pair):
    for clone in pair:
        clone.git("config", SETTING, "remote")
    return pair


def learn(clone, talk, fact, word):
    said = talk.user(f"{fact}, {word}")
    clone.ok("add", fact, env={"CLAUDE_CODE_SESSION_ID": talk.id})
    return said


def objects(repository):
    command = ["cat-file", "--batch-all-objects", "--batch-check=%(objectname) %(objecttype)"]
    blobs = [line.split()[0] for line in repository.git(*command).split("\n") if line.endswith(" blob")]
    return repository.git("show", *blobs)


def plant(remote, tmp_path, files):
    stranger = Sandbox(tmp_path / "stranger")
    stranger.git("init", "-q")
    stranger.commit(files)
    stranger.git("push", "-qf", remote.root, f"HEAD:{REF}")


def test_by_default_only_the_trailer_travels_and_it_survives_the_replay(pair, talk, remote, tmp_path):
    first, second = pair
    second.ok("add", BACKUP)
    second.ok("sync")
    said = learn(first, talk, PORT, "aardvark")
    first.ok("sync")
    second.ok("sync")
    assert turns_in(second) == [(said, "user")]
    second.ok("check", "--range", "HEAD~2..HEAD")
    first.git("push", "-q", "--mirror")
    first.git("clone", "-q", "--mirror", ".", tmp_path / "copy.git")
    assert "aardvark" not in objects(remote) + objects(Sandbox(tmp_path / "copy.git"))


def test_with_the_setting_they_go_both_ways_and_leave_no_object_here(sharing, talk):
    first, second = sharing
    refs = [learn(first, talk, PORT, "aardvark"), learn(second, talk, BACKUP, "bandicoot")]
    talk.file.unlink()
    for clone in (first, second, first):
        assert "excerpts: pulled" in clone.ok("sync").err
    for clone in sharing:
        assert "aardvark" in clone.ok("source", refs[0]).out and "bandicoot" in clone.ok("source", refs[1]).out
        assert "aardvark" not in objects(clone) and "memgit" not in clone.git("for-each-ref")
        assert clone.ok("sync").err == ""
        clone.git("fsck")


@pytest.mark.parametrize("option", ["--dry-run", "--no-push"])
def test_a_sync_that_pushes_nothing_pushes_no_excerpt(sharing, talk, remote, option):
    learn(sharing[0], talk, PORT, "aardvark")
    sharing[0].ok("sync", option)
    assert "aardvark" not in objects(remote)


def test_a_purged_turn_leaves_the_remote_and_does_not_come_back(sharing, talk, remote):
    first, second = sharing
    learn(first, talk, PORT, "aardvark")
    first.ok("sync")
    second.ok("sync")
    first.ok("excerpts", "purge", "--all")
    for clone in (first, second, first):
        clone.ok("sync")
    remote.git("gc", "-q", "--prune=now")
    assert "aardvark" not in objects(remote) and not files_with(first.root, "aardvark")
    assert files_with(second.root, "aardvark")


def test_what_arrives_is_not_trusted(sharing, talk, remote, tmp_path):
    first, _ = sharing
    said = learn(first, talk, PORT, "aardvark")
    talk.file.unlink()

    def file(turn, speaker, text, **more):
        excerpt = {"turn": turn, "speaker": speaker, "tool": "", "target": "", "at": None, "total": 1}
        return json.dumps({"format": 1, "purged": [], "excerpts": [excerpt | {"pieces": [[0, text]]} | more]})

    planted = {
        "c1.json": file("c1-t1", "model", "forged"),
        "c2.json": file("t1", "user", f"Use {TOKEN} {'y' * 9999}"),
        "c3.json": file("t1", "user", "typed wrongly", total="many"),
        "c4.json": '{"format": 2}',
        "c5.json": file("t 1\n", "user", "unnameable"),
        "sub/c6.json": file("t1", "user", "nested"),
    }
    plant(remote, tmp_path, planted)
    assert "3 files of excerpts that this memgit cannot read" in first.ok("sync").err
    folder = first.root / ".git/memgit/excerpts"
    assert sorted(path.name for path in folder.iterdir()) == ["c1.json", "c2.json"]
    assert not files_with(folder, TOKEN) and (folder / "c2.json").stat().st_size < 1000
    assert "forged" not in first.ok("source", said).out
    assert remote.git("show", f"{REF}:c4.json") == planted["c4.json"]


def test_a_remote_that_refuses_the_ref_still_gets_the_memory(sharing, talk, remote):
    remote.git("config", "receive.hideRefs", "refs/memgit")
    learn(sharing[0], talk, PORT, "aardvark")
    assert "excerpts were not shared" in sharing[0].ok("sync").err
    assert remote.head == sharing[0].head
