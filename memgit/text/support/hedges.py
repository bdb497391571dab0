"""Wording by which a line tells of a change, or mentions something and does not assert it."""

import re

from memgit.patterns import lazy_pattern

FORMER = lazy_pattern(
    r"\bfrom\s.{1,60}?\s(?=to\s)|(?<![^\s→])[^\s→]+\s?(?=→|->)"
    r"|\b(?:instead of|rather than|previously|formerly|replacing|replaces|(?:up|down) from)\b[^,;.]*"
    r"|[(,;]\s*(?:it )?was\s[^,;)]*|[从從].{1,20}?(?=改|到|迁)",
    re.IGNORECASE,
)
"""What a line gives as past: "moved from 8443 to 9443" has both numbers, and asserts only the second."""

REPLACING_VERBS = "moved switched changed migrated raised lowered bumped upgraded downgraded replaced renamed"

CHANGE = lazy_pattern(
    r"\b(?:mov|chang|switch|migrat|renam|rais|lower|bump|upgrad|downgrad|updat|increas|reduc|went|grew|rose|fell"
    r"|dropp|cut|instead|rather|previous|former|replac|was|up from|down from)|改|迁",
    re.IGNORECASE,
)
"""A word of change. Without one, "from 9 to 17" is a range, and "from S3 to disk" a way."""

UNSETTLED = lazy_pattern(
    r"(?P<plan>\b(?:plan(?:s|ned|ning)?(?= to|:)|propos\w+|consider\w*|suggest\w*|maybe|might|todo|tried|trying"
    r"|attempt\w*|assum(?:ed|es?|ing)|thinks?|believes?|guess(?:ed|es)?|decided against"
    r"|talvez|planeja\w*|pretende\w*)\b|计划|打算|考虑|尝试)"
    r"|[?？](?:\s|$)|\b(?:revert\w*|roll(?:ed)? ?back|next (?:week|month|year)|unconfirmed|unverified|typo"
    r"|wrongly|mistakenly|incorrectly)\b",
    re.IGNORECASE,
)
"""A question, a plan or an attempt has the words of a fact, and does not assert it."""

TASK = lazy_pattern(
    r"[-*+\s]*(?:\[ \]|(?:Move|Switch|Change|Migrate|Raise|Lower|Bump|Upgrade|Rename|Roll) (?!\w+ed\b).{0,80}?\bto\b)"
)
"""How a line opens that tells what to do: with an empty check box, or with the order to change something."""

REASON = lazy_pattern(r",?\s(?:because|since|after|due to)\s")
"""Where a statement ends and its reason starts."""
