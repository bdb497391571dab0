"""What a sync has to give, worked out from what each clone was told to do. It uses none of memgit's merge.

Every entry gets a token when it is first written, and keeps it through edits and moves. A state maps
tokens to facts. A sync is then a three-way merge of three such maps, one token at a time.
"""

from collections import Counter
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

_OTHER = {"remote": "local", "local": "remote"}


class Fact(NamedTuple):
    words: str
    place: tuple[str, str]


class Event(NamedTuple):
    """`how` is `command`, `hand`, `git`, `upkeep`, `undo` or `dispute`. `fact` is None for a removal."""

    token: object
    fact: Fact | None
    how: str
    is_birth: bool = False
    tags: tuple = ()


class Option(NamedTuple):
    """The merge must hold one of these facts if `is_needed`, and else may."""

    token: object
    facts: frozenset
    is_needed: bool


@dataclass
class Hub:
    """The remote."""

    state: dict
    events: list = field(default_factory=list)
    retracted: set = field(default_factory=set)
    last_token_of: dict = field(default_factory=dict)
    doubts: Counter = field(default_factory=Counter)
    """How often an outcome was left open, by the note that sync gave for it."""


class Ledger:
    """One clone."""

    def __init__(self, hub):
        self.hub = hub
        self.past = dict(hub.last_token_of)
        self.take_hub()

    def take_hub(self):
        self.base = dict(self.hub.state)
        self.state = dict(self.hub.state)
        self.events = []
        self.seen_events = len(self.hub.events)
        self.retracted_at_base = set(self.hub.retracted)
        self.retracted = set(self.hub.retracted)
        self.past |= self.hub.last_token_of | {fact: token for token, fact in self.state.items()}

    def publish(self, state):
        self.hub.state = state
        self.hub.events += self.events
        self.hub.retracted = (self.hub.retracted & self.retracted) | (
            (self.hub.retracted | self.retracted) - self.retracted_at_base
        )
        self.hub.last_token_of |= self.past
        self.take_hub()

    def token_of(self, fact):
        return next(token for token, found in self.state.items() if found == fact)

    def write(self, token, fact, how, tags=()):
        is_birth = token not in self.state
        self.events.append(Event(token, fact, how, is_birth, tags))
        if fact:
            self.state[token] = fact
            self.past[fact] = token
        else:
            del self.state[token]

    def add(self, fact, how, tags=()):
        """The same words in the same place are the same entry, also after a time in which it was gone."""
        token = self.past.get(fact)
        if token is None or token in self.state:
            token = object()
        self.write(token, fact, how, tags)

    def observe(self, facts, how, tags_of):
        """Account for a job that chose by itself what to change."""
        arrived = Counter(facts)
        left = {}
        for token, fact in self.state.items():
            if arrived[fact]:
                arrived[fact] -= 1
            else:
                left[token] = fact
        for new in arrived.elements():
            heirs = [token for token, old in left.items() if old.words == new.words]
            heirs += [token for token in left if self.past.get(new) == token]
            heirs += [token for token, old in left.items() if _is_same_lesson(old, new)]
            if heirs:
                del left[heirs[0]]
                self.write(heirs[0], new, how, tags_of[new])
            else:
                self.add(new, how, tags_of[new])
        for token in left:
            self.write(token, None, how)


def _is_same_lesson(old, new):
    """The second word of a fact is its subject."""
    return old.place == new.place and old.words.split()[:2] == new.words.split()[:2]


