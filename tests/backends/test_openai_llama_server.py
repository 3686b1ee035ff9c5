"""The openai back end against a real llama.cpp server and a real, tiny model."""

import socket
import subprocess
import time
from dataclasses import replace

import httpx2
import pytest

from arc.backends import openai
from arc.backends.events import ToolCall, ToolResult, Usage
from arc.backends.request import Access, Request
from arc.backends.toolbox import Toolbox
from tests.support.programs import need

pytestmark = pytest.mark.model

# The model's own template knows nothing of tools. This one shows it a call, so that it makes one.
TEMPLATE = """\
{%- if tools %}<|im_start|>system
Tools: {% for tool in tools %}{{ tool.function.name }} {% endfor %}<|im_end|>
<|im_start|>user
Read the file todo.txt.<|im_end|>
<|im_start|>assistant
<tool_call>
{"name": "read_file", "arguments": {"path": "todo.txt"}}
</tool_call><|im_end|>
<|im_start|>user
The file says: buy milk. What does the file say?<|im_end|>
<|im_start|>assistant
It says: buy milk.<|im_end|>
{% endif %}
{%- for message in messages %}
{%- if message.role == "tool" %}<|im_start|>user
The file says: {{ message.content }} What does the file say?
{%- else %}<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor %}
{%- endif %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    program = need("llama-server")
    from arc.backends.local.weights import gguf_path

    model = gguf_path("HuggingFaceTB/SmolLM2-135M-Instruct")
    folder = tmp_path_factory.mktemp("llama")
    (folder / "chat.jinja").write_text(TEMPLATE)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} -c 2048 -np 1 -t 1 --temp 0 --api-key sesame --jinja"
    command = [program, "-m", model, *options.split(), "--chat-template-file", folder / "chat.jinja"]
    with (folder / "log").open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            while not is_ready(f"http://127.0.0.1:{port}"):
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def is_ready(url):
    try:
        return httpx2.get(f"{url}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False


@pytest.fixture
def run(url, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")

    def run(task):
        access = Access(str(tmp_path), [str(tmp_path)], [])
        request = replace(Request(1, [], task, access, {}), base_url=url, reply_tokens=60)
        return list(openai.run(request, Toolbox(request)))

    return run


def test_the_model_reads_a_file_and_answers_from_it(run, tmp_path):
    (tmp_path / "note.txt").write_text("feed the cat.")
    events = run("Read the file note.txt.")
    call, result = (event for event in events if isinstance(event, ToolCall | ToolResult))
    assert (call.name, call.input, result.output) == ("read_file", {"path": "note.txt"}, "feed the cat.")
    assert events[-1].outcome == "finished" and "feed the cat" in events[-1].text
    first, second = (event for event in events if isinstance(event, Usage))
    assert "SmolLM2" in first.model and first.input > 0 and first.output > 0 and second.cache_read > 0


def test_a_prompt_beyond_the_servers_window_says_what_to_set(run):
    end = run("word " * 3000)[-1]
    assert end.outcome == "error" and "context_tokens" in end.text


def test_a_wrong_key_is_a_login_outage(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "wrong")
    assert run("Hello.")[-1].outage == "login"
