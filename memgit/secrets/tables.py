"""The cells of a Markdown table that stand under a label, such as a column headed "Password"."""

from collections.abc import Iterator, Sequence

from memgit.secrets.labels import Label

_MAX_CELL_END_CHARS = 40


def find_cells_under(text: str, labels: Sequence[Label]) -> Iterator[tuple[Label, int]]:
    """Yield the offset of each cell of one word and any remark, with the label that ends its column's header."""
    cell_labels = [label for label in labels if _ends_cell(text, label)]
    if not cell_labels:
        return
    # Last first, so that each is taken off as its line is reached.
    cell_labels.reverse()
    columns: dict[int, Label] = {}
    labels_above: dict[int, Label] = {}
    position = 0
    for line in text.split("\n"):
        if "|" not in line:
            columns = {}
        elif "-" in line and not line.strip("|-: \t\r"):
            columns = labels_above
        labels_above = {}
        for number, cell in enumerate(line.split("|")):
            if number in columns and len(cell.partition(" (")[0].split()) == 1:
                yield columns[number], position
            position += len(cell) + 1
            while cell_labels and cell_labels[-1].start < position:
                labels_above[number] = cell_labels.pop()


def _ends_cell(text: str, label: Label) -> bool:
    rest = text[label.end : label.end + _MAX_CELL_END_CHARS].lstrip("*_` \t")
    if rest.startswith("("):
        rest = rest.partition(")")[2].lstrip("*_` \t")
    return rest.startswith("|")
