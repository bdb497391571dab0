"""Finding a repository and running git in it."""

import io
import os
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from memgit.errors import GitError, NotFoundError
from memgit.remedies import Command, Remedy

# Inherited from a hook, these would point our commands at somebody else's repository or index.
_NOT_INHERITED = frozenset(
    """
    GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_PREFIX GIT_CONFIG
    GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_GRAFT_FILE GIT_SHALLOW_FILE
    GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS
    GIT_DIFF_OPTS GIT_EXTERNAL_DIFF
    """.split()
)
_GIT = ("git", "-c", "core.safecrlf=false", "-c", "core.fsmonitor=false", "-c", "i18n.commitEncoding=UTF-8")
# We read git's messages, so they must be in English. And a mere `git status` must not take the index's lock.
_FIXED_ENV = {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
_GRACE_SECONDS = 5.0
_OLDEST_GIT = (2, 34)
_INSTALL_HINT = "install git 2.34 or newer"
# Git keeps these in its directory however it stores refs, and has no plumbing that tells of them.
_UNFINISHED_FILES = {
    # `git am` shares its folder with a rebase, so it is looked for first.
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "BISECT_LOG": "bisect",
}
# These are refs, which are no files in a reftable repository.
_UNFINISHED_REFS = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_HEAD_COMMIT = "HEAD^{commit}"


def run_git(
    folder: Path,
    env: Mapping[str, str],
    args: Sequence[str],
    *,
    stdin: bytes = b"",
    extra_env: Mapping[str, str] | None = None,
    lock_fds: Sequence[int] = (),
) -> "subprocess.CompletedProcess[bytes]":
    """Run git. With `lock_fds` it outlives a kill of ours and holds our locks, so it strands none of its own."""
    child_env = {name: value for name, value in env.items() if name not in _NOT_INHERITED}
    child_env.update(_FIXED_ENV)
    child_env.update(extra_env or {})
    try:
        process = subprocess.Popen(
            [*_GIT, *args],
            cwd=folder,
            env=child_env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=bool(lock_fds),
            pass_fds=lock_fds,
        )
    except FileNotFoundError:
        if not folder.is_dir():
            raise
        raise GitError("no-git", "git is not installed", _INSTALL_HINT) from None
    with process:
        try:
            stdout, stderr = process.communicate(stdin)
        except BaseException:
            _stop(process, has_locks=bool(lock_fds))
            raise
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def _stop(process: "subprocess.Popen[bytes]", *, has_locks: bool) -> None:
    """End a command that was interrupted, so that nothing moves while the run is taken back."""
    if has_locks:
        # Half a checkout is worse than a whole one.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        # Unlike a kill, this lets git remove its lock files.
        process.terminate()
    else:
        process.kill()
    process.wait()


def git_failure(command: str, stderr: bytes) -> GitError:
    detail = stderr.decode("utf-8", "replace").strip()
    return GitError("git-failed", f"git {command} failed: {detail}", "fix what git reports, then try again")


def _require_recent_git(folder: Path, env: Mapping[str, str]) -> None:
    """This costs a process, so it is asked only where git has failed, or before a repository is made."""
    # As in "git version 2.39.5 (Apple Git-154)".
    output = run_git(folder, env, ["--version"]).stdout.decode("ascii", "replace")
    version = output.removeprefix("git version ").strip()
    numbers = version.split(".")[:2]
    if all(map(str.isdigit, numbers)) and tuple(map(int, numbers)) < _OLDEST_GIT:
        raise GitError("no-git", f"memgit needs git 2.34 or newer, and this is git {version}", _INSTALL_HINT)


def split_records(output: str) -> list[str]:
    """Split what git printed under `-z`."""
    return [record for record in output.split("\0") if record]


def escape_glob(path: str) -> str:
    """Return the pattern that git matches with this path alone."""
    for special in "\\*?[":
        path = path.replace(special, "\\" + special)
    return path


def folders_above(path: str) -> Iterator[str]:
    """Yield `a/b` and then `a` for `a/b/c`."""
    while path := path.rpartition("/")[0]:
        yield path


class HeadState(NamedTuple):
    commit: str | None
    """None on an unborn branch."""
    operation: str | None
    """The git command that has begun and not ended."""


@dataclass(frozen=True)
class Repo:
    """A work tree. `prefix` leads from its top to the store, and is empty or ends in a slash."""

    top: Path
    git_dir: Path
    common_dir: Path
    prefix: str
    is_shallow: bool
    object_format: str
    env: Mapping[str, str] = field(repr=False, compare=False)
    scratch_objects: Path | None = None
    """Where new objects go, if not into the repository."""

    @property
    def root(self) -> Path:
        return self.top / self.prefix

    @property
    def private_dir(self) -> Path:
        """Where locks, the journal and caches live."""
        return self.git_dir / "memgit"

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        ok: Collection[int] = (0,),
        extra_env: Mapping[str, str] | None = None,
        lock_fds: Sequence[int] = (),
    ) -> bytes:
        """Run git at the top and return its output. Raises `GitError` unless its exit status is in `ok`."""
        if self.scratch_objects:
            extra_env = {**self._object_folders(), **(extra_env or {})}
        done = run_git(self.top, self.env, args, stdin=stdin, extra_env=extra_env, lock_fds=lock_fds)
        if done.returncode not in ok:
            _require_recent_git(self.top, self.env)
            raise git_failure(args[0], done.stderr)
        return done.stdout

    def _object_folders(self) -> dict[str, str]:
        # Quoted, since a colon would part two folders.
        own = str(self.common_dir / "objects").replace("\\", "\\\\").replace('"', '\\"')
        return {"GIT_OBJECT_DIRECTORY": str(self.scratch_objects), "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{own}"'}

    def text(self, *args: str, stdin: bytes = b"", ok: Collection[int] = (0,)) -> str:
        """Like `run`, with the output decoded as file names are, and without its final newline."""
        return os.fsdecode(self.run(*args, stdin=stdin, ok=ok)).removesuffix("\n")

    @cached_property
    def config(self) -> Mapping[str, str]:
        """Git's settings, by keys whose section and name are in lower case."""
        settings = {}
        for record in split_records(self.text("config", "--list", "-z")):
            key, separator, value = record.partition("\n")
            # A key that stands alone, with no `=`, is true.
            settings[key] = value if separator else "true"
        return settings

    def is_enabled(self, key: str) -> bool:
        return self.config.get(key, "").lower() not in ("", "false", "no", "off", "0")

    @property
    def makes_symlinks(self) -> bool:
        return "core.symlinks" not in self.config or self.is_enabled("core.symlinks")

    def commit_id(self, revision: str) -> str | None:
        """Resolve a revision, or return None. `HEAD` is None on an unborn branch."""
        if "\0" in revision:
            return None
        spec = f"{revision}^{{commit}}"
        found = self.text("rev-parse", "--verify", "-q", "--end-of-options", spec, ok=(0, 1, 128))
        # A range or a negation prints something too.
        return found if found.isalnum() else None

    def require_commit(self, revision: str) -> str:
        if commit := self.commit_id(revision):
            return commit
        raise NotFoundError("no-revision", f"{revision!r} is not a commit", self.deepen_hint or "see `git log`")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return run_git(self.top, self.env, ["merge-base", "--is-ancestor", older, newer]).returncode == 0

    @property
    def deepen_hint(self) -> str:
        """How to get the history that a shallow clone lacks. Empty in a full one."""
        if not self.is_shallow:
            return ""
        return Remedy("this clone is shallow; run ", Command("git", "fetch", "--unshallow"), " for the rest")

    @cached_property
    def shallow_commits(self) -> frozenset[str]:
        """The commits whose parents a shallow clone lacks. Git shows them as if they began the history."""
        if not self.is_shallow:
            return frozenset()
        return frozenset((self.common_dir / "shallow").read_text("ascii").split())

    def unfinished_operation(self) -> str | None:
        """Return the git command, such as `rebase`, that has begun and not ended."""
        return self.read_head_state().operation

    def read_head_state(self) -> HeadState:
        ids = self._look_up([*_UNFINISHED_REFS, _HEAD_COMMIT])
        head = ids.pop(_HEAD_COMMIT, None)
        return HeadState(head, self._operation_shown_by(self._only_root_refs(ids)))

    def _operation_shown_by(self, found: list[str]) -> str | None:
        for marker, operation in _UNFINISHED_FILES.items():
            if (self.git_dir / marker).exists():
                return operation
        # Git runs the post-merge hook after it has committed the merge, but before it deletes this ref.
        if found == ["MERGE_HEAD"] and self.is_ancestor("MERGE_HEAD", "HEAD"):
            return None
        return _UNFINISHED_REFS[found[0]] if found else None

    def find_root_refs(self, names: Sequence[str]) -> list[str]:
        """Return those that exist of refs such as `MERGE_HEAD`."""
        return self._only_root_refs(self._look_up(names))

    def _look_up(self, names: Sequence[str]) -> dict[str, str]:
        """Return the id of each name that has one, all from one process."""
        replies = self.text("cat-file", "--batch-check", stdin="\n".join(names).encode()).split("\n")
        ids = {}
        for name, reply in zip(names, replies, strict=False):
            # A reply is "ID TYPE SIZE" or "NAME missing".
            if not reply.endswith(" missing"):
                ids[name] = reply.partition(" ")[0]
        return ids

    def _only_root_refs(self, names: Iterable[str]) -> list[str]:
        found = []
        for name in names:
            # A branch or a tag of that name would have answered too.
            full_name = self.text("rev-parse", "--symbolic-full-name", name, ok=(0, 128))
            if not full_name.startswith("refs/"):
                found.append(name)
        return found

    def literal(self, paths: Iterable[str]) -> list[str]:
        """Return pathspecs for paths of the store, in which no character is a wildcard."""
        return [f":(literal){self.prefix}{path}" for path in paths]

    def glob_pathspec(self, glob: str, magic: str = "glob") -> str:
        return f":({magic}){escape_glob(self.prefix)}{glob}"

    def globbed(self, globs: Iterable[str]) -> list[str]:
        """Return pathspecs that cover a layout's globs. Git's slower matching is for those without a folder."""
        pathspecs = []
        for glob in globs:
            if "/" in glob and not glob.startswith("**/"):
                top_folder = glob.partition("/")[0]
                pathspecs += self.literal(["." if "*" in top_folder else top_folder])
            else:
                pathspecs.append(self.glob_pathspec(glob, "glob,icase"))
        return list(dict.fromkeys(pathspecs))

    def in_store(self, git_path: str) -> str | None:
        """Turn a path from the top into one from the store's root, or None if it lies outside."""
        return git_path[len(self.prefix) :] if git_path.startswith(self.prefix) else None

    def list_tracked(self) -> list[str]:
        """Return the store's files that are in the index."""
        return self.list_files("--cached")

    def list_files(self, *options: str, under: Sequence[str] = (".",)) -> list[str]:
        """Return the store's files that `git ls-files` names with `options`, in the folders `under`."""
        output = self.text("ls-files", "-z", *options, "--", *self.literal(under))
        paths = map(self.in_store, split_records(output))
        return [path for path in paths if path]

    def read_blobs_at(self, ids: Mapping[str, str]) -> dict[str, bytes | None]:
        """Read the blob that each path is mapped to."""
        blobs = self.read_blobs(list(ids.values()))
        return dict(zip(ids, blobs, strict=True))

    def read_blobs(self, names: Sequence[str]) -> list[bytes | None]:
        """Read objects by id in one process. A missing one is None."""
        if not names:
            return []
        output = self.run("cat-file", "--batch", stdin=os.fsencode("\n".join(names) + "\n"))
        stream = io.BytesIO(output)
        return [read_batched_object(stream) for _ in names]


def read_batched_object(stream: IO[bytes]) -> bytes | None:
    """Read one reply of `git cat-file --batch`. Return None if it says that there is no such object."""
    # The header is "ID TYPE SIZE" or "NAME missing".
    size = stream.readline().rpartition(b" ")[2].strip()
    if not size.isdigit():
        return None
    content = stream.read(int(size))
    stream.readline()
    return content


def find_repo(root: Path, env: Mapping[str, str]) -> Repo | None:
    """Return the repository whose work tree holds `root`, or None if there is none."""
    folder_queries = ["--show-toplevel", "--git-dir", "--git-common-dir"]
    other_queries = ["--is-shallow-repository", "--show-object-format", "--show-prefix"]
    done = run_git(root, env, ["rev-parse", "--path-format=absolute", *folder_queries, *other_queries])
    if done.returncode and b"not a git repository (or any" in done.stderr:
        return None
    # An option that rev-parse does not know, it prints back.
    if done.returncode or done.stdout.startswith(b"--"):
        _require_recent_git(root, env)
        raise git_failure("rev-parse", done.stderr)
    output = os.fsdecode(done.stdout).removesuffix("\n")
    top, git_dir, common_dir, shallow, object_format, prefix = output.split("\n", 5)
    return Repo(Path(top), Path(git_dir), Path(common_dir), prefix, shallow == "true", object_format, env)


def create_repo(root: Path, env: Mapping[str, str]) -> None:
    _require_recent_git(root, env)
    done = run_git(root, env, ["init", "--quiet"])
    if done.returncode:
        raise git_failure("init", done.stderr)
