"""Cutting a negative claim out of its sentence, and a sentence out of its entry, so that only the claim goes."""

import re

from memgit.formats.entries import MARKER, child_spans
from memgit.formats.refs import split_tags
from memgit.patterns import lazy_pattern
from memgit.skills.wording import is_worded_as_claim, split_sentences

_CODE = lazy_pattern(r"`[^`]+`")
# A remark in brackets that is no link's target, or a relative clause.
_ASIDE = lazy_pattern(r"\s+[*_]?\((?P<inside>[^()]+)\)[*_]?|,\s+(?:which|though|although)\s[^,;.]+(?:,|(?=[.;]|$))")
_JOINT = lazy_pattern(
    r"(?P<apart>;\s+(?!so\b)|,\s+(?:but|and)\s+)"
    r"|\s*[—–]\s*(?:so\s+)?|\s--?\s(?:so\s+)?|[,;]?\s+(?:so|because|since)\s+|,\s+as\s+|(?P<weak>[,:]\s+)"
)
_OPENING = r"[\W\d]*(?:(?:then|first|next|finally|now|just|always|please|instead),? )*"
_INSTRUCTION = lazy_pattern(
    rf"{_OPENING}(?:(?:you|we) (?:can|must|should|have to|need to) \w+|add|ask|build|call|check|clone|commit|connect"
    r"|convert|copy|create|deploy|download|edit|export|fall back|fetch|generate|go|import|install|launch|load|log"
    r"|make|open|parse|pass|post|prefer|publish|pull|push|read|render|restart|retry|run|save|search|send|set|start"
    r"|switch|take|tell|test|try|update|upload|use|verify|wait|write"
    # Any other verb shows by what follows it, as in "Ship the build" or "Ship with `up`".
    r"|(?!(?:in|on|at|for|from|with|all|and|but|or|if)\b)[a-z]+(?<![^s]s)(?<!ed)(?<!ing)"
    r"(?= (?:the|an?|it|with|via|by|out|up)\b| `)"
    r")\s(?!(?:is|are|was|has|does|fails)\b)",
    re.IGNORECASE,
)
# Without its reason, a ban would never expire.
_BAN = lazy_pattern(rf"{_OPENING}(?:do not|don['’]t|never|avoid|skip|stop using)\b", re.IGNORECASE)
_LEANS_ON_CLAIM = lazy_pattern(r"\W*(?:it|its|they|this|that|these|see|e\.g)\b", re.IGNORECASE)
# After these, the claim is the reason or the rest of the statement before it.
_IS_DEPENDENT = lazy_pattern(r"because|since|as|^[,:]\s+$")
# Fewer words than this before a dash are the claim's label.
_MIN_STATEMENT_WORDS = 4
_FULL_STOP = lazy_pattern(r"[.!:]?$")


def without_claim(sentence: str) -> str:
    """Return what a sentence says besides its claim, or "" if the rest does not hold without it.

    Deploy by hand (the hook is broken).       ->  Deploy by hand.
    The hook is broken, so deploy by hand.     ->  Deploy by hand.
    The hook is broken, so nothing ships.      ->  nothing
    """
    rest = _without_aside(sentence)
    if rest is None:
        rest = _without_clause(sentence)
    if is_worded_as_claim(rest):
        return without_claim(rest)
    is_unbalanced = rest.count("**") % 2 or rest.count("(") != rest.count(")")
    is_only_label = rest.endswith(":") and not sentence.endswith(":")
    return "" if _BAN.match(rest) or is_unbalanced or is_only_label else rest


def _masked(sentence: str) -> str:
    """Hide the punctuation in code, and keep every position."""
    return _CODE.sub(lambda code: "x" * len(code[0]), sentence)


