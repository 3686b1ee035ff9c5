"""The ways of particular providers, played by a server that sends what it is told."""

import json
import os
import ssl
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from arc import backends
from arc.backends import prices, prose
from arc.backends.events import End, Image, ToolCall, Usage
from arc.backends.request import Access, Illustrated, Request, Tool
from arc.backends.toolbox import Toolbox

CAMERA = Tool("camera", "Look.", {}, lambda given: Illustrated("A photo.", (Image("image/png", "UElY"),)))
ECHO = Tool("echo", "Say.", {}, lambda given: "word " * given.get("n", 1))


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.seen.append(
            (self.path, self.headers, json.loads(self.rfile.read(int(self.headers["content-length"]))))
        )
        given = self.server.script.pop(0) if self.server.script else chat({"content": "Done."})
        if isinstance(given, list):
            text = "".join(f": ping\r\ndata: {json.dumps(each)}\r\n\r\n" for each in given)
            given = (200, text, {"content-type": "text/event-stream"})
        status, body, headers = (*given, {"content-type": "application/json"})[:3]
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", "SSL_CERT")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")

    def run(*script, backend="openai", **changes):
        server.script = list(script)
        request = Request(1, ["Rules."], "The task.", Access(str(tmp_path), [], []), {}, "m", server.url)
        request = replace(request, **changes)
        return list(backends.load(backend).run(request, Toolbox(request, [CAMERA, ECHO])))

    return run


def chat(*deltas, usage=None):
    finish = "tool_calls" if any("tool_calls" in delta for delta in deltas) else "stop"
    return [
        *({"choices": [{"delta": d}]} for d in deltas),
        {"choices": [{"finish_reason": finish}], "usage": usage},
    ]


def piece(name="echo", arguments="{}", **fields):
    return {
        "tool_calls": [{"index": 0, "id": "c1", **fields, "function": {"name": name, "arguments": arguments}}]
    }


def refusal(message, status=400, **fields):
    return status, {"error": {"message": message, **fields}}


def response(*output, **fields):
    return [{"type": "response.completed", "response": {"status": "completed", "output": output, **fields}}]


def said(server):
    return [each for each in server.seen[-1][2]["messages"] if each["role"] == "assistant"]


ANSWER = response({"type": "message", "content": [{"type": "output_text", "text": "Done."}]})
SIGNED = {"google": {"thought_signature": "c2ln"}}


def test_a_message_goes_back_whole(run, server):
    thought = {"type": "reasoning.text", "index": 0, "format": "f"}
    sealed = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in "ab"]
    run(
        chat(
            {"role": "assistant", "content": None, "reasoning_content": "", "novel": {"a": "x"}},
            {"role": "assistant", "reasoning_details": [{**thought, "text": "H"}], "novel": {"a": "x"}},
            {"reasoning_details": [{**thought, "text": "m", "signature": "s"}, *sealed]},
            {"content": "<think>So.</think>Now."},
            piece(arguments=""),
            {"tool_calls": [{"index": 0, "extra_content": SIGNED, "function": {"arguments": "{}"}}]},
        )
    )
    function = {"name": "echo", "arguments": "{}"}
    assert said(server) == [
        {
            "role": "assistant",
            "content": "<think>So.</think>Now.",
            "reasoning_content": "",
            "novel": {"a": "x"},
            "reasoning_details": [{**thought, "text": "Hm", "signature": "s"}, *sealed],
            "tool_calls": [{"id": "c1", "type": "function", "extra_content": SIGNED, "function": function}],
        }
    ]


def test_signatures_outlast_trimming(run, server):
    step = chat({"reasoning_content": "Hm. " * 300}, piece(arguments='{"n": 700}', extra_content=SIGNED))
    run(*[step] * 12, context_tokens=12_000)
    assert "left out" in json.dumps(said(server))
    assert all(
        each["tool_calls"][0]["extra_content"] == SIGNED and each["reasoning_content"]
        for each in said(server)
    )


def test_a_field_that_its_own_server_refuses_stays_out(run, server):
    step = chat({"reasoning": "Hm."}, piece())
    events = run(step, refusal("property 'reasoning' is unsupported"), step)
    assert events[-1] == End("finished", "Done.") and "Hm." not in json.dumps(said(server))


