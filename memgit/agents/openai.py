"""A judge behind any endpoint that speaks OpenAI's chat completions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from time import monotonic, sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from memgit.agents.causes import Quoter, parse_json, stated_error
from memgit.agents.process import MAX_OUTPUT_BYTES
from memgit.agents.protocol import JUDGES_REPLY, NO_JUDGE, cut_off, judge_failed, parse_reply
from memgit.errors import UsageError
from memgit.remedies import Remedy

DEFAULT_BASE_URL = "https://api.openai.com/v1"
MAX_ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5
_MIN_SOCKET_SECONDS = 0.01
_CHUNK_BYTES = 65_536
_MAX_ERROR_BYTES = 8192
_OUT_OF_CREDIT = "insufficient_quota"
_REFUSAL_HINT = Remedy("try another model, or use ", NO_JUDGE, " to do only what needs no model")


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the key to a host that the user did not name."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


@dataclass(frozen=True)
class Endpoint:
    """A `Judge`. `timeout_seconds` is for one request, with all its retries."""

    model: str
    base_url: str
    key: str = field(repr=False)
    timeout_seconds: float

    def __call__(self, request: Mapping[str, Any]) -> Any:
        if not self.base_url.startswith(("http://", "https://")) or not self.key.isprintable():
            raise UsageError("bad-judge", "OPENAI_BASE_URL or OPENAI_API_KEY is malformed", "give an http(s) URL")
        content = _content_of(self._post(self._build_body(request)), self._quoter)
        return parse_reply(content, JUDGES_REPLY, self._quoter) if isinstance(content, str) else content

    @property
    def _quoter(self) -> Quoter:
        return Quoter([self.key])

    def _build_body(self, request: Mapping[str, Any]) -> bytes:
        task = {key: value for key, value in request.items() if key != "instructions"}
        schema = {"name": "answers", "strict": True, "schema": request["answer_schema"]}
        body = {
            "model": self.model,
            "messages": [
                {"role": "system", "content": "\n".join(request["instructions"])},
                {"role": "user", "content": json.dumps(task, ensure_ascii=False)},
            ],
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        return json.dumps(body).encode()

    def _post(self, body: bytes) -> bytes:
        """Retry while the server is busy or failing, a bounded number of times and never past the deadline."""
        deadline = monotonic() + self.timeout_seconds
        attempts = 0
        while True:
            backoff_seconds = FIRST_PAUSE_SECONDS * 2**attempts
            attempts += 1
            try:
                return self._post_once(body, deadline)
            except HTTPError as error:
                problem = self._describe(error)
                if error.code == HTTPStatus.PAYMENT_REQUIRED or _OUT_OF_CREDIT in problem:
                    # OpenAI sends this as a 429, but waiting does not help.
                    raise judge_failed(problem, "check the account's credit") from None
                if not _is_temporary(error.code):
                    raise judge_failed(problem, "check the model, OPENAI_BASE_URL and OPENAI_API_KEY") from None
                pause_seconds = _read_retry_after(error.headers.get("Retry-After"), backoff_seconds)
            except (OSError, HTTPException, ValueError) as error:
                # urllib wraps a timeout while it connects, but not one while it reads.
                cause = getattr(error, "reason", error)
                problem = "ran past its deadline"
                if not isinstance(cause, TimeoutError):
                    problem = f"could not be reached ({self._quoter.quote(str(cause))})"
                raise judge_failed(f"the endpoint {problem}", "check OPENAI_BASE_URL and --timeout") from None
            if attempts == MAX_ATTEMPTS or monotonic() + pause_seconds > deadline:
                raise judge_failed(problem)
            sleep(pause_seconds)

    def _post_once(self, body: bytes, deadline: float) -> bytes:
        headers = {"Content-Type": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        post = Request(f"{self.base_url.rstrip('/')}/chat/completions", body, headers)
        seconds_left = max(deadline - monotonic(), _MIN_SOCKET_SECONDS)
        with build_opener(_NoRedirects).open(post, timeout=seconds_left) as response:
            return _read_body(response, deadline)

    def _describe(self, error: HTTPError) -> str:
        """Return the status, with the server's reason if it gave one. That never shows the key."""
        status = f"{urlsplit(self.base_url).hostname} answered {error.code}"
        with error:
            try:
                body = error.read(_MAX_ERROR_BYTES).decode("utf-8", "replace")
            except (OSError, HTTPException, ValueError):
                body = ""
        # A gateway may answer in a shape of its own. A whole page says no more than its status does.
        is_page = body.lstrip().startswith("<")
        reason = stated_error(parse_json(body)) or ("" if is_page else body.strip()) or str(error.reason)
        if error.code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN) and not self.key:
            status = f"OPENAI_API_KEY is not set, and {status}"
        return f"{status} ({self._quoter.quote(reason)})" if reason else status


def _content_of(body: bytes, quoter: Quoter) -> Any:
    """Return what the model said, or raise why it did not answer. Each of these comes with the status 200."""
    completion = parse_json(body)
    try:
        choice = completion["choices"][0]
        message = dict(choice.get("message") or {})
    except (LookupError, TypeError, ValueError, AttributeError):
        choice = message = {}
    if cause := stated_error(completion) or stated_error(choice):
        raise judge_failed(f"the endpoint reported an error ({quoter.quote(cause)})")
    if choice.get("finish_reason") == "content_filter":
        raise judge_failed("the provider's content filter stopped the judge's reply", _REFUSAL_HINT)
    if message.get("refusal") or choice.get("finish_reason") == "refusal":
        reason = message.get("refusal") or message.get("content") or "it gave no reason"
        raise judge_failed(f"the model refused ({quoter.quote(str(reason))})", _REFUSAL_HINT)
    if choice.get("finish_reason") == "length":
        raise cut_off(JUDGES_REPLY)
    if not message:
        raise judge_failed("the endpoint sent something other than a chat completion")
    return message.get("content") or ""


def _is_temporary(status: int) -> bool:
    return status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _read_body(response: HTTPResponse, deadline: float) -> bytes:
    data = b""
    while chunk := response.read1(_CHUNK_BYTES):
        data += chunk
        # The socket's timeout restarts with each byte, so a server that drips needs a clock too.
        if monotonic() > deadline:
            raise TimeoutError
        if len(data) > MAX_OUTPUT_BYTES:
            raise judge_failed("the endpoint sent too much")
    return data


def _read_retry_after(header: str | None, default_seconds: float) -> float:
    """Return the seconds to wait. The header holds either a number of them or a date."""
    if not header:
        return default_seconds
    is_number = header.strip().replace(".", "", 1).isdigit()
    try:
        if is_number:
            return float(header)
        wait = parsedate_to_datetime(header) - datetime.now(UTC)
    except (ValueError, TypeError):
        return default_seconds
    return max(wait.total_seconds(), 0.0)
