"""Cutting a negative claim out of its sentence, and a sentence out of its entry, so that only the claim goes."""

import re

from memgit.formats.entries import MARKER, child_spans
from memgit.formats.refs import split_tags
from memgit.patterns import lazy_pattern
from memgit.skills.wording import is_worded_as_claim
from memgit.text.sentences import split_sentences
from memgit.text.tokens import terms

_CODE = lazy_pattern(r"`[^`]+`")
# A remark in brackets that is no link's target, or a relative clause.
_ASIDE = lazy_pattern(r"\s+[*_]?\((?P<inside>[^()]+)\)[*_]?|,\s+(?:which|though|although)\s[^,;.]+(?:,|(?=[.;]|$))")
_JOINT = lazy_pattern(
    r"(?P<apart>;\s+(?!so\b)|,\s+(?:but|and)\s+)"
    r"|\s*[—–]\s*(?:so\s+)?|\s--?\s(?:so\s+)?|[,;]?\s+(?:so|because|since)\s+|,\s+as\s+|(?P<weak>[,:]\s+|\s+and\s+)"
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
_DO_NOT = r"(?:(?:you|we) )?(?:do not|don['’]t|never|(?:must|should) not)"
_BAN = lazy_pattern(rf"{_OPENING}(?:{_DO_NOT}|avoid|skip|stop using)\b", re.IGNORECASE)
# A ban on using one thing, and on nothing more.
_BAN_ON_USE = lazy_pattern(
    rf"{_OPENING}(?:{_DO_NOT} (?:use|try|call|run|invoke|rely on|bother with)|avoid|skip|stop using)"
    r" (?P<thing>(?:(?!\b(?:and|but|then|or)\b)[^,;—–])+)",
    re.IGNORECASE,
)
_PRONOUN = lazy_pattern(r"\W*(?:it|they|them|this|that|which|though it|although it)\b", re.IGNORECASE)
_HAS_VERB = lazy_pattern(r"\s(?:is|are|has|have|lives?|needs?|takes|uses|runs|goes)\s")
_LABELLED_CODE = lazy_pattern(r".+:[*_]*\s+`[^`]+`")
_LABEL = lazy_pattern(r"[^:`]{1,40}:[*_]{0,2}(?=\s)")
_OPENS_WITH_PREDICATE = lazy_pattern(r"(?:always|never|still|not|is|does|keeps|returns|fails|crashes|broken)\b")
# An order after a claim was the way around it, unless it is just the next step.
_NEXT_STEP = lazy_pattern(r"\W*(?:and|but|then|next|finally)\b")
_SCOPE = lazy_pattern(r"(?:on|in|inside|under) [^,]{1,30}, ", re.IGNORECASE)
_ONLY_WHILE_FAILING = lazy_pattern(
    r"\b(?:instead|fall(?:s|ing)? ?back|work ?around|until|for now|mean(?:while|time)|therefore|do not|don['’]t|never"
    r"|must not|avoid|skip)\b|(?:^|[.!] )\W*(?:so|it|this)\b",
    re.IGNORECASE | re.MULTILINE,
)
_LEANS_ON_CLAIM = lazy_pattern(r"\W*(?:it|its|they|this|that|these|see|e\.g)\b", re.IGNORECASE)
# After these, the claim is the reason or the rest of the statement before it.
_IS_DEPENDENT = lazy_pattern(r"because|since|as|^[,:]\s+$")
# Fewer words than this before a dash are the claim's label.
_MIN_STATEMENT_WORDS = 4
_FULL_STOP = lazy_pattern(r"[.!:]?$")


def without_claim(sentence: str) -> str:
    """Return what a sentence says besides its claim, or "" if the rest does not hold without it.

    Deploy by hand (the hook is broken).       ->  Deploy by hand.
    The hook is broken, so deploy by hand.     ->  As a fallback, deploy by hand.
    The hook is broken, so nothing ships.      ->  nothing
    """
    rest = _without_aside(sentence)
    if rest is None:
        rest = _without_clause(sentence)
    if is_worded_as_claim(rest):
        return without_claim(rest)
    is_unbalanced = rest.count("**") % 2 or rest.count("(") != rest.count(")")
    is_only_label = rest.endswith(":") and not sentence.endswith(":")
    return "" if _bans_what_fails(rest, sentence) or is_unbalanced or is_only_label else rest


def lost_words(sentence: str, remainder: str) -> str:
    """Return the clauses of a sentence that are not worded as a claim, and yet are not in `remainder`."""
    rest = " ".join(remainder.lower().split())
    lost = []
    for clause in _split_clauses(sentence):
        if len(clause.split()) > 1 and not is_worded_as_claim(clause) and clause.lower() not in rest:
            lost.append(clause)
    return "; ".join(lost)


def may_lean_on_claim(text: str) -> bool:
    """Whether what is left around a claim is worded as a fallback, a ban or a further remark on it."""
    return bool(_ONLY_WHILE_FAILING.search(text))


def _split_clauses(sentence: str) -> list[str]:
    clauses = []
    start = 0
    for joint in re.finditer(rf"{_JOINT.pattern}|\s\(|[)|]|$", _masked(sentence)):
        clauses.append(sentence[start : joint.start()].strip(" .!*_"))
        start = joint.end()
    return clauses


def _bans_what_fails(rest: str, sentence: str) -> bool:
    """Such a ban is the claim in other words, and would never expire without it. Any other may guard something."""
    ban = _BAN_ON_USE.fullmatch(rest)
    if not ban:
        return False
    clauses = list(filter(None, _split_clauses(sentence)))
    claims = list(filter(is_worded_as_claim, clauses))
    # A third clause may be another reason for the ban, as in "it is broken and wipes the disk".
    if not claims or len(clauses) - len(claims) > 1:
        return False
    claim = claims[0]
    thing = ban["thing"]
    if _PRONOUN.match(thing) or _PRONOUN.match(claim) or _OPENS_WITH_PREDICATE.match(claim):
        return True
    return bool(terms(thing)) and terms(thing) <= terms(claim)


def _masked(sentence: str) -> str:
    """Hide the punctuation in code, and keep every position."""
    return _CODE.sub(lambda code: "x" * len(code[0]), sentence)


def _without_aside(sentence: str) -> str | None:
    """Return None if no aside has the claim."""
    for aside in _ASIDE.finditer(_masked(sentence)):
        if not is_worded_as_claim(sentence[aside.start() : aside.end()].strip(" *_()")):
            continue
        inside = sentence[slice(*aside.span("inside"))] if aside["inside"] else ""
        kept = _without_clause(inside) or _remarks_before_claim(inside)
        remark = f" ({kept})" if kept and not _bans_what_fails(kept, inside) else ""
        return sentence[: aside.start()] + remark + sentence[aside.end() :]
    return None


def _remarks_before_claim(inside: str) -> str:
    """Return "v2, in `bin`" for "v2, in `bin`, search is broken", and "" for a list of things that are broken."""
    for comma in reversed(list(re.finditer(r"[,;]\s+", _masked(inside)))):
        head, tail = inside[: comma.start()], inside[comma.end() :]
        is_list = re.search(r"\b(?:and|or|are)\b", tail)
        if is_worded_as_claim(tail) and not is_worded_as_claim(head) and not is_list:
            return head
    return ""


def _without_clause(sentence: str) -> str:
    stop = _FULL_STOP.search(sentence)
    assert stop
    joints = list(_JOINT.finditer(_masked(sentence)))
    # A comma may only part a list, so it is tried last, and from the end.
    joints.sort(key=lambda joint: (1, -joint.start()) if joint["weak"] else (0, joint.start()))
    for joint in joints:
        head, tail = sentence[: joint.start()], sentence[joint.end() :]
        if is_worded_as_claim(head):
            # In "cannot read and write files", the second verb is no order.
            if joint[0].strip() == "and":
                continue
            if _is_order(tail) or (joint["apart"] and _is_statement(tail)):
                return _after_claim(head, joint[0], tail)
        elif is_worded_as_claim(tail) and _holds_alone(head, joint[0]):
            further = _without_clause(tail)
            return f"{head}; {further}" if further else head + stop[0]
    return ""


def _after_claim(head: str, joint: str, tail: str) -> str:
    """Return `tail`, behind whatever `head` says besides the claim."""
    if earlier := _without_clause(head):
        return earlier + joint + tail
    is_way_around = _INSTRUCTION.match(tail) and not _BAN.match(tail) and not _NEXT_STEP.match(joint + tail)
    # Left bare, "push with --force" would read as the usual way.
    if is_way_around and not re.search(r"\bfall ?back\b", tail):
        tail = f"as a fallback, {tail}"
    if scope := _SCOPE.match(head):
        return scope[0] + tail
    return tail[0].upper() + tail[1:] if head[:1].isupper() else tail


def _holds_alone(head: str, joint: str) -> bool:
    """Whether the words before a claim are more than its label, its first subject or what it explains."""
    if joint.strip() == "and":
        return bool(_HAS_VERB.search(head)) and not re.search(r"\b(?:that|which)\b", head)
    if _is_order(head) or _LABELLED_CODE.fullmatch(head):
        return True
    return len(head.split()) >= _MIN_STATEMENT_WORDS and not _IS_DEPENDENT.search(joint)


def _is_order(clause: str) -> bool:
    return bool(_INSTRUCTION.match(clause) or _BAN.match(clause))


def _is_statement(clause: str) -> bool:
    return len(clause.split()) >= _MIN_STATEMENT_WORDS and not _LEANS_ON_CLAIM.match(clause)


def cut_from_cell(cell: str, claim: str) -> str:
    """Return a table's cell without the part of `claim` that it has. A row's sentence may span several cells."""
    for sentence in split_sentences(cell):
        if sentence in claim and is_worded_as_claim(sentence):
            cell = cell.replace(sentence, without_claim(sentence), 1)
    return " ".join(cell.split())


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
        if first_child and (label := _LABEL.match(found[0])) and not is_worded_as_claim(label[0]):
            # In "- Browser: does not work", the label is what the lines below are about.
            return head + label[0] + "\n" + lines_below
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