@pytest.mark.parametrize("fields", [{"id": ""}, {"id": None, "index": None}, {"id": "same"}], ids=str)
def test_parallel_calls_are_told_apart_without_ids(run, fields):
    rest = {"tool_calls": [{"index": fields.get("index", 0), "function": {"arguments": '{"n": 2}'}}]}
    pieces = [
        piece(arguments='{"n": 1}', **fields),
        piece(arguments="", **fields),
        rest,
        piece(arguments="", **fields),
    ]
    assert [each.input for each in run(chat(*pieces)) if isinstance(each, ToolCall)] == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    "deltas",
    [
        [
            [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}],
            [{"type": "text", "text": "Y"}],
            "es.",
        ],
        ["Hm.</th", "ink>\n\nYes."],
        ["[THINK]Hm.[/THINK]Yes."],
        ["<thought>Hm.</thought><think>`x` so</think>Yes."],
        ["<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes."],
    ],
    ids=str,
)
def test_thinking_is_never_the_result(run, deltas):
    assert run(chat(*({"content": each} for each in deltas)))[-1] == End("finished", "Yes.")


def test_a_reply_that_is_all_thought_is_no_result_and_a_quoted_tag_is_text(run):
    assert run(*[chat({"content": "<think>Hm, and"})] * 3)[-1].outcome == "cut_off"
    assert prose.split_thinking("It ends with `</think>`.") == ("It ends with `</think>`.", "")


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "echo", "arguments": {}}\n</tool_call>',
        'I will now do it.\n```json\n{"name": "write_file", "parameters": {"path": "a"}}\n```',
        '[TOOL_CALLS]echo[ARGS]{"n": 1}',
        "<function=write_file><parameter=path>a</parameter></function>",
        '<invoke name="echo"></invoke>',
        '[write_file(path="a", content="b")]',
        "<\uff5ctool\u2581calls\u2581begin\uff5c>echo",
    ],
)
def test_a_call_written_as_text_completes_nothing(run, server, text):
    assert run(*[chat({"content": text})] * 3)[-1].outcome == "cut_off"
    assert "as text" in server.seen[-1][2]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "text", ["I used write_file (twice).", '{"name": "Ada", "input": 1}', "Qwen says `<tool_call>x`."]
)
def test_an_answer_about_tools_is_an_answer(run, text):
    assert run(chat({"content": text}))[-1] == End("finished", text)


def test_responses_is_chosen_when_chat_is_refused_and_gets_its_items_and_images_back(run, server):
    thought = {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "c2Vh"}
    look = {
        "type": "function_call",
        "id": "fc",
        "call_id": "c1",
        "name": "camera",
        "arguments": "{}",
        "novel": 1,
    }
    usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 7}
    events = run(
        refusal("To use function tools, use /v1/responses."), response(thought, look, usage=usage), ANSWER
    )
    assert events[-1] == End("finished", "Done.") and Usage(60, 7, 40, 0, "m", begins_reply=True) in events
    assert [path for path, *_ in server.seen] == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    body = server.seen[-1][2]
    assert body["input"][1:3] == [thought, look] and body["store"] is False
    assert body["input"][3]["call_id"] == "c1" and body["input"][4]["content"][1]["image_url"].endswith(
        "UElY"
    )


def test_where_responses_is_missing_or_forbidden_reasoning_is_turned_off(run, server):
    advice = refusal("Use /v1/responses or set reasoning_effort to 'none'.")
    assert run(advice, refusal("No route", 404), advice)[-1].outcome == "finished"
    assert run(advice, api="chat")[-1].outcome == "finished"
    assert server.seen[3][2]["reasoning_effort"] == server.seen[5][2]["reasoning_effort"] == "none"


@pytest.mark.parametrize(
    ("reply", "outcome", "outage"),
    [
        ([{"type": "response.output_text.delta", "delta": "Do"}], "cut_off", None),
        (
            response(status="failed", error={"code": "rate_limit_exceeded", "message": "Slow"}),
            "outage",
            "rate_limit",
        ),
        ([{"type": "error", "code": "server_error", "message": "Oops"}], "outage", "overloaded"),
        (response(status="incomplete", incomplete_details={"reason": "content_filter"}), "error", None),
        ((200, {**ANSWER[0]["response"], "error": None}), "finished", None),
        (response({"no": "type"}), "cut_off", None),
    ],
)
def test_how_a_response_ends(run, reply, outcome, outage):
    end = run(reply, api="responses")[-1]
    assert (end.outcome, end.outage) == (outcome, outage)


