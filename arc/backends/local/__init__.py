"""The embedded back end: a small model in this process, with no key and no server."""

from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from arc.backends.events import End, Event, Pulse
from arc.backends.request import Backend, Offer, Request, Tools, Window
from arc.errors import ArcError, NotConfigured
from arc.store.outcomes import Outcome

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
CONTEXT_TOKENS = 4096
# The least in which the whole prompt, the tools and a few steps have room.
LOOP_TOKENS = 8192

_EXTRA = ("xllamacpp", "gguf", "numpy", "huggingface_hub")


def run(request: Request, tools: Tools) -> Iterator[Event]:
    if fix := _missing_extra():
        yield End(Outcome.OUTAGE, fix, outage="setup")
        return
    from arc.backends.local.hub import DownloadError
    from arc.backends.local.pulses import pulsing

    name = request.model or DEFAULT_MODEL
    try:
        work = yield from pulsing(lambda say: _load(request, tools, name, say))
    except DownloadError as error:
        yield End(Outcome.OUTAGE, str(error), outage="network")
    except ArcError as error:
        yield End(Outcome.OUTAGE, str(error), outage="setup")
    except OSError as error:
        fix = "Check its files and the cache folder, which XDG_CACHE_HOME moves."
        yield End(Outcome.OUTAGE, f"The model {name} can't be prepared: {error}. {fix}", outage="setup")
    else:
        yield from work


def _load(request: Request, tools: Tools, name: str, say: Callable[[Pulse], None]) -> Iterable[Event]:
    """Fetch and load the model, and return the run that suits it, not yet begun."""
    from arc.backends.local import steps, template
    from arc.backends.local.engine import Engine, library
    from arc.backends.local.tool_loop import ToolLoop
    from arc.backends.local.weights import gguf_path

    # Before gigabytes are downloaded for it.
    library()
    path, context = gguf_path(name, say), request.context_tokens or CONTEXT_TOKENS
    if request.compact:
        return steps.work(request, tools, Engine(path, name, context))
    if not template.offers_tools(chat_template := template.of(path)):
        return [
            End(
                Outcome.CUT_OFF, f"{name} is ready. It takes no tools, so the next attempt leads it in steps."
            )
        ]
    loop = ToolLoop(request, tools, chat_template, context)
    return loop.work(Engine(path, name, context, loop.opening, say))


def _window(home: Path, name: str, context_tokens: int) -> Window:
    has_room = not 0 < context_tokens < LOOP_TOKENS
    if has_room and _takes_tools(home, name):
        return Window(context_tokens or LOOP_TOKENS)
    return Window(context_tokens or CONTEXT_TOKENS, compact=True)


def _takes_tools(home: Path, name: str) -> bool:
    """By its chat template. Until the model is fetched, that is a guess from its name."""
    from arc.backends.local import template
    from arc.backends.local.weights import place_of

    try:
        return template.offers_tools(template.of(place_of(name, home)))
    except (ArcError, OSError):
        return "smollm2" not in name.lower()


def _missing_extra() -> str | None:
    if all(find_spec(package) for package in _EXTRA):
        return None
    return f"The embedded model {NotConfigured.for_extra('local')}"


BACKEND = Backend(
    run,
    missing=lambda model, environment: _missing_extra(),
    environment=("HF_*", "XDG_CACHE_HOME", "SSL_CERT_FILE", "SSL_CERT_DIR", "OMP_*"),
    context_tokens=CONTEXT_TOKENS,
    offer=Offer("a small embedded model; a download of several GB", downloads=True),
    default_model=DEFAULT_MODEL,
    window=_window,
    free=True,
    unseen="whether the model loads",
)
