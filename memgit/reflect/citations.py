"""An agent's `sha256:` citations: refusing those that it made up, and recording where imported ones lead."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from memgit.agents.trees import sha256
from memgit.errors import RefusedError
from memgit.formats.imported import ImportedLines, digest_lines
from memgit.formats.refs import KindValueRef
from memgit.history.sources import Sources
from memgit.messages import listing
from memgit.reflect.corpus import Corpus
from memgit.store.snapshot import Snapshot

_PREFIX = "sha256:"
_IMPORTING_LABELS = {"L2", "L3"}
_MAX_NAMED_REFS = 5


def cited_digests(refs: Iterable[str]) -> list[str]:
    return [ref.removeprefix(_PREFIX) for ref in dict.fromkeys(refs) if ref.startswith(_PREFIX)]


def refuse_invented(
    digests: Sequence[str], given: Sequence[bytes], corpus: Corpus | None, sources: Sources, stores: Sequence[Snapshot]
) -> None:
    """Raise for a digest that the agent cannot have come by honestly.

    An honest one is held by one of `stores` or their history, is in the inventory, or is the digest of a file that
    the agent was given. It may also stand in such a file, as an older tag does.
    """
    files = list(given)
    known = set()
    if corpus:
        files += [data for root_files in corpus.contents.values() for data in root_files.values()]
        known.add(corpus.inventory.aggregate_sha256)
        for item in corpus.inventory.items:
            known.update((item.item_id, item.sha256))
    known.update(map(sha256, files))

    def is_honest(digest: str) -> bool:
        if digest in known or any(digest.encode() in data for data in files):
            return True
        return any(sources.find(store, KindValueRef("sha256", digest)) for store in stores)

    if invented := [_PREFIX + digest for digest in digests if not is_honest(digest)]:
        message = listing("the agent cites evidence that it was never given", invented, _MAX_NAMED_REFS)
        raise RefusedError("source-missing", message)


def list_imported(corpus: Corpus, rows: Iterable[Mapping[str, Any]], cited: Collection[str]) -> Iterator[ImportedLines]:
    """Yield the lines behind each item that was cited, or that a row of the sidecar says is now in memory."""
    taken = {row["item_id"] for row in rows if _IMPORTING_LABELS.intersection(row["dispositions"])}
    for item in corpus.inventory.items:
        # An item has two digests, and an agent may cite either.
        ids = [digest for digest in (item.item_id, item.sha256) if digest in cited or digest in taken]
        for item_id in ids:
            yield from _locate(corpus, item_id, item.source_root, item.relative_path, item.start_line, item.end_line)
            for linked in item.linked_files:
                yield from _locate(corpus, item_id, item.source_root, linked)
    for file in corpus.inventory.files:
        if file.sha256 in cited:
            yield from _locate(corpus, file.sha256, file.source_root, file.relative_path)


def _locate(
    corpus: Corpus, item_id: str, root: str, path: str, first: int = 1, last: int | None = None
) -> Iterator[ImportedLines]:
    """Yield nothing for a file that is empty, or that a link spells in another letter case."""
    lines = corpus.contents[root].get(path, b"").splitlines(keepends=True)[first - 1 : last]
    if any(line.strip() for line in lines):
        yield ImportedLines(item_id, first, first + len(lines) - 1, digest_lines(lines), f"{root}/{path}")