def _without_aside(sentence: str) -> str | None:
    """Return None if no aside has the claim."""
    for aside in _ASIDE.finditer(_masked(sentence)):
        if not is_worded_as_claim(sentence[aside.start() : aside.end()].strip(" *_()")):
            continue
        kept = _without_clause(sentence[slice(*aside.span("inside"))]) if aside["inside"] else ""
        remark = f" ({kept})" if kept and not _BAN.match(kept) else ""
        return sentence[: aside.start()] + remark + sentence[aside.end() :]
    return None


def _without_clause(sentence: str) -> str:
    stop = _FULL_STOP.search(sentence)
    assert stop
    joints = list(_JOINT.finditer(_masked(sentence)))
    # A comma may only part a list, so it is tried last, and from the end.
    joints.sort(key=lambda joint: (1, -joint.start()) if joint["weak"] else (0, joint.start()))
    for joint in joints:
        head, tail = sentence[: joint.start()], sentence[joint.end() :]
        if is_worded_as_claim(head):
            if _INSTRUCTION.match(tail) or (joint["apart"] and _is_statement(tail)):
                return tail[0].upper() + tail[1:] if head[:1].isupper() else tail
        elif is_worded_as_claim(tail):
            is_statement = len(head.split()) >= _MIN_STATEMENT_WORDS and not _IS_DEPENDENT.search(joint[0])
            if _INSTRUCTION.match(head) or is_statement:
                further = _without_clause(tail)
                return f"{head}; {further}" if further else head + stop[0]
    return ""


def _is_statement(clause: str) -> bool:
    return len(clause.split()) >= _MIN_STATEMENT_WORDS and not _LEANS_ON_CLAIM.match(clause)


def cut_from_cell(cell: str, claim: str) -> str:
    """Return a table's cell without the part of `claim` that it has. A row's sentence may span several cells."""
    for sentence in split_sentences(cell):
        if sentence in claim and is_worded_as_claim(sentence):
            cell = cell.replace(sentence, without_claim(sentence), 1)
    return " ".join(cell.split())


def locate_sentence(sentence: str, raw: str) -> re.Match[str] | None:
    """Find a sentence, however it is wrapped."""
    words = map(re.escape, sentence.split())
    return re.search(r"\s+".join(words), raw)


def cut_out(found: re.Match[str]) -> str:
    """Return the text without a located claim, and without the space or the lines that only it needed.

    The children of a bullet that said nothing else move up into its place.
    """
    raw = found.string
    head = raw[: found.start()]
    if rest := without_claim(" ".join(found[0].split())):
        return head + rest + raw[found.end() :]
    tail = raw[found.end() :].lstrip(" \t")
    lines_above, _, line_start = head.rpartition("\n")
    line_end, _, lines_below = tail.partition("\n")

    untagged_end, _ = split_tags(line_end)
    if untagged_end.strip():
        # Another sentence follows on its line, and takes its place.
        return head + tail
    follows_marker = MARKER.fullmatch(line_start)
    if line_start.strip(" \t>") and not follows_marker:
        # It ends a line that has other text. A source tag after it stays.
        separator = " " if line_end else ""
        return head.rstrip(" \t") + separator + tail
    # The sentence had its lines to itself.
    if follows_marker:
        bullet = f"{line_start}claim\n{lines_below}"
        children = lines_below.split("\n")[: len(child_spans(bullet)[0]) - 1]
        first_child = next(filter(str.strip, children), "")
        if MARKER.match(first_child):
            lines_below = _moved_up(lines_below, len(children), _indent(first_child), _indent(line_start))
        elif first_child:
            # Text that wraps on from it moves up behind the marker.
            return head + lines_below.lstrip()
    return "\n".join(lines for lines in (lines_above, lines_below) if lines)


def _moved_up(text: str, count: int, old_indent: str, new_indent: str) -> str:
    """Change the indent of the first `count` lines."""
    lines = text.split("\n")
    for index, line in enumerate(lines[:count]):
        if line.startswith(old_indent):
            lines[index] = new_indent + line.removeprefix(old_indent)
    return "\n".join(lines).lstrip("\n")


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
