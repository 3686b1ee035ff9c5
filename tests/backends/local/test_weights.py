"""Downloading, converting and loading, with a tiny random model and a hub on loopback."""

import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import psutil
import pytest

from arc.backends import local
from arc.backends.events import Pulse, Usage
from arc.backends.local.engine import Engine, Question
from arc.backends.local.weights import cache_folder, gguf_path
from arc.backends.request import Access, Request
from arc.backends.toolbox import Toolbox
from arc.errors import ArcError, UsageError

WHY = "needs the `local` extra"
np = pytest.importorskip("numpy", reason=WHY)
gguf = pytest.importorskip("gguf", reason=WHY)
constants = pytest.importorskip("huggingface_hub.constants", reason=WHY)
pytest.importorskip("xllamacpp", reason=WHY)

from tests.support.tiny_model import save, tiny_model  # noqa: E402


def run(model, folder):
    given = {"model": model, "reply_tokens": 4, "compact": True, "asked": "Say hello"}
    request = Request(1, [], "# Task 1: Say hello", Access(str(folder), [], []), {}, **given)
    return list(local.run(request, Toolbox(request)))


def cached():
    return sorted(file.name for file in cache_folder().glob("*") if file.suffix != ".lock")


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("OMP_WAIT_POLICY", "PASSIVE")
    monkeypatch.setattr("arc.backends.local.engine._MOST_THREADS", 1)


@pytest.fixture
def hub(monkeypatch):
    state = SimpleNamespace(files=tiny_model()[0], fetched=[], broken=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.rpartition("/")[2]
            listing = {"id": "test/tiny", "siblings": [{"rfilename": file} for file in state.files]}
            body = json.dumps(listing).encode() if name == "tiny" else state.files.get(name)
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Length", str(len(body or b"")))
            self.send_header("ETag", hashlib.sha256(body or b"").hexdigest())
            self.send_header("X-Repo-Commit", "a" * 40)
            self.end_headers()
            if self.command == "GET" and body:
                state.fetched.append(name)
                self.wfile.write(body[:100] if state.broken and name == "model.safetensors" else body)

        do_HEAD = do_GET

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
    )
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # the client's pauses between retries
    yield state
    server.shutdown()
    server.server_close()


@pytest.mark.slow
def test_it_downloads_once_and_says_the_size_first(hub, tmp_path):
    events = run("test/tiny", tmp_path)
    notes = [event.note for event in events if isinstance(event, Pulse) and event.note]
    assert "is a download of 1 MB" in notes[0]
    assert Pulse("Downloading 1 MB", 100) in events
    assert next(event for event in events if isinstance(event, Usage)).total_usd == 0.0
    assert cached() == ["test--tiny.gguf"]
    hub.fetched.clear()
    gguf_path("test/tiny", pytest.fail)
    assert hub.fetched == []


def test_runs_at_the_same_time_share_one_download(hub):
    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(gguf_path, ["test/tiny"] * 4))) == 1
    assert hub.fetched.count("model.safetensors") == 1


def test_a_broken_download_is_an_outage_and_the_next_try_works(hub, tmp_path):
    hub.broken = True
    end = run("test/tiny", tmp_path)[-1]
    assert (end.outcome, end.outage) == ("outage", "network")
    hub.broken = False
    assert len(gguf.GGUFReader(gguf_path("test/tiny")).tensors) == 11


def test_an_interrupted_conversion_keeps_the_download_and_spoils_nothing(hub):
    def interrupt(note):
        if note.note == "Converting":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        gguf_path("test/tiny", interrupt)
    assert cached() == ["test--tiny.partial"]
    assert len(gguf.GGUFReader(gguf_path("test/tiny")).tensors) == 11
    assert hub.fetched.count("model.safetensors") == 1


@pytest.mark.parametrize(("name", "content"), [("test/tiny", b"four"), ("test/tiny/t-F16.gguf", b"sixteen")])
def test_a_gguf_repository_is_taken_as_it_is(hub, name, content):
    hub.files = {"t-F16.gguf": b"sixteen", "t-Q4_K_M.gguf": b"four"}
    assert gguf_path(name).read_bytes() == content


def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(hub):
    hub.files = tiny_model("gpt2")[0]
    with pytest.raises(UsageError, match=r"this one is gpt2.*GGUF"):
        gguf_path("test/tiny")
    assert "model.safetensors" not in hub.fetched
    assert cached() == []


def test_a_full_disk_is_reported_before_the_download(hub, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=50_000))
    with pytest.raises(UsageError, match="Make room"):
        gguf_path("test/tiny")
    assert "model.safetensors" not in hub.fetched


@pytest.mark.parametrize("name", ["test/absent", "no name", "../up/there", "junk.gguf", "empty"])
def test_a_wrong_model_is_a_setup_outage(hub, tmp_path, monkeypatch, name):
    monkeypatch.setenv("ARC_HOME", save({"junk.gguf": b"junk"}, tmp_path))
    (tmp_path / "empty").mkdir()
    end = run(name, tmp_path)[-1]
    assert (end.outcome, end.outage) == ("outage", "setup")
    assert "model.name" in end.text


def test_conversion_keeps_the_weights_and_pairs_the_rotary_rows(tmp_path):
    files, weights = tiny_model()
    reader = gguf.GGUFReader(gguf_path(save(files, tmp_path / "m")))
    found = {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in reader.tensors}
    assert np.allclose(found["token_embd.weight"], weights["model.embed_tokens.weight"], atol=0.01)
    order = [head + half + row for head in (0, 32) for row in range(16) for half in (0, 16)]
    stored = weights["model.layers.0.self_attn.k_proj.weight"]
    assert np.allclose(found["blk.0.attn_k.weight"], stored[order], atol=0.01)


def test_a_folder_is_converted_again_when_it_changes(tmp_path):
    files = tiny_model()[0]
    folder = save(files, tmp_path / "m")
    assert gguf_path(folder) == gguf_path(folder, pytest.fail)
    save({"model.safetensors": files["model.safetensors"][:-9]}, tmp_path / "m")
    with pytest.raises(UsageError, match="damaged"):
        gguf_path(folder)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["llama", "qwen2", "qwen3", "smollm3"])
def test_the_engine_runs_what_was_converted_and_opens_no_port(tmp_path, kind):
    before = {connection.laddr for connection in psutil.Process().net_connections()}
    engine = Engine(gguf_path(save(tiny_model(kind)[0], tmp_path / "m")), "tiny", 256)
    assert {connection.laddr for connection in psutil.Process().net_connections()} <= before

    complete = engine.complete
    engine.complete = lambda body, say: complete({**body, "grammar": 'root ::= "yes"'}, say)

    def ask(text, max_tokens=9):
        return engine.ask(Question("s", text, max_tokens), lambda pulse: None)

    assert (ask("hi").text, ask("hi").whole, ask("hi", 1).whole) == ("yes", True, False)
    plain, marked = ask("x").usage, ask("<|im_end|>").usage
    assert marked.input + marked.cache_read > plain.input + plain.cache_read + 5
    with pytest.raises(ArcError, match="context"):
        ask("x" * 300)
