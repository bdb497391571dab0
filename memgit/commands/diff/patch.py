"""Two versions of some files as a unified diff, with secrets hidden."""

import codecs
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from memgit.formats.text import decode, split_lines
from memgit.git.hunks import compare_lines
from memgit.git.repo import Repo
from memgit.secrets import HIDDEN, hide_in_lines
from memgit.store.snapshot import Snapshot

if TYPE_CHECKING:
    from unidiff.patch import Hunk

_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", ord("\t"): "\\t", ord("\n"): "\\n"}


def format_patch(repo: Repo, before: Snapshot, after: Snapshot, paths: Sequence[str], allowed: Collection[str]) -> str:
    """The real lines are compared and the hidden ones are shown, so a secret that changed still shows as a change."""
    versions = [(_text_lines(before.read(path)), _text_lines(after.read(path))) for path in paths]
    compared = compare_lines(repo, [((), ()) if old is None or new is None else (old, new) for old, new in versions])
    patch = []
    for path, (old, new), hunks in zip(paths, versions, compared, strict=True):
        old_name = "/dev/null" if before.read(path) is None else _quoted(f"a/{path}")
        new_name = "/dev/null" if after.read(path) is None else _quoted(f"b/{path}")
        if old is None or new is None:
            patch.append(f"Binary files {old_name} and {new_name} differ\n")
        elif not hunks:
            # An empty file came or went, or only the encoding changed.
            patch.append(f"Files {old_name} and {new_name} differ, but in no line\n")
        else:
            patch += [_header("---", old_name), _header("+++", new_name)]
            patch += _format_hunks(hunks, hide_in_lines(old, allowed), hide_in_lines(new, allowed))
    return "".join(patch)


def _text_lines(data: bytes | None) -> list[str] | None:
    """Return the lines with their endings, or None for a binary file."""
    text, encoding = decode(data or b"")
    if "\0" in text:
        return None
    # To `git apply`, this mark is part of the first line.
    mark = "\ufeff" if encoding.mark == codecs.BOM_UTF8 else ""
    return split_lines(mark + text)


def _format_hunks(hunks: Iterable["Hunk"], old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    for hunk in hunks:
        yield f"@@ -{hunk.source_start},{hunk.source_length} +{hunk.target_start},{hunk.target_length} @@\n"
        for line in hunk:
            texts = []
            if line.source_line_no:
                texts.append(old[line.source_line_no - 1])
            if line.target_line_no:
                texts.append(new[line.target_line_no - 1])
            # A shared line may be a secret in one version alone, as when its table's header changed.
            text = max(texts, key=lambda text: text.count(HIDDEN))
            yield line.line_type + text
            if not text.endswith("\n"):
                yield "\n\\ No newline at end of file\n"


def _header(signs: str, name: str) -> str:
    """A tab tells `patch` where a name with spaces ends."""
    return f"{signs} {name}\t\n" if " " in name else f"{signs} {name}\n"


def _quoted(name: str) -> str:
    """Quote a name as git does, if it could break the line that it stands in."""
    escaped = "".join(map(_escaped, name))
    return name if escaped == name else f'"{escaped}"'


def _escaped(character: str) -> str:
    if ord(character) in _ESCAPES or character.isprintable():
        return character.translate(_ESCAPES)
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(character))
