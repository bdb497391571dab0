"""Flushing with a scripted judge."""

import json
from datetime import date

import memgit
from tests.agents.judge import answer


def flush(store, *rules, topic=None, **options):
    """Flush with a judge that follows `rules`. The requests that it got are in `store.requests`."""
    store.requests = []

    def judge(request):
        store.requests.append(request)
        return answer(request, rules)

    api = memgit.Store(store.root, today=date.fromisoformat(store.today), env=store.env())
    return api.flush(topic, judging=memgit.Judging(judge), **options)


def request(store, *words):
    """Return what `--questions` writes."""
    file = store.root.parent / "questions.json"
    store.ok("flush", *words, "--questions", file)
    return json.loads(file.read_text())


def id_of(store, words):
    (entry,) = (entry for entry in store.json("list")["entries"] if words in entry["text"])
    return entry["id"]


def messages(result, code):
    return [finding.message for finding in result.findings if finding.code == code]
