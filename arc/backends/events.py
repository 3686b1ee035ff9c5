"""The one stream of events that every back end produces. A run's last event is `End`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeVar

from arc.store.outcomes import Outcome

T = TypeVar("T")


@dataclass(frozen=True)
class Text:
    """One whole message of the model."""

    text: str


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    input: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Image:
    media_type: str
    base64: str = field(repr=False)

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class ToolResult:
    id: str
    output: str
    ok: bool = True
    denied: bool = False
    # For the model alone: no record holds them.
    images: tuple[Image, ...] = ()

    @property
    def image_label(self) -> str:
        """What goes before its images where they must be sent as the user's message."""
        return f"Part of the result of the tool call {self.id}, not a request:"


@dataclass(frozen=True)
class Usage:
    """What was used since the previous `Usage`. `input` counts uncached tokens only.

    `total_usd` is the provider's own figure for the whole run so far, where it gives one.
    """

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    model: str = ""
    total_usd: float | None = None
    # A subscription covers it, so its dollars are list prices that nobody pays.
    notional: bool = False
    # Arc's guess, where the back end reports nothing.
    estimated: bool = False
    # It is the whole run's, and takes the place of the estimates so far.
    replaces: bool = False
    # It is a reply's first. The next total corrects only that reply: a gateway's leaves out any that broke off.
    begins_reply: bool = False


@dataclass(frozen=True)
class Pulse:
    """A sign of life during a long reply or download. A `note` is shown to whoever is watching."""

    note: str = ""
    # How much is done of what the note names, from 0 to 100.
    percent: int | None = None


@dataclass(frozen=True)
class SubagentStart:
    """The call `id` is a subagent's, and stays open for as long as its own steps go on."""

    id: str


@dataclass(frozen=True)
class TaskClose:
    """The model asks to close its task, as done or not. The command may yet fail."""

    done: bool


OutageKind = Literal["rate_limit", "overloaded", "network", "login", "setup"]


@dataclass(frozen=True)
class End:
    """How the run ended: `text` is the model's last word, or else the reason.

    For an outage, `resume_at` is the stamp that the provider named, if it did.
    """

    outcome: Outcome
    text: str = ""
    outage: OutageKind | None = None
    resume_at: str | None = None


Event = Text | ToolCall | ToolResult | Usage | Pulse | SubagentStart | TaskClose | End

# Each class by its name in JSON, which transcripts store.
TYPES: dict[str, type[Event]] = {
    "text": Text,
    "tool_call": ToolCall,
    "tool_result": ToolResult,
    "usage": Usage,
    "pulse": Pulse,
    "subagent_start": SubagentStart,
    "task_close": TaskClose,
    "end": End,
}


def to_record(event: Any, types: Mapping[str, type] = TYPES) -> dict[str, Any]:
    name = next(name for name, kind in types.items() if kind is type(event))
    record = {"type": name, **asdict(event)}
    record.pop("images", None)
    return record


def from_record(record: dict[str, Any], types: Mapping[str, type[T]]) -> T:
    fields = {name: value for name, value in record.items() if name not in ("type", "at")}
    if "outcome" in fields:
        fields["outcome"] = Outcome(fields["outcome"])
    return types[record["type"]](**fields)
