"""llama.cpp, loaded into this process and asked one question at a time."""

import ctypes
import json
import os
import re
import secrets
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arc.backends.events import Pulse, Usage
from arc.backends.local import prompt_cache
from arc.backends.local.pulses import Say
from arc.errors import ArcError, UsageError
from arc.text import storable

_MOST_THREADS = 8
_MARKER = re.compile(r"<(?=[|\uff5c][^|\uff5c\s]+[|\uff5c]>|(?:start|end)_of_turn>)")
_ALWAYS = {
    "stream": True,
    "stream_options": {"include_usage": True},
    "return_progress": True,
    # On a processor, thinking would take minutes for each step.
    "chat_template_kwargs": {"enable_thinking": False},
}


@dataclass(frozen=True)
class Question:
    system: str
    text: str
    max_tokens: int
    # The reply ends before any of these.
    stop: tuple[str, ...] = ()
    temperature: float = 0.2


@dataclass(frozen=True)
class Reply:
    text: str
    whole: bool
    usage: Usage


class Engine:
    def __init__(
        self,
        path: Path,
        name: str,
        context_tokens: int,
        opening: dict[str, Any] | None = None,
        say: Say = lambda pulse: None,
    ) -> None:
        """Load a model. `opening` is a request that begins as many runs do; its reading is kept on disk."""
        self.name = name
        self.context_tokens = context_tokens
        # The engine insists on listening. Its socket is unlinked when this is over, so nobody can connect.
        # The folder is in /tmp because a socket's path is limited to about 100 bytes.
        with tempfile.TemporaryDirectory(prefix="arc-", dir="/tmp") as folder:
            socket, key = f"{folder}/engine.sock", secrets.token_hex()
            self._server = _load(
                path, context_tokens, socket, key, prompt_cache.folder() if opening else None
            )
            if opening:
                prompt_cache.read_ahead(socket, key, path, lambda: self._read(opening, say))

    def _read(self, body: dict[str, Any], say: Say) -> int:
        return self.usage(self.complete({**body, "max_tokens": 1}, say)).input

    def complete(self, body: dict[str, Any], say: Say) -> list[dict[str, Any]]:
        """The chunks that answer a request in the form of OpenAI's chat API. `say` is called at each."""
        chunks: list[dict[str, Any]] = []

        def receive(chunk: dict[str, Any]) -> None:
            chunks.append(chunk if "choices" in chunk or "error" in chunk else {"error": chunk})
            say(Pulse())

        # The engine would read a marker like <|im_end|> in a file as the end of the turn.
        messages = _MARKER.sub("< ", storable(json.dumps(body["messages"], ensure_ascii=False)))
        try:
            self._server.handle_chat_completions(
                {**body, **_ALWAYS, "messages": json.loads(messages)}, receive
            )
        except (ValueError, RuntimeError) as error:
            chunks.append({"error": {"message": str(error)}})
        return chunks

    def ask(self, question: Question, say: Say) -> Reply:
        chunks = self.complete(_body(question), say)
        for chunk in chunks:
            if "error" in chunk:
                raise ArcError(f"The embedded model failed: {chunk['error'].get('message')}")
        choices = [choice for chunk in chunks for choice in chunk["choices"]]
        text = "".join(choice["delta"].get("content") or "" for choice in choices)
        whole = any(choice["finish_reason"] == "stop" for choice in choices)
        return Reply(text.strip(), whole, self.usage(chunks))

    def usage(self, chunks: list[dict[str, Any]]) -> Usage:
        counts = chunks[-1].get("usage", {}) if chunks else {}
        cached = counts.get("prompt_tokens_details", {}).get("cached_tokens", 0)
        fresh = counts.get("prompt_tokens", 0) - cached
        return Usage(fresh, counts.get("completion_tokens", 0), cached, model=self.name, total_usd=0.0)


def _body(question: Question) -> dict[str, Any]:
    return {
        "messages": [
            {"role": "system", "content": question.system},
            {"role": "user", "content": question.text},
        ],
        "max_tokens": question.max_tokens,
        "stop": list(question.stop),
        "temperature": question.temperature,
    }


def library() -> Any:
    # Threads that spin while they wait make a run many times slower on a machine that has other work.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        # A conda environment has its own OpenMP, as has one that scripts/try.py made on a slim system.
        if (openmp := Path(sys.prefix, "lib", "libgomp.so.1")).is_file():
            ctypes.CDLL(str(openmp))
        import xllamacpp
    except (ImportError, OSError) as error:
        raise UsageError(
            f"The engine does not load: {error}. On Linux it needs the package libgomp1 or libgomp."
        ) from error
    return xllamacpp


def _load(path: Path, context_tokens: int, socket: str, key: str, readings: Path | None) -> Any:
    xllamacpp = library()
    options = xllamacpp.CommonParams()
    options.model.path = str(path)
    options.n_ctx = context_tokens
    options.n_parallel = 1
    options.n_batch = options.n_ubatch = 256
    options.cache_ram_mib = 0
    options.warmup = False
    options.verbosity = 0
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = min(_cores(), _MOST_THREADS)
    options.hostnames, options.api_keys = [socket], [key]
    if readings:
        options.slot_save_path = f"{readings}/"
    try:
        return xllamacpp.Server(options)
    except RuntimeError as error:
        raise UsageError(
            f"The engine can't load {path}: it is damaged, not a GGUF chat model, or too large for"
            " this machine's memory. Correct model.name, or delete a cached file to fetch it again."
        ) from error


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
