"""Any endpoint that speaks one of OpenAI's two APIs: OpenAI, Azure, OpenRouter, Ollama, llama.cpp, vLLM."""

import os
import re
from collections.abc import Iterator, Mapping
from urllib.parse import urlsplit

from arc.backends import outages
from arc.backends.events import End, Event
from arc.backends.request import Backend, Endpoint, Offer, Request, Tools, Variables
from arc.store.outcomes import Outcome

CONTEXT_TOKENS = 32_768

_REPLY_TOKENS = 16_384
_KEY = "OPENAI_API_KEY"
_ADDRESS = "OPENAI_BASE_URL"
_OPENAI = "https://api.openai.com"


def _endpoint(base_url: str, environment: Mapping[str, str]) -> Endpoint:
    if outages.bad_address(url := _address(base_url)):
        return Endpoint(url, {}, {})
    parts = urlsplit(url)
    path = re.sub(r"/(chat/completions|responses)$", "", parts.path.rstrip("/"))
    is_azure = "api-version=" in parts.query or (parts.hostname or "").endswith(".azure.com")
    url = parts._replace(path=path or ("/openai/v1" if is_azure else "/v1")).geturl()
    # Azure takes a key in a header of its own, and a token, which has dots, as others do.
    if is_azure and "." not in environment.get(_KEY, ""):
        return Endpoint(url, {_KEY: ("api-key", "")}, {})
    return Endpoint(url, {_KEY: ("authorization", "Bearer ")}, {})


def _address(base_url: str) -> str:
    return (base_url or os.environ.get(_ADDRESS) or _OPENAI).strip()


def _missing(base_url: str, name: str, environment: Mapping[str, str]) -> str | None:
    if base_url or environment.get(_ADDRESS):
        return None
    if not environment.get(_KEY):
        return f"Set base_url in arc.toml (for Ollama, http://localhost:11434/v1), or {_KEY}."
    return None if name else "Set the model's name in arc.toml."


def run(request: Request, tools: Tools) -> Iterator[Event]:
    from arc.backends import loop
    from arc.backends.openai.client import Client

    url = _address(request.base_url)
    problem = _missing(request.base_url, request.model, os.environ)
    if problem := problem or outages.bad_address(url) or outages.bad_key(_KEY, os.environ):
        yield End(Outcome.OUTAGE, problem, "setup")
        return
    window = request.context_tokens or CONTEXT_TOKENS
    longest = request.reply_tokens or min(_REPLY_TOKENS, window // 4)
    api = request.api
    if api == "auto" and urlsplit(url).path.rstrip("/").endswith("/responses"):
        api = "responses"
    client = Client(_endpoint(url, os.environ), request.model, longest, api, request.key_name or _KEY)
    yield from loop.run(request, tools, client.ask, window - longest)


BACKEND = Backend(
    run,
    missing=lambda model, environment: _missing(model.base_url, model.name, environment),
    environment=("OPENAI_*", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    context_tokens=CONTEXT_TOKENS,
    offer=Offer(
        "OpenAI, or a server like Ollama, llama.cpp or OpenRouter",
        base_url="Its address, like http://localhost:11434/v1 (Enter for OpenAI)",
    ),
    endpoint=_endpoint,
    variables=Variables((_KEY,), _ADDRESS),
    priced_at=_OPENAI,
    # Not the client: its TLS would hold 6 MB all day, to save a run 40 ms.
    preload=("arc.backends.openai.chat", "arc.backends.openai.responses"),
)
