"""What a back end is given, and what it must offer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from arc.backends.events import Event, Image, ToolCall, ToolResult

if TYPE_CHECKING:
    from arc.settings.schema import Model


@dataclass(frozen=True)
class Access:
    """What a run's tools may touch. Paths are absolute, and each stands for all that is below it.

    `hidden` wins over `readable`, and `hidden` and `read_only` win over `writable`.
    """

    workspace: str
    readable: list[str]
    writable: list[str]
    read_only: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    # A write below a key lands below its value instead: SOUL.md -> proposed/SOUL.md.
    redirects: dict[str, str] = field(default_factory=dict)
    # The words that go before `sh -c COMMAND` (the sandbox, or none); None if there is no shell.
    shell: list[str] | None = None
    # Its changes may have to be taken out again, which git can't do with a file that it ignores.
    held: bool = False


@dataclass(frozen=True)
class McpServer:
    """A server to start with `command` in `folder`, or to reach at `url`."""

    name: str
    command: list[str]
    folder: str
    environment: dict[str, str]
    url: str
    headers: dict[str, str]
    # The credentials among the above, which are masked in all that it says.
    secrets: list[str]
    # A tool is offered if its name matches a pattern of each list.
    filters: list[list[str]]
    start_timeout: float
    timeout: float
    # What it answers is outside text.
    outside: bool = False


@dataclass(frozen=True)
class Request:
    """One run. It travels to the back end's process as JSON."""

    task_id: int
    # The parts before the task, most stable first; each end is a place for a cache marker.
    system: list[str]
    task: str
    access: Access
    # The environment of tool processes. Unlike the back end's own, it holds no key.
    tool_environment: dict[str, str]
    model: str = ""
    base_url: str = ""
    context_tokens: int = 0
    reply_tokens: int = 0
    max_usd: float | None = None
    mcp: list[McpServer] = field(default_factory=list)
    # For openai: auto, chat or responses.
    api: str = "auto"
    # The variable from which the key came, if it is not the usual one.
    key_name: str = ""
    # The socket and the key with which tools reach the dispatcher's gate. `access` is as the run began.
    gate_address: str = ""
    gate_key: str = ""
    # Those of fetch and web_search that the home's settings allow.
    web_tools: list[str] = field(default_factory=list)
    # For acp: the agent, and the bounds of its run. The steps bound a local model too; 0: the back end's own.
    command: list[str] = field(default_factory=list)
    max_steps: int = 0
    max_seconds: float = 0
    # For a small model, which is led in steps: that its prompt is the short one, the words of the task that
    # may choose an action or a file, and the paths of its attached files.
    compact: bool = False
    asked: str = ""
    attachments: list[str] = field(default_factory=list)


class Illustrated(NamedTuple):
    """A tool's output that has images as well as text."""

    text: str
    images: tuple[Image, ...]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    # Returns the output; raises DeniedError for what is not allowed and ArcError for what failed.
    function: Callable[[dict[str, Any]], str | Illustrated]
    # It gets its input as the model gave it, not held to the schema.
    checks_itself: bool = False
    # If all that it returns is outside text: what to call that.
    outside: str = ""


class Tools(Protocol):
    @property
    def offered(self) -> Sequence[Tool]: ...

    def call(self, call: ToolCall) -> ToolResult:
        """Never raises: a bad name, bad input or a failure is a result that the model reads."""


class Endpoint(NamedTuple):
    """Where a back end's provider is, for `arc doctor` to ask."""

    url: str
    # By variable: the header that carries the key, and the words before it.
    keys: dict[str, tuple[str, str]]
    headers: dict[str, str]

    def signed(self, environment: Mapping[str, str]) -> dict[str, str]:
        """Its headers, with the keys that `environment` has."""
        given = {name: environment.get(name, "").strip() for name in self.keys}
        signing = {
            header: prefix + given[name] for name, (header, prefix) in self.keys.items() if given[name]
        }
        return {**signing, **self.headers}


class Variables(NamedTuple):
    """The variables in which a provider's key and address are usually found."""

    keys: tuple[str, ...]
    address: str
    # Headers for that address, where a gateway's own key goes.
    headers: str = ""


ANTHROPIC_VARIABLES = Variables(
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"
)


class Offer(NamedTuple):
    """How `arc init --guided` offers a back end."""

    summary: str
    # The questions for these two settings. Empty: it is not asked.
    base_url: str = ""
    command: str = ""
    # Its first run starts a large download, so it is listed last and never taken by a bare Enter.
    downloads: bool = False


class Window(NamedTuple):
    """How much a model can be shown."""

    tokens: int
    # The model is small: it gets the short prompt, and calls no tools by name.
    compact: bool = False


class Backend(NamedTuple):
    """What a back end's module offers as `BACKEND`. Importing the module is cheap: SDKs wait for `run`."""

    # Called in a process of its own, in the workspace, which the dispatcher may kill at any yield.
    run: Callable[[Request, Tools], Iterator[Event]]
    # What the owner must do before it can run, given the settings and the environment; None if nothing.
    missing: Callable[["Model", Mapping[str, str]], str | None]
    # Variables of the owner's environment that it needs; a trailing * matches any ending.
    environment: tuple[str, ...]
    context_tokens: int
    offer: Offer
    # Empty: the program or the server chooses.
    default_model: str = ""
    free: bool = False
    # Its provider for a `base_url` and an environment. Without one, `arc doctor` names what is `unseen` until a run.
    endpoint: Callable[[str, Mapping[str, str]], Endpoint] | None = None
    unseen: str = "whether it works"
    # Another agent, whose own tools only a sandbox around its whole process can hold.
    is_agent: bool = False
    # Where it looks for its key. A table's `key_env` is copied there.
    variables: Variables | None = None
    # For one that can do without that key: whether it is logged in, given its environment.
    has_login: Callable[[Mapping[str, str]], bool] | None = None
    # For one whose list prices depend on the provider: the address that it uses where none is set.
    priced_at: str = ""
    # Modules that `run` imports, and that a process which `arc serve` starts ahead should have ready.
    preload: tuple[str, ...] = ()
    # For one whose window depends on the model: given the home, the model's name and model.context_tokens.
    window: Callable[[Path, str, int], Window] | None = None

    @property
    def key_variable(self) -> str:
        """The usual variable for the key that it needs. Empty if it can do without one."""
        return self.variables.keys[0] if self.variables and not self.has_login else ""
