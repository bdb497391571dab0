"""memgit's blocks in `.git/info`. The markers are spelled out, since installed clones hold them."""

import os

import pytest

from memgit.git.drivers import register_driver, unregister_driver
from memgit.git.exclusions import ensure_exclusions
from memgit.git.repo import find_repo

ATTRIBUTES = ".git/info/attributes"
EXCLUDE = ".git/info/exclude"
OPENINGS = {ATTRIBUTES: "# memgit: merge by entry in /\n", EXCLUDE: "# memgit: keeps the keys in / out of git\n"}
CLOSING = "# memgit: end of /\n"

either_file = pytest.mark.parametrize("file", [ATTRIBUTES, EXCLUDE])


@pytest.fixture
def store(box):
    box.git("init", "-q", "--template=")
    return box


def block(file, folder):
    """The block for a store whose memory is `FOLDER/*.md`."""
    lines = {
        ATTRIBUTES: f'"/{folder}/*.md" merge=memgit\n',
        EXCLUDE: f"/**\n!/{folder}/\n!/{folder}/*.[mM][dD]\n/{folder}/**/.[eE][nN][vV]\n",
    }
    return OPENINGS[file] + lines[file] + CLOSING


def install(store, file, folder, root="."):
    repo = find_repo(store.root / root, os.environ)
    if file == ATTRIBUTES:
        return register_driver(repo, [f"{folder}/*.md"], "true")
    return ensure_exclusions(repo, [f"{folder}/*.md"], [".env"], lambda path: True)


def uninstall(store):
    return unregister_driver(find_repo(store.root, os.environ))


def crlf(text):
    return text.replace("\n", "\r\n")


@either_file
def test_a_missing_file_is_made(store, file):
    install(store, file, "notes")
    assert store.read(file) == block(file, "notes")


@pytest.mark.parametrize("endings", [str, crlf])
@pytest.mark.parametrize("mine", ["mine\n", "one\nunended"])
def test_new_attributes_go_first_and_new_exclusions_last(store, mine, endings):
    store.write({ATTRIBUTES: endings(mine), EXCLUDE: endings(mine)})
    install(store, ATTRIBUTES, "notes")
    install(store, EXCLUDE, "notes")
    assert store.read(ATTRIBUTES) == endings(block(ATTRIBUTES, "notes") + mine)
    assert store.read(EXCLUDE) == endings(mine.rstrip("\n") + "\n" + block(EXCLUDE, "notes"))


@either_file
@pytest.mark.parametrize("endings", [str, crlf])
def test_a_block_is_updated_where_it_stands(store, file, endings):
    store.write({file: endings(f"above\n\n{block(file, 'old')}below\nunended")})
    install(store, file, "notes")
    assert store.read(file) == endings(f"above\n\n{block(file, 'notes')}below\nunended")


@either_file
@pytest.mark.parametrize("saved", [str, crlf, str.rstrip, "\ufeff{}".format, "mine\r\n{}".format])
def test_a_current_block_is_left_as_an_editor_saved_it(store, file, saved):
    install(store, file, "notes")
    store.write({file: saved(block(file, "notes"))})
    assert not install(store, file, "notes")
    assert store.read(file) == saved(block(file, "notes"))


@either_file
def test_a_block_that_ends_the_file_without_a_newline_is_updated(store, file):
    store.write({file: "mine\n" + block(file, "old").rstrip()})
    install(store, file, "notes")
    assert store.read(file) == "mine\n" + block(file, "notes")


@either_file
def test_an_update_leaves_one_block_and_the_users_bytes(store, file):
    old, new = block(file, "old").encode(), block(file, "notes").encode()
    store.write({file: b"caf\xe9\rcr\n" + old + b"between\n" + old})
    install(store, file, "notes")
    assert (store.root / file).read_bytes() == b"caf\xe9\rcr\n" + new + b"between\n"


@pytest.mark.parametrize("endings", [str, crlf])
def test_removal_leaves_the_lines_around_the_block(store, endings):
    store.write({ATTRIBUTES: endings(f"above\n{block(ATTRIBUTES, 'notes')}below")})
    assert uninstall(store)
    assert store.read(ATTRIBUTES) == endings("above\nbelow")
    assert not uninstall(store)


def test_removal_deletes_a_file_that_held_nothing_else(store):
    install(store, ATTRIBUTES, "notes")
    assert uninstall(store)
    assert not (store.root / ATTRIBUTES).exists()


@either_file
def test_no_line_is_lost_after_a_missing_end_marker(store, file):
    damaged = "above\n" + block(file, "old").removesuffix(CLOSING) + "below\n"
    store.write({file: damaged})
    # The second update sees an end marker after the user's line: that of the block which the first one wrote.
    for folder in ("first", "second"):
        install(store, file, folder)
        assert block(file, folder) in store.read(file)
        assert store.read(file).replace(block(file, folder), "") == damaged


def test_removal_stops_short_of_an_unclosed_block(store):
    damaged = OPENINGS[ATTRIBUTES] + "mine\n"
    store.write({ATTRIBUTES: damaged + block(ATTRIBUTES, "notes")})
    assert uninstall(store)
    assert not uninstall(store)
    assert store.read(ATTRIBUTES) == damaged


@either_file
def test_stores_in_one_repository_keep_their_own_blocks(store, file):
    (store.root / "my agent [1]").mkdir()
    install(store, file, "notes", root="my agent [1]")
    others = OPENINGS[file] + "mine\n" + store.read(file)
    store.write({file: others})
    install(store, file, "old")
    install(store, file, "notes")
    assert store.read(file).replace(block(file, "notes"), "") == others


def test_git_obeys_blocks_with_crlf(store):
    store.write({ATTRIBUTES: "*.png binary\r\n", EXCLUDE: "*.tmp\r\n", "notes/a.md": "", "notes/.env": "", "key": ""})
    install(store, ATTRIBUTES, "notes")
    install(store, EXCLUDE, "notes")
    assert store.git("check-attr", "merge", "notes/a.md") == "notes/a.md: merge: memgit"
    assert store.git("status", "--porcelain", "-uall") == "?? notes/a.md"
