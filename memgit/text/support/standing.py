"""The lines of a section that state no fact, though their own words may read as one.

"Staging moves to port 9443" is a plan under "Next steps:", and is void before "Undid that".
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from memgit.patterns import lazy_pattern
from memgit.text.support.hedges import TASK
from memgit.text.support.lines import indented_statements

# The whole title must say so, since a job may be called "idea-digest".
_PLAN_TITLE = lazy_pattern(
    r"(?i)\W*(?:(?:plans?|planned|to[- ]?dos?|next(?:[- ](?:steps?|week|up))?|ideas|proposals?|options|backlog"
    r"|tomorrow|upcoming|action[- ]items|follow[- ]?ups)(?:[- ]for[- ].*)?|待办|待辦|计划|計劃|下一步)\W*"
)
_OPENS_LIST = lazy_pattern(r"^#|[:：][*_]*$")
_STRUCK_OUT = lazy_pattern(r"\W*~~[^~]+~~\W*")
_TAKES_BACK = lazy_pattern(
    r"(?i)\b(?:revert(?:ed)?|undid|undo|rolled back|scratch|cancell?ed) (?:it|that|this|the (?:change|move|switch))\b"
    r"|\brolled (?:it|that|this) back\b|^\W*(?:reverted|rolled back|undone|never mind)(?:[.,:;]|$)"
)
# The line between may tell what went wrong.
_TAKEN_BACK_LINES = 2


@lru_cache(maxsize=1 << 8)
def void_lines(evidence: str) -> frozenset[str]:
    """Return the `statements` that are tasks or plans, or were struck out or taken back."""
    indented = indented_statements(evidence)
    lines = [line for _, line in indented]
    void = set[str]()
    for number, line in enumerate(lines):
        if _OPENS_LIST.search(line) and _PLAN_TITLE.fullmatch(line):
            void.update(_lines_under(number, indented))
        if TASK.match(line) or _STRUCK_OUT.fullmatch(line):
            void.add(line)
        if _TAKES_BACK.search(line):
            void.update(lines[max(number - _TAKEN_BACK_LINES, 0) : number])
    return frozenset(line for line in void if not line.startswith("#"))


def _lines_under(title: int, indented: Sequence[tuple[int, str]]) -> Iterator[str]:
    """Yield what is nested under a line. If nothing is, its list runs up to the next title."""
    depth, text = indented[title]
    following = indented[title + 1 :]
    is_heading = text.startswith("#")
    is_nested = bool(following) and following[0][0] > depth
    for indent, line in following:
        if is_heading:
            is_past = line.startswith("#")
        else:
            is_past = indent < depth or (indent == depth and (is_nested or bool(_OPENS_LIST.search(line))))
        if is_past:
            return
        yield line