class Sync:
    """The options for one sync of a clone with the hub."""

    def __init__(self, ledger):
        self.ledger = ledger
        self.hub = ledger.hub
        self.events = {"remote": self.hub.events[ledger.seen_events :], "local": ledger.events}
        self.states = {"remote": dict(self.hub.state), "local": dict(ledger.state)}
        self.base = dict(ledger.base)
        self._share_upkeep()

    def _share_upkeep(self):
        """What upkeep wrote alike on both sides is one change, and later changes start from it."""
        upkeep = {side: [e for e in events if e.how == "upkeep" and e.fact] for side, events in self.events.items()}
        remote_tokens = {(event.fact, event.tags): event.token for event in upkeep["remote"]}
        shared = {}
        for event in upkeep["local"]:
            token = remote_tokens.get((event.fact, event.tags))
            are_promoted = self._is_promoted(token, "remote") and self._is_promoted(event.token, "local")
            if token and (are_promoted or (token is event.token and token in self.ledger.base)):
                shared[event.token] = token
                self.base[token] = event.fact
        local = self.states["local"]
        self.states["local"] = {shared.get(token, token): fact for token, fact in local.items()}
        self.events["local"] = [
            event._replace(token=shared.get(event.token, event.token)) for event in self.events["local"]
        ]

    def _is_promoted(self, token, side):
        hows = [event.how for event in self.events[side] if event.token is token and event.is_birth]
        return token not in self.ledger.base and hows[-1:] == ["upkeep"]

    def _tokens(self):
        return self.states["remote"] | self.states["local"]

    def _versions(self, token):
        return self.base.get(token), self.states["remote"].get(token), self.states["local"].get(token)

    def _hows(self, token, *sides):
        return {event.how for side in sides or self.events for event in self.events[side] if event.token is token}

    def has_dispute(self):
        """Whether both sides changed the words of one entry, each in its own way."""
        for token in self._tokens():
            base, remote, local = (fact and fact.words for fact in self._versions(token))
            if base and len({base, remote, local}) == 3:
                return True
            # What comes back may be taken for a new entry, and then the old one was deleted.
            for side, other_words in (("remote", local), ("local", remote)):
                if self._returns(token, side) and other_words not in (base, None):
                    return True
        return False

    def check(self, facts, keep, notes):
        """Compare the merged store with the options, and return its state. `notes` has (code, message) pairs."""
        self.notes = notes
        options = [option for token in self._tokens() for option in self._options(token, keep)]
        options = [self._unless_retracted(option) for option in options]
        # Words that both sides have in one place may stay, whichever entry each side takes them for.
        local_tokens = {fact: token for token, fact in self.states["local"].items()}
        for token, fact in self.states["remote"].items():
            if local_tokens.get(fact, token) is not token:
                options.append(Option(object(), frozenset([fact]), False))
        # A flush can write a repeat, which a merge leaves alone.
        copies = Counter(self.states["remote"].values()) | Counter(self.states["local"].values())
        unclaimed = Counter(facts)
        problems = [f"doubled {fact}" for fact, count in unclaimed.items() if count > max(copies[fact], 1)]
        state = {}
        # Where two entries become one, or one becomes two, the remote's keeps its token.
        for option in sorted(options, key=self._is_new_to_hub):
            found = [fact for fact in facts if fact in option.facts]
            found.sort(key=lambda fact: fact != self.hub.state.get(option.token))
            if option.is_needed and not found:
                problems.append(f"lost {set(option.facts)}, after {self._story(option.token)}")
            if fact := next((fact for fact in found if unclaimed[fact]), None):
                unclaimed[fact] -= 1
                state[object() if option.token in state else option.token] = fact
        problems += [f"revived, doubled or misplaced {fact}" for fact in unclaimed.elements()]
        assert not problems, problems
        return state

    def _story(self, token):
        events = {side: [event[1:3] for event in self.events[side] if event.token is token] for side in self.events}
        return self.base.get(token), events

    def _is_new_to_hub(self, option):
        fact = self.hub.state.get(option.token)
        has_its_words = fact and {found.words for found in option.facts} == {fact.words}
        return not has_its_words, fact not in option.facts, not option.is_needed

    def _is_noted(self, code, fact):
        is_noted = any(found == code and fact.words[:40] in message for found, message in self.notes)
        self.hub.doubts[code] += is_noted
        return is_noted

    def _options(self, token, keep):
        base, remote, local = self._versions(token)
        sides = {"remote": remote, "local": local}
        if base is None:
            return [self._addition(token, side, fact) for side, fact in sides.items() if fact]

        places = {fact.place for fact in (remote, local) if fact}
        # An entry that was learned again, or kept beside a rival, need not follow a move of the old one.
        if not (self._hows(token) & {"dispute"} or self._returns(token, "remote") or self._returns(token, "local")):
            places = places - {base.place} or places
        wordings = {side: fact and fact.words for side, fact in sides.items()}
        changed = set(wordings.values()) - {base.words} or {base.words}
        if changed == {None}:
            return self._after_deletion(token, "remote" if remote else "local", remote or local)
        if len(changed) == 1:
            words = changed.pop()
            for side, fact in sides.items():
                other = sides[_OTHER[side]]
                if fact.words != words and self._returns(token, side):
                    return [
                        Option(token, frozenset([fact]), self._is_learned_again(token, side)),
                        Option(token, _placed(words, places | {other.place}), keep != side),
                    ]
            return [Option(token, _placed(words, places), True)]

        self.ledger.events.append(Event(token, None, "dispute"))
        is_guessed = bool(self._hows(token) - {"command", "upkeep", "dispute"})
        options = []
        for side, fact in sides.items():
            if not fact:
                continue
            wins = keep in (None, "both", side)
            is_weighed = any(code == "settled" and "--keep" not in message for code, message in self.notes)
            if wins or is_guessed or is_weighed:
                options.append(Option(token, _placed(fact.words, places | {fact.place}), wins and not is_weighed))
        if remote and local:
            either = _placed(remote.words, places | {remote.place}) | _placed(local.words, places | {local.place})
            options.append(Option(token, either, True))
        return options

    def _addition(self, token, side, fact):
        # One line that plain git wrote on one side, and that the other wrote too, looks just like a squash merge.
        wordings = {event.fact for event in self.events[side] if event.token is token}
        twins = [event for event in self.events[_OTHER[side]] if event.fact and event.fact in wordings]
        may_be_a_copy = twins and "git" in self._hows(token) | {event.how for event in twins}
        is_left_out = may_be_a_copy and self._is_noted("outdated", fact)
        twins_now = [self.states[_OTHER[side]].get(event.token) for event in twins]
        has_moved = may_be_a_copy and any(now and now.words == fact.words and now != fact for now in twins_now)
        self.hub.doubts["moved twin"] += bool(has_moved)
        return Option(token, frozenset([fact]), not (is_left_out or has_moved))

    def _returns(self, token, side):
        """How the entry came back after it was gone. One that both sides promoted counts from then on."""
        events = [event for event in self.events[side] if event.token is token]
        if token not in self.ledger.base:
            promotions = [n for n, event in enumerate(events) if event.is_birth and event.how == "upkeep"]
            events = events[promotions[-1] :] if promotions else []
        after_removal = dropwhile(lambda event: event.fact or event.how == "dispute", events)
        return {event.how for event in after_removal if event.is_birth}

    def _is_learned_again(self, token, side):
        return bool(self._returns(token, side) & {"command", "hand", "upkeep"})

    def _after_deletion(self, token, side, fact):
        """One side deleted it, and `side` has it in the old words."""
        if self._is_learned_again(token, side):
            return [Option(token, frozenset([fact]), True)]
        may_be_a_last_copy = self._hows(token, _OTHER[side]) - {"command"} and self._is_noted("last-copy", fact)
        may_undo_a_copy = self._returns(token, side) and "git" in self._hows(token)
        return [Option(token, frozenset([fact]), False)] if may_be_a_last_copy or may_undo_a_copy else []

    def _unless_retracted(self, option):
        """Words that one side retracted do not come from the other, unless the retracting side has them too."""
        known = {fact.words for fact in self.ledger.base.values()}
        for side, retracted in (("remote", self.hub.retracted), ("local", self.ledger.retracted)):
            has = {fact.words for fact in self.states[side].values()}
            barred = retracted - self.ledger.retracted_at_base - known - has
            if any(fact.words in barred for fact in option.facts):
                return Option(option.token, frozenset(f for f in option.facts if f.words not in barred), False)
        is_promoted = "upkeep" in self._hows(option.token)
        if is_promoted and any(self._is_noted("retracted", fact) for fact in option.facts):
            return option._replace(is_needed=False)
        return option


def _placed(words, places):
    return frozenset(Fact(words, place) for place in places)
