"""What `init` and `status` say of the files that were found and left out."""

from collections.abc import Sequence
from posixpath import commonpath

from memgit.cli.options import Session
from memgit.commands.coverage import Coverage
from memgit.messages import counted
from memgit.store.layouts import CONFIG_PATH, is_instruction_file

_MAX_NAMES = 6
_MAX_NAMED_IN_FOLDER = 2
_ROLE_MEANINGS = {
    "instructions": "rules that people write for the agent, which memgit checks but never trims",
    "topic": "notes that the agent opens only when it needs them",
}


def show_coverage(session: Session, coverage: Coverage) -> None:
    session.say(f"found: {_summarise(coverage.files) or 'no memory yet'}")
    if coverage.other_stores:
        session.say(f"other stores, for -C to name: {_shorten(coverage.other_stores)}")
    if coverage.left_out:
        session.say(f"left out: {_summarise(coverage.left_out)}")
        first = coverage.left_out[0]
        glob, role = (first, "instructions") if is_instruction_file(first) else ("PATH", "topic")
        session.say(f'  to add any, put [[files]] in {CONFIG_PATH}, with glob = "{glob}" and role = "{role}"')
        session.say(f"  that role is for {_ROLE_MEANINGS[role]}")


def _summarise(paths: Sequence[str]) -> str:
    """Name the files, in their order. Of a folder with more than a few, give only the count."""
    by_top_folder: dict[str, list[str]] = {}
    for path in paths:
        top, slash, _ = path.partition("/")
        by_top_folder.setdefault(top if slash else "", []).append(path)
    names = []
    for top, files in by_top_folder.items():
        if len(files) <= _MAX_NAMED_IN_FOLDER or (not top and len(files) <= _MAX_NAMES):
            names += files
        elif top:
            names.append(f"{commonpath(files)}/ ({counted(len(files), 'file')})")
        else:
            names += [*files[:_MAX_NAMED_IN_FOLDER], f"{len(files) - _MAX_NAMED_IN_FOLDER} more at the top"]
    return _shorten(names)


def _shorten(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_MAX_NAMES])
    return f"{shown}, and {len(names) - _MAX_NAMES} more" if len(names) > _MAX_NAMES else shown
