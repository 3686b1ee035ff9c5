"""Every key of arc.toml. The starter file and the reference are generated from these tables."""

from arc.errors import UsageError
from arc.settings.chat import Chat
from arc.settings.dashboard import Dashboard
from arc.settings.governance import Governance, Ledger
from arc.settings.keys import (
    Key,
    Table,
    choice,
    duration,
    flag,
    integer,
    key_name,
    number,
    read_mapping,
    read_number,
    read_string,
    read_strings,
    string,
    strings,
)
from arc.settings.sandbox import Sandbox, Trust
from arc.settings.store import Store
from arc.settings.watch import Watch
from arc.settings.web import Web
from arc.settings.workflows import Workflows

# Each is a module of arc.backends. `auto` tries the first four, in this order.
AUTOMATIC = ("claude", "anthropic", "openai", "local")
BACKENDS = (*AUTOMATIC, "acp")
_ANY_BACKEND = f"{', '.join(BACKENDS[:-1])} or {BACKENDS[-1]}"
_PRICES = ("input", "output", "cache_read", "cache_write")


def _read_price(value: object) -> dict[str, float]:
    price = {key_name(name): read_number(amount) for name, amount in read_mapping(value).items()}
    if price and not {"input", "output"} <= set(price) <= set(_PRICES):
        raise UsageError("give input and output, and if you like cache_read and cache_write.")
    return price


def _read_folders(value: object) -> list[str]:
    folders = [folder.removeprefix("./").rstrip("/") for folder in read_strings(value)]
    for folder in folders:
        parts = folder.split("/")
        if parts[0].lower() in ("", ".", "db", ".git", ".env", "arc.toml") or ".." in parts:
            raise UsageError(f"{folder!r} can't be listed; name folders inside the home, other than db.")
    return folders


def _read_command(value: object) -> list[str]:
    """A list of words, or one line as a shell would split it."""
    if not isinstance(value, str) or value.lstrip().startswith("["):
        return read_strings(value)
    import shlex

    try:
        return shlex.split(value)
    except ValueError:
        raise UsageError('close its quotes, or give a list, like ["gemini", "--acp"].') from None


def _read_variable(value: object, wildcard: str = "") -> str:
    """No error quotes the value, which may be a key that was pasted in place of its name."""
    name = read_string(value).removeprefix("$")
    stem = name.removesuffix(wildcard)
    if name and not (stem.isascii() and stem.isidentifier()):
        raise UsageError("give a variable's name, like GEMINI_API_KEY, and put NAME=value in .env.")
    return name


def _read_variables(value: object) -> list[str]:
    return [_read_variable(name, wildcard="*") for name in read_strings(value)]


class Top(Table):
    timezone = string("", "An IANA zone, like Europe/Berlin. Empty: the machine's.")


class Model(Table):
    """Which model does the work."""

    backend = choice(
        "auto", f"{_ANY_BACKEND}; auto takes the first that is set up, but never acp.", "auto", *BACKENDS
    )
    name = string("", "The model. Empty: the back end's default. For local, a Hugging Face name or a folder.")
    base_url = string("", "The endpoint, for anthropic and openai.")
    price = Key(
        {}, "USD per million tokens, where Arc doesn't know it: { input = 3.0, output = 15.0 }.", _read_price
    )
    context_tokens = integer(0, "The model's context window. 0: the back end's default.")
    reply_tokens = integer(0, "The longest single reply. 0: the back end's default.")
    api = choice("auto", "For openai: chat or responses; auto finds out.", "auto", "chat", "responses")
    key_env = Key("", "The variable that holds this model's key, in place of the usual one.", _read_variable)
    pass_env = Key([], "Variables for the back end alone, never for Arc's tools.", _read_variables)
    command = Key([], 'For acp: the agent to start, like ["gemini", "--acp"].', _read_command)
    state = strings([], "For acp: the agent's own folders, which its sandbox may write.")
    max_steps = integer(0, "For acp and local: halt a run after this many tool calls. 0: 500 and 25.")
    max_time = duration("4h", "For acp: halt a run that lasts this long.")


class NamedModel(Model):
    """A model that a task, a sensor or a repository chooses by its name. Without a backend, it uses that of [model]."""

    fallback = flag(False, "Whether [fallback] takes its tasks while it is down. Otherwise they wait.")

    def beside(self, main: Model) -> Model:
        """This table, with the way to the provider taken from `main` where it names none of its own."""
        if "backend" in vars(self):
            return self
        taken = ["backend"]
        if not self.base_url:
            taken += ["base_url", "api", "key_env", "pass_env", "command", "state"]
        whole = NamedModel()
        vars(whole).update({key: getattr(main, key) for key in taken}, **vars(self))
        return whole


