"""The part of another store's file that is to arrive, shaped for its new place."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from memgit.formats.blocks import Block
from memgit.model import Kind
from memgit.projects.record import block_key

_NAME_FIELD = r"""(?m)^(name:[ \t]*["']?[^\s|>"'].*?)(["']?[ \t]*\r?)$"""


@dataclass(frozen=True)
class Portion:
    """Blocks of one file. Whatever is not left out keeps its bytes."""

    blocks: Sequence[Block]

    @property
    def text(self) -> str:
        return "".join(block.source for block in self.blocks)

    @property
    def keys(self) -> set[str]:
        return set(filter(None, map(block_key, self.blocks)))

    @property
    def placed_keys(self) -> set[tuple[str, str]]:
        """Each key with the heading above it."""
        placed = set()
        heading = ""
        for block in self.blocks:
            if block.kind is Kind.HEADING:
                heading = block.title
            elif key := block_key(block):
                placed.add((heading, key))
        return placed

    @property
    def title(self) -> Block | None:
        """The heading that opens the file, if it is the only one of the first level."""
        shown = [block for block in self.blocks if block.kind not in (Kind.BLANK, Kind.FRONT_MATTER)]
        first_level = [block for block in shown if block.level == 1]
        return shown[0] if first_level and first_level == shown[:1] else None

    @property
    def body(self) -> "Portion":
        """All but the front matter and the title."""
        title = self.title
        return Portion([block for block in self.blocks if block is not title and block.kind is not Kind.FRONT_MATTER])

    @property
    def opening(self) -> "Portion":
        """The part of the body that is in no section."""
        return Portion(list(takewhile(lambda block: block.kind is not Kind.HEADING, self.body.blocks)))

    def without(self, keys: Collection[str]) -> "Portion":
        """Leave out those blocks, with the headings and table headers that then have nothing under them."""
        if self.keys.isdisjoint(keys):
            return self
        kept: list[Block] = []
        for block in reversed(self.blocks):
            if block_key(block) not in keys and _is_needed(block, kept):
                kept.append(block)
        return Portion(kept[::-1])

    def with_name_suffix(self, suffix: str) -> "Portion":
        """A note that gets another file name must not go on answering to the links of its namesake."""
        blocks = list(self.blocks)
        if blocks and blocks[0].kind is Kind.FRONT_MATTER:
            source = re.sub(_NAME_FIELD, lambda field: field[1] + suffix + field[2], blocks[0].source, count=1)
            blocks[0] = blocks[0]._replace(source=source)
        return Portion(blocks)


def _is_needed(block: Block, following: Sequence[Block]) -> bool:
    """`following` has the blocks that stay, the last of the file first."""
    if block.kind is Kind.BLANK:
        return bool(following) and following[-1].kind is not Kind.BLANK
    below = next((other for other in reversed(following) if other.kind is not Kind.BLANK), None)
    if block.kind is Kind.HEADING:
        return below is not None and (below.kind is not Kind.HEADING or below.level > block.level)
    if block.kind is Kind.TABLE_HEADER:
        return below is not None and below.kind is Kind.ROW
    return True