def test_azure_keeps_its_query_and_gets_its_header(run, server):
    url = f"{server.url}/openai/deployments/mine/chat/completions?api-version=1"
    run(refusal("Use the Responses API."), ANSWER, base_url=url, model="")
    assert [path for path, *_ in server.seen] == [
        url.removeprefix(server.url),
        "/openai/responses?api-version=1",
    ]
    assert (server.seen[1][1]["api-key"], server.seen[1][2]["model"]) == ("dummy", "mine")


@pytest.mark.parametrize(
    ("answer", "outcome", "outage", "words"),
    [
        (
            refusal("Provider returned error", metadata={"raw": '{"error": {"message": "Bad tool"}}'}),
            "error",
            None,
            "Bad tool",
        ),
        (refusal("Provider error", metadata={"raw": "prompt is too long"}), "error", None, "context_tokens"),
        (refusal("You have reached your specified API usage limits."), "outage", "login", "usage limits"),
        (refusal("API key not valid."), "outage", "login", "OPENAI_API_KEY"),
        (refusal("x/y is not a valid model ID"), "outage", "setup", "x/y"),
        (refusal("Flagged", 403, metadata={"flagged_input": "duel"}), "error", None, "Flagged"),
        (refusal("error parsing tool call: raw='{'", 500), "cut_off", None, "error parsing"),
    ],
)
def test_what_a_refusal_means(run, answer, outcome, outage, words):
    end = run(*[answer] * 3)[-1]
    assert (end.outcome, end.outage) == (outcome, outage) and words in end.text


@pytest.mark.parametrize(
    ("cost", "is_byok", "booked"), [(1, False, 1), (0.5, True, 1.5), (0, True, 1), (0, False, 0)]
)
def test_a_gateways_cost_is_booked_and_claude_is_cached(run, server, cost, is_byok, booked):
    usage = {"cost": cost, "is_byok": is_byok, "cost_details": {"upstream_inference_cost": 1}}
    events = run(chat({"content": "Done."}, usage=usage), model="anthropic/claude-sonnet-5")
    assert [each.total_usd for each in events if isinstance(each, Usage)] == [booked]
    assert server.seen[0][2]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.slow
def test_list_prices_apply_at_a_provider_and_never_to_an_open_model_on_ones_own_server():
    def per_token(tokens, model, address):
        usd = prices.cost(Usage(tokens), model, {}, address)
        return usd and usd / tokens

    short, long = (per_token(tokens, "gpt-5.6-sol", "https://api.openai.com") for tokens in (1000, 300_000))
    assert 0 < short < long
    assert per_token(1000, "gpt-oss:20b", "http://localhost:11434/v1") is None


MESSAGE = (200, {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"})


def test_anthropic_takes_custom_headers_a_proxy_and_a_redirect_on_its_own_host(run, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: blue\nX-Other: a:b")
    assert run((307, "", {"location": "/moved"}), MESSAGE, backend="anthropic")[-1].outcome == "finished"
    assert (server.seen[1][0], server.seen[1][1]["x-other"]) == ("/moved", "a:b")
    elsewhere = {"location": f"http://localhost:{server.server_port}/"}
    assert run((307, "", elsewhere), backend="anthropic")[-1].outage == "setup" and len(server.seen) == 3
    monkeypatch.setenv("HTTP_PROXY", server.url)
    assert run(MESSAGE, backend="anthropic")[-1].outcome == "finished"
    assert server.seen[-1][0] == f"{server.url}/v1/messages"
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    run(MESSAGE, backend="anthropic")
    assert server.seen[-1][0] == "/v1/messages"


def test_certificates_are_checked(run, server, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = server.url.replace("http", "https")
    assert "certificate" in run(base_url=url)[-1].text and not server.seen
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert run(base_url=url)[-1].outcome == "finished"


def test_a_thought_that_outgrows_one_reply_is_no_part_of_the_result(run):
    begun = [{"choices": [{"delta": {"content": "Hm, well"}, "finish_reason": "length"}]}]
    assert run(begun, chat({"content": ", no.</think>Yes."}))[-1] == End("finished", "Yes.")