class Fallback(Model):
    """A second back end, which takes over while the first one is down."""

    backend = choice("", f"{_ANY_BACKEND}. Empty: no fallback.", *BACKENDS)


class Dispatch(Table):
    """How a task is run."""

    prompt_tokens = integer(50000, "The prompt's budget; less if the model's context is smaller.", 100)
    max_attempts = integer(3, "Attempts for a failed check or a cut-off run, with back-off.", 1)
    workers = integer(1, "Tasks that run at once, each in a workspace of its own.", 1)
    shell = flag(False, "Give the model a shell, under bubblewrap where that exists.")
    skills = strings(["*"], 'Skills that a run may take up by itself; "*" is every one that is not bundled.')
    unsandboxed_code = flag(False, "Without bubblewrap, run code that the model wrote without asking you.")
    pass_env = strings([], "Variables that a run gets beyond PATH, HOME, locale and proxies.")
    silence_timeout = duration("30m", "End a run when neither the model nor a tool has spoken for this long.")
    tool_timeout = duration("20m", "End a run whose one tool call takes this long.")
    long_run = duration("2h", "Tell the owner of a run that has taken this long, and again each day.")
    memory_mb = integer(8192, "End a run whose processes hold more memory than this. 0: no cap.")
    keep_transcripts = duration("90d", "Older transcripts are deleted.")
    keep_attachments = duration(
        "90d", "A task's attachments go this long after it was completed or cancelled."
    )
    keep_workspaces = duration("7d", "Idle workspaces, and copies of files that git ignores, go after this.")
    keep_branches = duration("30d", "A change's branch is deleted this long after it was decided.")
    commit = Key(
        ["memory", "skills", "sensors", "src", "templates", "reports", "research", "workflows"],
        "The folders that a run may write, and whose changes are committed.",
        _read_folders,
    )


class Memory(Table):
    """What a task is reminded of."""

    recall_tokens = integer(1500, "Tokens of each prompt for the notes and results that bear on it. 0: off.")


class Budget(Table):
    """What the agent may spend. Every priority is bound."""

    daily_usd = number(20.0, "Per day in the home's zone. 0: no model run starts.")
    task_usd = number(5.0, "Per task. At the cap the task blocks and asks you.")
    daily_tokens = integer(0, "Per day, cached ones included; for models with no price. 0: no cap.")
    count_subscription = flag(True, "Whether a subscription's notional dollars count towards daily_usd.")


class Sensors(Table):
    """How sensors are run."""

    timeout = duration("45s", "A sensor that takes longer is killed and recorded as failed.")
    disabled = strings([], 'Names of sensors to turn off; "*" turns off every bundled one.')


class Limits(Table):
    """Guards against floods. A sensor's tasks wait at a limit; a run is told that it has met one."""

    sensor_tasks_per_run = integer(20, "Tasks that one run of a sensor may queue.", 1)
    sensor_tasks_per_day = integer(200, "Tasks per sensor and day; a schedule's slots are exempt.", 1)
    follow_up_depth = integer(4, "How many generations of tasks a run may start.")
    follow_ups_per_task = integer(10, "Tasks that the runs of one task may add.")
    follow_ups_per_family = integer(25, "Follow-ups of one original task, over all generations.")
    messages_per_task = integer(10, "Messages that the runs of one task may send with `arc tell`.")
    reminders_per_task = integer(20, "Reminders that the runs of one task may set.")
    messages_per_day = integer(200, "Messages and reminders of all runs in 24 hours.")
    schedules_per_task = integer(5, "Schedules that the runs of one task may add.")
    schedules_by_runs = integer(30, "Schedules that the model wrote and you have not trusted.")
    shortest_schedule = duration("15m", "The least time between two slots of a schedule that a run adds.")


class Notify(Table):
    """How Arc reaches you. Alerts need neither the queue nor a model."""

    urls = strings([], "Apprise URLs, like ntfy://my-topic.")
    command = string("", "A shell command that gets the message on stdin.")
    ping_url = string("", "Requested after each tick, for an outside dead man's switch.")


TABLES: dict[str, type[Table]] = {
    "model": Model,
    "fallback": Fallback,
    "dispatch": Dispatch,
    "memory": Memory,
    "budget": Budget,
    "sensors": Sensors,
    "limits": Limits,
    "notify": Notify,
    "chat": Chat,
    "web": Web,
    "watch": Watch,
    "governance": Governance,
    "ledger": Ledger,
    "workflows": Workflows,
    "dashboard": Dashboard,
    "store": Store,
    "sandbox": Sandbox,
    "trust": Trust,
}
