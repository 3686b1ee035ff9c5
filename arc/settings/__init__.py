"""A home's settings: arc.toml, overridden by ARC_<TABLE>_<KEY>."""

import os
from collections.abc import Mapping
from copy import deepcopy
from datetime import UTC, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, Any

from arc.errors import UsageError, suggestion
from arc.home import Home
from arc.settings import environment, schema
from arc.settings.chat import Chat
from arc.settings.dashboard import Dashboard
from arc.settings.files import read_toml
from arc.settings.governance import Governance, Ledger
from arc.settings.keys import Table, key_name
from arc.settings.sandbox import Sandbox, Trust
from arc.settings.store import Store
from arc.settings.watch import Watch
from arc.settings.web import Web
from arc.settings.workflows import Workflows

if TYPE_CHECKING:
    from arc.settings.mcp import McpServer
    from arc.settings.repos import Repository

# Tables that hold a table for each name.
_NAMED = ("skills", "mcp", "models", "repos")


class Settings:
    model: schema.Model
    fallback: schema.Fallback
    dispatch: schema.Dispatch
    memory: schema.Memory
    budget: schema.Budget
    sensors: schema.Sensors
    limits: schema.Limits
    notify: schema.Notify
    web: Web
    watch: Watch
    governance: Governance
    ledger: Ledger
    workflows: Workflows
    dashboard: Dashboard
    store: Store
    sandbox: Sandbox
    trust: Trust
    chat: Chat

    def __init__(
        self, document: Mapping[str, Any] | None = None, environment: Mapping[str, str] | None = None
    ):
        # The variables that were applied.
        self.overrides: dict[str, str] = {}
        # What arc.toml and .env held, if these settings were read from them.
        self.source: tuple[dict[str, Any], dict[str, str]] | None = None
        self.skills: dict[str, dict[str, Any]] = {}
        self.mcp: dict[str, McpServer] = {}
        self.models: dict[str, schema.NamedModel] = {}
        self.repos: dict[str, Repository] = {}
        self._tables: dict[str, Table] = {"": schema.Top()}
        self._tables.update((name, table()) for name, table in schema.TABLES.items())
        vars(self).update(self._tables)
        for written, value in (document or {}).items():
            self._read(written, value)
        for variable, value in (environment or {}).items():
            if variable.startswith("ARC_") and value:
                self._override(variable, value)
        if self.timezone:
            _ = self.zone

    @classmethod
    def load(cls, home: Home) -> "Settings":
        """As arc.toml and .env are now."""
        source = _read_source(home)
        settings = cls(deepcopy(source[0]), os.environ)
        settings.source = source
        return settings

    def is_outdated(self, home: Home) -> bool:
        """Whether these settings were read from arc.toml and .env, and one of them now says something else."""
        return self.source is not None and self.source != _read_source(home)

    def _read(self, written: str, value: Any) -> None:
        name = key_name(written)
        if name in schema.Top.KEYS:
            self._tables[""].set(name, value, "arc.toml: ")
        elif name not in _NAMED and name not in schema.TABLES:
            raise UsageError(f"arc.toml: unknown key '{written}'.{_where_it_belongs(name)}")
        elif not isinstance(value, dict):
            raise UsageError(
                f"arc.toml: '{written}' is a table; write [{name}] on a line, and its keys below."
            )
        elif name == "mcp":
            from arc.settings.mcp import read_servers

            self.mcp |= read_servers(value)
        elif name == "models":
            from arc.settings.models import read_models

            self.models |= read_models(value)
        elif name == "repos":
            from arc.settings.repos import read_repositories

            self.repos |= read_repositories(value)
        elif name == "skills":
            for skill, table in value.items():
                if not isinstance(table, dict):
                    raise UsageError(f"arc.toml: put '{skill}' under [skills.NAME], with the skill's name.")
                self.skills[key_name(skill)] = table
        else:
            vars(self._tables[name]).update(vars(schema.TABLES[name](value, f"arc.toml: [{name}] ")))

    def _override(self, variable: str, value: str) -> None:
        name = variable.removeprefix("ARC_").lower()
        table, _, key = ("", "", name) if name in schema.Top.KEYS else name.partition("_")
        if table in self._tables and key in self._tables[table].KEYS:
            # In an ASCII locale the bytes of UTF-8 arrive undecoded.
            value = value.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
            self._tables[table].set(key, value, f"{variable}: ")
            self.overrides[variable] = value

    def change(self, key: str, value: str, where: str) -> None:
        """Set TABLE.KEY, in this object alone, to a value written as in a variable."""
        table, _, name = key_name(key).rpartition(".")
        if table not in self._tables or not (table or name in schema.Top.KEYS):
            raise UsageError(f"{where}there is no setting '{key}'.{_where_it_belongs(table or name)}")
        self._tables[table].set(name, value, where)
        vars(self).pop("zone", None)
        _ = self.zone

    @property
    def model_tables(self) -> dict[str, schema.Model]:
        """Each table that names a back end, by its role: model, fallback or models.NAME."""
        named = {f"models.{name}": table.beside(self.model) for name, table in self.models.items()}
        tables = {"model": self.model, "fallback": self.fallback, **named}
        return {role: table for role, table in tables.items() if table.backend}

    def skill(self, name: str) -> dict[str, Any]:
        """The table [skills.NAME], which that skill checks itself."""
        return self.skills.get(key_name(name), {})

    @property
    def timezone(self) -> str:
        return str(vars(self._tables[""]).get("timezone", ""))

    @cached_property
    def zone(self) -> tzinfo:
        """The home's time zone: the setting, else the machine's."""
        return _named_zone(self.timezone) if self.timezone else _machine_zone()


def _read_source(home: Home) -> tuple[dict[str, Any], dict[str, str]]:
    return read_toml(home.settings_file), environment.catch_up(home.env_file)


def _where_it_belongs(name: str) -> str:
    owners = [table for table, keys in schema.TABLES.items() if name in keys.KEYS]
    if owners:
        return f" It belongs under [{owners[0]}]."
    known = [*schema.Top.KEYS, *schema.TABLES, *_NAMED]
    return suggestion(name, known) or f" The keys and tables are: {', '.join(known)}."


def _named_zone(name: str) -> tzinfo:
    if name.upper() == "UTC":
        return UTC
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        known = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    if found := known.get(name.lower().replace(" ", "_")):
        return zoneinfo.ZoneInfo(found)
    hint = suggestion(name, list(known)) or " Use an IANA name, like Europe/Berlin."
    raise UsageError(f"timezone: there is no zone {name!r}.{hint}")


def _machine_zone() -> tzinfo:
    """The system's zone. TZ is passed over, so that a shell and a timer agree on what day it is."""
    name = os.path.realpath("/etc/localtime").partition("zoneinfo/")[2].removeprefix("posix/")
    if name in ("UTC", "Etc/UTC"):
        return UTC
    import zoneinfo

    try:
        if name:
            return zoneinfo.ZoneInfo(name)
        with open("/etc/localtime", "rb") as file:
            return zoneinfo.ZoneInfo.from_file(file, key="localtime")
    except (KeyError, ValueError, OSError):
        return UTC
