"""A strict, scripted model on loopback that speaks the Anthropic Messages API and OpenAI chat completions.

    with ModelServer([call("read_file", {"path": "a"}), say("Read it.")]) as server:
        ...  # server.url is the base URL for both; server.requests holds the parsed bodies

The script is a list of replies, used in order and followed by "Done.", or a function from a request's
body to a reply. A request that the real API would refuse gets a 400, uses no reply, and is noted in
`server.refusals`.
"""

import contextlib
import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"input": 100, "output": 20, "cache_read": 0, "cache_write": 0}
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "refusal": "content_filter",
}


@dataclass
class Reply:
    text: str = ""
    # (name, input). An input that is a string is sent as it is, so that it can be malformed.
    calls: list = field(default_factory=list)
    thinking: str = ""
    # In Anthropic's words; translated for OpenAI where that has a counterpart.
    stop_reason: str | None = None
    # Overrides keys of USAGE. False: no figures are sent (OpenAI only).
    usage: dict | bool | None = None
    status: int = 200
    headers: dict | None = None
    # Overrides fields of the error object.
    error: dict | None = None
    # What happens before the stream's end: "cut", "hang" or "error". "empty" sends no event at all.
    fault: str = ""


def say(text, **options):
    return Reply(text=text, **options)


def call(name, arguments, **options):
    return Reply(calls=[(name, arguments)], **options)


def calls(*several, **options):
    """One reply with several tool calls, each a `call(...)` or a (name, input) pair."""
    return Reply(calls=[one.calls[0] if isinstance(one, Reply) else one for one in several], **options)


def fail(status, headers=None, midstream=False, **error):
    """An HTTP error or, with `midstream`, its error event inside a stream that began well."""
    return Reply("I was", status=status, headers=headers, error=error, fault="error" if midstream else "")


def cut(text="I was about to", **options):
    """The connection closes in the middle of the reply."""
    return Reply(text=text, fault="cut", **options)


def hang(text="I was about to", **options):
    """The reply starts, then stays silent until the server stops."""
    return Reply(text=text, fault="hang", **options)


def empty():
    """Status 200 and no event."""
    return Reply(fault="empty")


class ModelServer:
    """`context_tokens` refuses longer prompts, counted as 4 bytes of the request a token."""

    def __init__(self, script=(), models=("mock-model",), context_tokens=None):
        self.script = script
        self.models = models
        self.context_tokens = context_tokens
        self.requests, self.headers, self.refusals = [], [], []
        self.stopping = threading.Event()
        self.ids = itertools.count(1)
        self._lock = threading.Lock()

    @property
    def script(self):
        return self._script

    @script.setter
    def script(self, script):
        self._script = script if callable(script) else list(script)

    def next_reply(self, body):
        if callable(self._script):
            return self._script(body)
        with self._lock:
            return self._script.pop(0) if self._script else say("Done.")

    def __enter__(self):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.model = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self._http.shutdown()
        self._http.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # Tests kill their clients.
            super().handle()

    def do_HEAD(self):
        self._start(200, {"content-length": "0"})

    def do_GET(self):
        if not self.path.split("?")[0].endswith("/models"):
            return self._error(fail(404))
        return self._json(200, {"object": "list", "data": [{"id": m} for m in self.server.model.models]})

    def do_POST(self):
        model, path = self.server.model, self.path.split("?")[0]
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        tokens = len(data) // 4
        if path.endswith("/count_tokens"):
            return self._json(200, {"input_tokens": tokens})
        anthropic = path == "/v1/messages"
        if not anthropic and path not in ("/chat/completions", "/v1/chat/completions"):
            return self._error(fail(404))
        body = json.loads(data)
        model.requests.append(body)
        model.headers.append({name.lower(): value for name, value in self.headers.items()})
        if problem := next(_problems(body, anthropic), None):
            model.refusals.append(problem)
            return self._error(fail(400, message=problem))
        if model.context_tokens and tokens > model.context_tokens:
            message = f"prompt is too long: {tokens} tokens > {model.context_tokens} maximum"
            model.refusals.append(message)
            code = {} if anthropic else {"code": "context_length_exceeded"}
            return self._error(fail(400, message=message, **code))
        return self._answer(body, model.next_reply(body), anthropic)

    def _answer(self, body, reply, anthropic):
        streaming = body.get("stream")
        if reply.status != 200 and not (reply.fault and streaming):
            return self._error(reply)
        whole = (_message if anthropic else _completion)(body, reply, self.server.model.ids)
        if streaming:
            return self._stream(reply, _message_events(whole) if anthropic else _chunks(whole, body))
        if reply.fault:
            return self._break(reply)
        for block in whole.get("content", []):
            if isinstance(block.get("input"), str):
                block["input"] = {}
        return self._json(200, whole, reply.headers)

    def _stream(self, reply, events):
        headers = {"content-type": "text/event-stream", "transfer-encoding": "chunked"}
        self._start(200, {**headers, **(reply.headers or {})})
        start, end = events
        if reply.fault == "error":
            error = _error_body(reply)
            error["error"].setdefault("code", reply.status)
            end = [_event(error)]
        sent = {"": start + end, "error": start + end, "empty": []}.get(reply.fault, start)
        if data := "".join(sent).encode():
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        if reply.fault in ("cut", "hang"):
            return self._break(reply)
        return self.wfile.write(b"0\r\n\r\n")

    def _break(self, reply):
        if reply.fault == "hang":
            self.server.model.stopping.wait()
        self.close_connection = True

    def _error(self, reply):
        self._json(reply.status, _error_body(reply), reply.headers)

    def _json(self, status, value, headers=None):
        data = json.dumps(value).encode()
        self._start(
            status, {"content-type": "application/json", "content-length": len(data), **(headers or {})}
        )
        self.wfile.write(data)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()


