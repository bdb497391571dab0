"""A model provider on loopback, which speaks enough of Anthropic's and OpenAI's streams for the real programs."""

import itertools
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import ThreadingUnixStreamServer

NO_ANSWERS = {"answers": []}
_NUMBERS = itertools.count(1)


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: str


@dataclass
class Provider:
    """Each request to a model gets the next of `replies`, and the last one repeats. `pages` is JSON by path."""

    url: str = ""
    replies: list = field(default_factory=list)
    pages: dict = field(default_factory=dict)
    requests: list = field(default_factory=list)

    @property
    def prompts(self):
        return [request for request in self.requests if is_prompt(request)]

    @property
    def sent(self):
        return "\n".join(request.body for request in self.requests)

    def reply_to(self, request):
        self.requests.append(request)
        if request.path in self.pages:
            return 200, "application/json", json.dumps(self.pages[request.path])
        if not is_prompt(request):
            # Codex tries a WebSocket first, and takes 426 to mean that it should use HTTP.
            return failure(426 if "upgrade" in request.headers else 404, "not_found", "Not here")
        return self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]


def is_prompt(request):
    last_part = request.path.split("?")[0].rsplit("/", 1)[-1]
    return request.method == "POST" and last_part.endswith(
        ("messages", "responses", "streamRawPredict", "-stream", "completions")
    )


@contextmanager
def serving(provider=None, socket_path=None):
    provider = provider or Provider()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("utf-8", "replace")
            headers = {name.lower(): value for name, value in self.headers.items()}
            status, content_type, text = provider.reply_to(Request(self.command, self.path, headers, body))
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(text.encode())))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(text.encode())

        # As a proxy it forwards nothing, so a request for any other host ends here, on record.
        do_GET = do_POST = do_HEAD = do_CONNECT = answer
        protocol_version = "HTTP/1.1"

        def log_message(self, *args):
            pass

    if socket_path:
        server = ThreadingUnixStreamServer(socket_path, Handler)
    else:
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        provider.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield provider
    finally:
        server.shutdown()
        server.server_close()


def failure(status, kind, message):
    return status, "application/json", json.dumps({"error": {"type": kind, "code": kind, "message": message}})


def _new_id(kind):
    return f"{kind}_{next(_NUMBERS):04}"


def _stream(*events):
    return 200, "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


def _message(block, delta, stop_reason):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    return _stream(
        {"type": "message_start", "message": {"id": _new_id("msg"), **message}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
        {"type": "message_stop"},
    )


def claude_says(text, stop_reason="end_turn"):
    return _message({"type": "text", "text": ""}, {"type": "text_delta", "text": text}, stop_reason)


def claude_calls(tool, arguments):
    block = {"type": "tool_use", "id": _new_id("toolu"), "name": tool, "input": {}}
    return _message(block, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use")


def _response(item):
    return _stream(
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1"}},
    )


def codex_says(text):
    return _response({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})


def codex_refuses(text):
    return _response({"type": "message", "role": "assistant", "content": [{"type": "refusal", "refusal": text}]})


def codex_calls(tool, arguments):
    """Arguments that are text go to a free-form tool. A tool in a namespace is `NAMESPACE.NAME`."""
    namespace, _, name = tool.rpartition(".")
    call = {"call_id": _new_id("call"), "name": name}
    if namespace:
        call["namespace"] = namespace
    if isinstance(arguments, str):
        return _response({"type": "custom_tool_call", **call, "input": arguments})
    return _response({"type": "function_call", **call, "arguments": json.dumps(arguments)})


def codex_stops(reason):
    return _stream({"type": "response.incomplete", "response": {"incomplete_details": {"reason": reason}}})


def _chat(delta, finish_reason):
    choices = [{"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": finish_reason}]
    chunk = {"id": _new_id("chat"), "object": "chat.completion.chunk", "model": "mock"}
    lines = [json.dumps({**chunk, "choices": [{"index": 0, **choice}]}) for choice in choices]
    return 200, "text/event-stream", "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"])


def chat_says(text):
    return _chat({"content": text}, "stop")


def chat_calls(tool, arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"index": 0, "id": _new_id("call"), "type": "function", "function": function}
    return _chat({"tool_calls": [call]}, "tool_calls")
