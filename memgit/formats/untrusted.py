"""Text from outside, such as a web page or a mail, which OpenClaw wraps in markers."""

_START = "<<<EXTERNAL_UNTRUSTED_CONTENT"
_END = "<<<END_EXTERNAL_UNTRUSTED_CONTENT"


def untrusted_lines(text: str) -> set[int]:
    """Return the numbers, from 1, of the lines with or between markers. One that is never closed runs to the end."""
    if _START not in text:
        return set()
    numbers = set()
    is_inside = False
    for number, line in enumerate(text.split("\n"), 1):
        if is_inside or _START in line:
            numbers.add(number)
            is_inside = _END not in line or line.rfind(_START) > line.rfind(_END)
    return numbers
