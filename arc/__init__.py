"""Arc: a dispatcher that lets an LLM agent work unattended.

The names below are the public API of skills and sensors. Each is loaded on first use.
"""

TYPE_CHECKING = False  # Not from typing, which the idle tick must not pay for.
if TYPE_CHECKING:
    from typing import Any

    from arc import documents as documents
    from arc import text as text
    from arc.browsing import pages as pages
    from arc.browsing.visits import note_page as note_page
    from arc.browsing.visits import permit_fetch as permit_fetch
    from arc.clock import back_off as back_off
    from arc.errors import ArcError as ArcError
    from arc.errors import DeniedError as DeniedError
    from arc.errors import NotConfigured as NotConfigured
    from arc.errors import UsageError as UsageError
    from arc.governance.payments import WaitingForWitness as WaitingForWitness
    from arc.governance.payments import pay as pay
    from arc.http import Guard as Guard
    from arc.http import Http as Http
    from arc.http import HttpError as HttpError
    from arc.http import Response as Response
    from arc.messages.outbox import NotSent as NotSent
    from arc.sdk.context import Context as Context
    from arc.sensors.definition import sensor as sensor
    from arc.settings import keys as keys
    from arc.settings.keys import Table as Table
    from arc.store.tasks import Task as Task
    from arc.tasks.attachments import Attachment as Attachment
    from arc.tasks.new import NewTask as NewTask

_NAMES = {
    "back_off": "arc.clock",
    "ArcError": "arc.errors",
    "DeniedError": "arc.errors",
    "NotConfigured": "arc.errors",
    "UsageError": "arc.errors",
    "Context": "arc.sdk.context",
    "WaitingForWitness": "arc.governance.payments",
    "pay": "arc.governance.payments",
    "note_page": "arc.browsing.visits",
    "permit_fetch": "arc.browsing.visits",
    "Guard": "arc.http",
    "Http": "arc.http",
    "HttpError": "arc.http",
    "Response": "arc.http",
    "NotSent": "arc.messages.outbox",
    "sensor": "arc.sensors.definition",
    "Table": "arc.settings.keys",
    "Task": "arc.store.tasks",
    "Attachment": "arc.tasks.attachments",
    "NewTask": "arc.tasks.new",
}
_MODULES = {
    "keys": "arc.settings.keys",
    "text": "arc.text",
    "documents": "arc.documents",
    "pages": "arc.browsing.pages",
}
__all__ = [*_NAMES, *_MODULES]


def __getattr__(name: str) -> "Any":
    from importlib import import_module

    if name in _NAMES:
        return getattr(import_module(_NAMES[name]), name)
    if name in _MODULES:
        return import_module(_MODULES[name])
    raise AttributeError(f"module 'arc' has no attribute {name!r}")
