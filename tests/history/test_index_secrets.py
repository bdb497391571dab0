"""The index holds no text, so a purge of history leaves no secret behind in it."""

import gc

import pytest

from tests.history.support import LOG, READERS, answers, assert_same_as_fresh
from tests.support import MEMORY, TOKEN, Sandbox

# No pattern knows this one.
PASSPHRASE = "zebrawhistle" + "quokkafjord"
SECRETS = pytest.mark.parametrize("secret", [TOKEN, PASSPHRASE], ids=["recognised", "unrecognised"])
PIECE_LENGTH = 8


def leak(store, secret):
    """Commit it in an entry, two headings, a log and a message, and then reword and remove some of those."""
    store.append(MEMORY, f"\n## Relay {secret}\n- The relay port opens with {secret}\n- Spare key: {secret}\n")
    store.commit({LOG: f"### relay {secret}\n- The relay port opens with {secret}\n"}, f"Keep {secret}\n\n{secret}")
    store.append(MEMORY, f"- The gate opens with {secret} [source: logs/2026-01-05#relay-{secret}]\n")
    store.commit({MEMORY: store.read().replace(f"- Spare key: {secret}\n", "").replace("port opens", "port unlocks")})
    store.append(MEMORY, f"- Not yet committed: {secret}\n")
    about_it = [("search", secret), ("search", "--history", secret), ("blame", LOG), ("add", "--dry-run", secret)]
    answers(store, [*READERS, *about_it, ("check",), ("status",)])


def private_bytes(store):
    return b"".join(file.read_bytes() for file in (store.root / ".git/memgit").rglob("*") if file.is_file())


@SECRETS
def test_no_piece_of_a_secret_is_kept(story, secret):
    leak(story, secret)
    kept = private_bytes(story)
    gc.collect()
    kept = (kept + private_bytes(story)).lower()
    assert story.head.encode() in kept
    pieces = [secret[start : start + PIECE_LENGTH].lower() for start in range(len(secret) - PIECE_LENGTH + 1)]
    assert [piece for piece in pieces if piece.encode() in kept] == []


@pytest.mark.parametrize("removes_caches", [True, False], ids=["as documented", "without its last step"])
def test_after_a_purge_the_index_starts_afresh(story, removes_caches):
    clean = story.head
    leak(story, PASSPHRASE)
    leaked = story.head
    assert leaked.encode() in private_bytes(story)

    # What git-filter-repo does: new commits, and no object left of the old ones.
    story.git("reset", "-q", "--soft", clean)
    story.commit({path: story.read(path).replace(PASSPHRASE, "gone") for path in (MEMORY, LOG)})
    story.git("reflog", "expire", "--expire=now", "--all")
    story.git("gc", "-q", "--prune=now")
    if removes_caches:
        for file in story.root.glob(".git/memgit/*cache*"):
            file.unlink()
        assert story.index_files() == []

    assert_same_as_fresh(story)
    assert story.head.encode() in private_bytes(story)
    assert leaked.encode() not in private_bytes(story)


@pytest.mark.parametrize("git_dir", [".git", ".git/worktrees/linked"])
def test_the_cache_of_a_released_version_goes_with_its_text(story, tmp_path, git_dir):
    story.git("worktree", "add", "-q", tmp_path / "linked")
    story.write({f"{git_dir}/memgit/blame-cache.json": f'{{"records": "{PASSPHRASE}"}}'})
    store = story if git_dir == ".git" else Sandbox(tmp_path / "linked")
    store.ok("blame")
    assert not (story.root / git_dir / "memgit/blame-cache.json").exists()
