"""Made-up secrets and harmless look-alikes, as an agent's memory and logs would hold them. All are model-labelled.

A line of `secrets.txt` or `harmless.txt` is one case. `‹hex 32›` stands for a value that is drawn when the case is
read, so the repository holds nothing that a scanner takes for real. `«…»` marks what must be hidden; `⏎` ends a line.

The hash of a line puts it in the tuning half or the held-out half. Rules are fitted to the first alone.
"""

import base64
import hashlib
import json
import random
import re
import string
import uuid
from dataclasses import dataclass
from pathlib import Path

B62 = string.ascii_letters + string.digits
ALPHABETS = {
    "b32": string.ascii_uppercase + "234567",
    "b58": "".join(character for character in B62 if character not in "0OIl"),
    "b62": B62,
    "b64": B62 + "+/",
    "url": B62 + "-_",
    "strong": B62 + "!#%&*+-=?@^_",
    "hex": "0123456789abcdef",
    "HEX": "0123456789ABCDEF",
    "HeX": "01234567890123456789abcdefABCDEF",
    "digits": string.digits,
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase,
    "upper": string.ascii_uppercase + string.digits,
    "x": "x",
    "X": "X",
    "stars": "*",
    "zeros": "0",
}
WORDS = "badger biscuit copper falcon harbour juniper lantern marmot meadow otter pepper saffron thistle walnut".split()
# A sample of the English words of BIP-39.
SEED_WORDS = """
    absorb acid alley anchor arrow autumn bamboo barrel bench blanket bronze cabin canyon cattle cherry clinic coral
    cradle dawn denial dinner dolphin drift eagle elbow engine exile fabric fiber flock fossil galaxy ginger glove
    gravity hammer hazard hollow hybrid idle inherit ivory jacket jungle kitten ladder lizard lumber mango marble mimic
    napkin noble oblige olive orbit oyster paddle pigeon pulse quantum rabbit ribbon rookie saddle scout shallow
    sketch spoon swamp tackle timber tunnel umbrella unveil vacuum velvet walnut weasel wrist yellow zebra
""".split()


@dataclass(frozen=True)
class Case:
    template: str
    text: str
    secret: str
    """What must not be shown. It is empty in a harmless case."""

    @property
    def is_held_out(self):
        return hashlib.sha256(self.template.encode()).digest()[0] % 2 == 1


def read_cases(name, seed=0):
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [fill(line, seed) for line in lines if line and not line.startswith("# ")]


def fill(template, seed=0):
    chance = random.Random(f"{seed} {template}")
    marked = re.sub("‹(.*?)›", lambda slot: _draw(chance, *slot[1].split()), template).replace("⏎", "\n")
    secret = marked.partition("«")[2].partition("»")[0]
    return Case(template, re.sub("[«»]", "", marked), secret)


def _draw(chance, kind, size="0"):
    count = int(size)
    if kind in ALPHABETS:
        return "".join(chance.choices(ALPHABETS[kind], k=count))
    word = chance.choice(WORDS)
    number = chance.choice([chance.randrange(1, 100), chance.randrange(1970, 2027)])
    match kind:
        case "nothing":
            return ""
        case "dashes":
            return "-" * 5
        case "word":
            return word
        case "human":
            other = chance.choice(WORDS).title()
            shapes = [f"{word.title()}{number}!", f"{word}{other}{number}", f"{other}#{number}", f"{word}_{number}x"]
            return chance.choice(shapes)
        case "human-plain":
            return f"{word}{number}"
        case "leet":
            return word.title().translate(str.maketrans("aeio", "@310")) + str(number)
        case "phrase":
            return "-".join(chance.sample(WORDS, 4))
        case "uuid":
            return str(uuid.UUID(int=chance.getrandbits(128), version=4))
        case "UUID":
            return _draw(chance, "uuid").upper()
        case "basic":
            return base64.b64encode(f"{word}:{_draw(chance, 'b62', 14)}".encode()).decode()
        case "jwt":
            parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, {"sub": word, "iat": number})]
            return ".".join(
                base64.urlsafe_b64encode(part).decode().rstrip("=") for part in [*parts, chance.randbytes(32)]
            )
        case "seed":
            return " ".join(chance.sample(SEED_WORDS, count))
        case "seed-commas":
            return ", ".join(chance.sample(SEED_WORDS, count))
        case "seed-numbered":
            return "\n".join(f"{place}. {word}" for place, word in enumerate(chance.sample(SEED_WORDS, count), 1))
    raise ValueError(f"no kind of value is called {kind}")
