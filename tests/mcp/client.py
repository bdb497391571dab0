"""The SDK's client, talking to a server in this process and following its pages as the manual says."""

import asyncio
import json
import re
from datetime import date

import pytest

from memgit import Store
from memgit.mcp.pages import MAX_REPLY_BYTES


def read_pages(box, tool, *, fails=False, between=lambda: None, meta=None, **arguments):
    """Return every page of a reply. `between` is called before each later one."""
    mcp = pytest.importorskip("mcp")
    from memgit.mcp.server import build_server

    async def talk():
        store = Store(box.root, today=date.fromisoformat(box.today), env=box.env())
        async with mcp.Client(build_server(store, tuple)) as client:
            replies = [await client.call_tool(tool, arguments, meta=meta)]
            while following := replies[-1].structured_content.get("page", {}).get("next"):
                between()
                replies.append(await client.call_tool(following["tool"], following["arguments"]))
            return replies

    before = box.state()
    first, *later = replies = asyncio.run(talk())
    assert first.is_error == fails, first.content
    assert not any(reply.is_error for reply in later)
    assert not fails or box.state() == before
    for reply in replies:
        (content,) = reply.content
        assert json.loads(content.text) == reply.structured_content
        assert len(content.text.encode()) <= MAX_REPLY_BYTES
    return [reply.structured_content for reply in replies]


def call(box, tool, **arguments):
    return join_pages(read_pages(box, tool, **arguments))


def join_pages(pages):
    whole = {}
    for page in pages:
        fields = dict(page)
        continues = fields.pop("page", {}).get("continues", "")
        whole = _join(whole, fields, open_items=len(re.findall(r"\[\d+\]", continues)), is_open=True)
    return whole


def _join(earlier, later, open_items, is_open):
    """Only a page's first value can go on with an item, and it does so through `open_items` lists."""
    if isinstance(later, dict):
        joined = dict(earlier)
        for position, (name, value) in enumerate(later.items()):
            is_first = is_open and position == 0
            joined[name] = _join(earlier[name], value, open_items, is_first) if name in earlier else value
        return joined
    if isinstance(later, list) and is_open and open_items:
        return [*earlier[:-1], _join(earlier[-1], later[0], open_items - 1, is_open), *later[1:]]
    return earlier + later
