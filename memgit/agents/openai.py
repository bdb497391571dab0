"""A judge behind any endpoint that speaks OpenAI's chat completions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import HTTPException, HTTPResponse
from time import monotonic, sleep
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from memgit.agents.process import MAX_OUTPUT_BYTES
from memgit.agents.protocol import judge_failed
from memgit.errors import UsageError
from memgit.messages import excerpt
from memgit.secrets import HIDDEN, hide_secrets

DEFAULT_BASE_URL = "https://api.openai.com/v1"
MAX_ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 0.5


class _NoRedirects(HTTPRedirectHandler):
    """A redirect would carry the key to a host that the user did not name."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str
    key: str = field(repr=False)
    timeout_seconds: float

    def __call__(self, request: Mapping[str, Any]) -> Any:
        if not self.base_url.startswith(("http://", "https://")) or not self.key.isprintable():
            raise UsageError("bad-judge", "OPENAI_BASE_URL or OPENAI_API_KEY is malformed", "give an http(s) URL")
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
        data = self._post(json.dumps(body).encode())
        try:
            choice = json.loads(data)["choices"][0]
            content = choice["message"]["content"]
        except (ValueError, LookupError, TypeError, RecursionError):
            raise judge_failed("the endpoint sent something other than a chat completion") from None
        if choice.get("finish_reason") == "length":
            raise judge_failed("the judge's reply was cut off", "give the model a longer context, or try another")
        return content or ""

    def _post(self, body: bytes) -> bytes:
        """Retry what may pass, a bounded number of times and never past the deadline."""
        headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {self.key}"} if self.key else {})}
        deadline = monotonic() + self.timeout_seconds
        attempt = 0
        while True:
            pause = FIRST_PAUSE_SECONDS * 2**attempt
            attempt += 1
            try:
                post = Request(f"{self.base_url.rstrip('/')}/chat/completions", body, headers)
                with build_opener(_NoRedirects).open(post, timeout=max(deadline - monotonic(), 0.01)) as response:
                    return _read(response, deadline)
            except HTTPError as error:
                with error:
                    problem = f"{urlsplit(self.base_url).hostname} answered {error.code}{self._reason(error)}"
                if error.code != 429 and error.code < 500:
                    raise judge_failed(problem, "check the model, OPENAI_BASE_URL and OPENAI_API_KEY") from None
                pause = _retry_after(error.headers.get("Retry-After"), pause)
            except (OSError, HTTPException, ValueError) as error:
                cause = getattr(error, "reason", error)
                problem = "ran past its deadline" if isinstance(cause, TimeoutError) else "could not be reached"
                raise judge_failed(f"the endpoint {problem}", "check OPENAI_BASE_URL and --timeout") from None
            if attempt == MAX_ATTEMPTS or monotonic() + pause > deadline:
                raise judge_failed(problem)
            sleep(pause)

    def _reason(self, error: HTTPError) -> str:
        try:
            message = str(json.loads(error.read(8192))["error"]["message"])
        except (OSError, HTTPException, ValueError, LookupError, TypeError):
            return ""
        return f" ({excerpt(hide_secrets(message.replace(self.key, HIDDEN) if self.key else message), 200)})"


def _read(response: HTTPResponse, deadline: float) -> bytes:
    """The socket's timeout restarts with each byte, so a server that drips needs a clock too."""
    data = b""
    while chunk := response.read1(65_536):
        data += chunk
        if monotonic() > deadline:
            raise TimeoutError
        if len(data) > MAX_OUTPUT_BYTES:
            raise judge_failed("the endpoint sent too much")
    return data


def _retry_after(header: str | None, otherwise: float) -> float:
    """Read a number of seconds, or a date."""
    try:
        if header and header.strip().replace(".", "", 1).isdigit():
            return float(header)
        return max((parsedate_to_datetime(header or "") - datetime.now(UTC)).total_seconds(), 0.0)
    except (ValueError, TypeError):
        return otherwise
