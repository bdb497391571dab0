"""What a `TurnLibrary` has to answer, worked out with no index, and libraries to compare with that."""

import os
from collections import Counter
from contextlib import closing, contextmanager

from memgit.conversations.echoes import in_context
from memgit.conversations.own import find_transcripts
from memgit.engine.workspace import Workspace
from memgit.history.turns.library import Exchange, Scope
from memgit.text.ranking import score_texts
from memgit.text.search_terms import search_terms


@contextmanager
def opened(project):
    """Give the library of one command."""
    workspace = Workspace(project.memory.root, os.environ)
    library = workspace.turns(workspace.snapshot())
    with closing(library.index):
        yield library


def found(project, query, **scope):
    """Return the refs of the turns that a new command ranks for a query."""
    with opened(project) as library:
        return [str(match.turn.ref) for match in library.rank(search_terms(query), Scope(**scope), 10).matches]


def turn_files(project):
    return sorted((project.memory.root / ".git/memgit").glob("turns-cache-*"))


class Reference:
    def __init__(self, owner):
        self._read = []
        for transcript in find_transcripts(owner):
            turns = (turn for row in transcript.rows() for turn in row.turns)
            self._read.append((transcript.path, list(in_context(turns, owner))))
        self.turns = [turn for _, turns in self._read for turn in turns]

    def find(self, ref, context):
        for path, turns in self._read:
            if places := [place for place, turn in enumerate(turns) if turn.ref == ref]:
                first, end = places[0], places[-1] + 1
                return Exchange(turns[max(first - context, 0) : first], turns[first:end], turns[end:][:context], path)
        return None

    def rank(self, terms, scope, limit, of_calls):
        distinct = {}
        for turn in filter(scope.has, self.turns):
            if turn.is_call if of_calls else not turn.is_echo:
                distinct.setdefault((turn.id, turn.speaker, turn.at, turn.text), turn)
        turns = sorted(distinct.values(), key=lambda turn: turn.at.timestamp() if turn.at else 0)
        counts = [Counter(search_terms(turn.text)) for turn in turns]
        postings = {term: {number: has[term] for number, has in enumerate(counts) if has[term]} for term in terms}
        scores = score_texts(postings, {number: has.total() for number, has in enumerate(counts)})
        best = sorted(scores.by_text, key=lambda number: (-scores.by_text[number], number))[:limit]
        return [(turns[number], scores.by_text[number]) for number in best], scores.rarities