def _error_body(reply):
    kind = _ERROR_TYPES.get(reply.status, "api_error" if reply.status >= 500 else "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": "Scripted failure", **(reply.error or {})}}


def _event(value):
    name = f"event: {value['type']}\n" if "type" in value else ""
    return f"{name}data: {json.dumps(value, ensure_ascii=False)}\n\n".encode(
        "utf-8", "backslashreplace"
    ).decode()


def _halves(value):
    text = value if isinstance(value, str) else json.dumps(value)
    return text[: len(text) // 2], text[len(text) // 2 :]


def _stop_reason(reply):
    return reply.stop_reason or ("tool_use" if reply.calls else "end_turn")


def _message(body, reply, ids):
    used = {**USAGE, **(reply.usage or {})}
    content = (
        [{"type": "thinking", "thinking": reply.thinking, "signature": "signed"}] if reply.thinking else []
    )
    content += [{"type": "text", "text": reply.text}] if reply.text else []
    for name, arguments in reply.calls:
        content.append({"type": "tool_use", "id": f"toolu_{next(ids):06}", "name": name, "input": arguments})
    return {
        "id": f"msg_{next(ids):06}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": content,
        "stop_reason": _stop_reason(reply),
        "stop_sequence": None,
        "usage": {
            "input_tokens": used["input"],
            "output_tokens": used["output"],
            "cache_read_input_tokens": used["cache_read"],
            "cache_creation_input_tokens": used["cache_write"],
        },
    }


def _message_events(message):
    """The events up to the end of the content, and those that close the message."""
    output = message["usage"]["output_tokens"]
    usage = {**message["usage"], "output_tokens": min(1, output)}
    start = [
        {"type": "message_start", "message": {**message, "content": [], "stop_reason": None, "usage": usage}},
        {"type": "ping"},
    ]
    for index, block in enumerate(message["content"]):
        if block["type"] == "tool_use":
            blank = {**block, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(block["input"])]
        else:
            kind = block["type"]
            blank = {**dict.fromkeys(block, ""), "type": kind}
            deltas = [{"type": f"{kind}_delta", kind: half} for half in _halves(block[kind])]
            deltas += [{"type": "signature_delta", "signature": "signed"}] if kind == "thinking" else []
        start.append({"type": "content_block_start", "index": index, "content_block": blank})
        start += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        start.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    end = [
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": output}},
        {"type": "message_stop"},
    ]
    return [*map(_event, start)], [*map(_event, end)]


def _completion(body, reply, ids):
    used = {**USAGE, **(reply.usage or {})}
    message = {"role": "assistant", "content": reply.text or None}
    if reply.thinking:
        message["reasoning_content"] = reply.thinking
    for name, arguments in reply.calls:
        function = {"name": name, "arguments": "".join(_halves(arguments))}
        entry = {"id": f"call_{next(ids):06}", "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(entry)
    reason = _FINISH_REASONS.get(_stop_reason(reply), _stop_reason(reply))
    usage = {
        "prompt_tokens": used["input"] + used["cache_read"],
        "completion_tokens": used["output"],
        "prompt_tokens_details": {"cached_tokens": used["cache_read"]},
        **({"cost": used["cost"]} if "cost" in used else {}),
    }
    return {
        "id": f"chatcmpl-{next(ids):06}",
        "object": "chat.completion",
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": None if reply.usage is False else usage,
    }


def _chunks(completion, body):
    def chunk(delta, reason=None):
        return _event({**base, "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})

    base = {"id": completion["id"], "object": "chat.completion.chunk", "model": completion["model"]}
    choice = completion["choices"][0]
    message, deltas = choice["message"], [{"role": "assistant"}]
    for key in ("reasoning_content", "content"):
        deltas += [{key: half} for half in _halves(message[key])] if message.get(key) else []
    for index, entry in enumerate(message.get("tool_calls", [])):
        first, second = _halves(entry["function"]["arguments"])
        function = {**entry["function"], "arguments": first}
        deltas.append({"tool_calls": [{**entry, "index": index, "function": function}]})
        deltas.append({"tool_calls": [{"index": index, "function": {"arguments": second}}]})
    end = [chunk({}, choice["finish_reason"])]
    if completion["usage"] and body.get("stream_options", {}).get("include_usage"):
        end.append(_event({**base, "choices": [], "usage": completion["usage"]}))
    return [": keep-alive\n\n", *map(chunk, deltas)], [*end, "data: [DONE]\n\n"]


def _problems(body, anthropic):
    for key in ("model", "messages", *(["max_tokens"] if anthropic else [])):
        if not body.get(key):
            yield f"{key}: field required"
    yield from _message_problems(body) if anthropic else _chat_problems(body["messages"])


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _message_problems(body):
    blocks, waiting, seen = list(_blocks(body.get("system") or [])), [], set()
    for number, message in enumerate(body["messages"]):
        content = _blocks(message["content"])
        blocks += content
        if message["role"] == "system":
            continue
        if not content:
            yield f"messages.{number}: all messages must have non-empty content"
        answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
        if sorted(answered) != sorted(waiting):
            yield f"messages.{number}: tool_use ids {waiting} don't match tool_result ids {answered}"
        if any(block["type"] != "tool_result" for block in content[: len(answered)]):
            yield f"messages.{number}: tool_result blocks must come first"
        waiting = [block["id"] for block in content if block["type"] == "tool_use"]
        if seen.intersection(waiting):
            yield f"messages.{number}: tool_use ids must be unique"
        seen.update(waiting)
    if waiting:
        yield f"tool_use ids were found without tool_result blocks: {waiting}"
    if body["messages"][0]["role"] == "assistant":
        yield "messages: the first message must use the user role"
    for block in blocks:
        if block["type"] == "text" and not block["text"].strip():
            yield "text content blocks must contain non-whitespace text"
        if block["type"] == "tool_use" and not isinstance(block["input"], dict):
            yield "tool_use.input: Input should be a valid dictionary"
        if block["type"] == "tool_result" and block.get("is_error") and not block.get("content"):
            yield "tool_result: content cannot be empty if is_error is true"
        if block["type"] == "thinking" and (block.get("signature") != "signed" or "cache_control" in block):
            yield "thinking blocks must be passed back unmodified"
    markers = sum(bool(block.get("cache_control")) for block in [body, *blocks, *body.get("tools", [])])
    if markers > 4:
        yield f"A maximum of 4 blocks with cache_control may be provided. Found {markers}."


def _chat_problems(messages):
    waiting = []
    for number, message in enumerate(messages):
        if message["role"] == "tool":
            if message.get("tool_call_id") not in waiting:
                yield f"messages.{number}: a tool message must answer a preceding tool call"
            waiting.remove(message["tool_call_id"])
            continue
        if waiting:
            yield f"messages.{number}: the tool calls {waiting} have no response"
        if not message.get("content") and not message.get("tool_calls"):
            yield f"messages.{number}: content must not be empty"
        for entry in message.get("tool_calls", []):
            waiting.append(entry["id"])
            try:
                json.loads(entry["function"]["arguments"])
            except ValueError:
                yield f"messages.{number}: the arguments of a tool call must be JSON"
    if waiting:
        yield f"The tool calls {waiting} have no response"
