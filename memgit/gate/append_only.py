"""What "logs only grow" means, line by line: which changes to a log lose nothing."""

import re
from bisect import bisect_left
from collections import Counter

from memgit.formats.blocks import front_matter_length
from memgit.formats.logs import HEADING, log_day
from memgit.gate.damage import marker_lines
from memgit.gate.leaks import secret_lines
from memgit.gate.review import Review, count_lines
from memgit.patterns import lazy_pattern
from memgit.store.layouts import Role

_MARKUP = lazy_pattern(r"^(?:(?:[-*+]|#{1,6})\s+)?(?:\[[ xX]\]\s+)?|\*\*|`|^[-=*_|:\s]+$")


def lost_lines(review: Review, path: str) -> Counter[str]:
    """Return the lines of a log or an archive that are gone, and that the change put nowhere else."""
    old, new = review.before.text(path), review.after.text(path)
    day = log_day(path.rpartition("/")[2])
    if new.startswith(old) or not (day or review.after.role(path) is Role.ARCHIVE):
        return Counter()
    had, kept = count_lines(*dict.fromkeys(cut_sections(old))), count_lines(new)
    # An archive may hold a day twice, and may lose one of the copies.
    lost = had - kept if day else Counter(line for line in had if line not in kept)
    if lost and day:
        lost -= count_lines(*(log.text for log in review.after.logs(day, day) if log.path != path))
    if not lost:
        return lost
    lines = old.split("\n")
    spared = {*secret_lines(old), *count_lines(*lines[: front_matter_length(lines)]), *dict(marker_lines(old)).values()}
    lost = Counter({line: count for line, count in lost.items() if line not in spared and _words(line)})
    if any(lost.keys() <= gained.keys() for other, gained in review.gained_lines.items() if other != path):
        return Counter()
    return _without_grown(lost, kept - count_lines(old))


def cut_sections(text: str) -> list[str]:
    """Cut a log before each heading, leaving out nothing but the blank lines between."""
    sections: list[list[str]] = [[]]
    for line in text.split("\n"):
        if HEADING.match(line):
            sections.append([])
        sections[-1].append(line)
    return ["\n".join(lines).strip("\n") for lines in sections]


def _without_grown(lost: Counter[str], added: Counter[str]) -> Counter[str]:
    """A line is still there if it was only restyled, wrapped anew, or continued at its end."""
    fresh = [_words(line) for line in added.elements()]
    if lost and _continues(" ".join(fresh), " ".join(map(_words, lost.elements()))):
        return Counter()
    fresh.sort()
    grown: Counter[str] = Counter()
    # "port 80" comes after "port 80 is open", so that it cannot take the only line that continues the longer one.
    for words, line in sorted(((_words(line), line) for line in lost.elements()), reverse=True):
        at = bisect_left(fresh, words)
        while at < len(fresh) and fresh[at].startswith(words):
            if _continues(fresh[at], words):
                del fresh[at]
                grown[line] += 1
                break
            at += 1
    return lost - grown


def _continues(longer: str, words: str) -> bool:
    """Whether words were only added at the end: "port 80, for now" continues "port 80", and "port 8080" does not."""
    return longer.startswith(words) and re.match(r"[,;.:]?(?:\s|$)", longer[len(words) :]) is not None


def _words(line: str) -> str:
    return " ".join(_MARKUP.sub("", line).split())
