"""Every address that the dashboard answers, and how an error becomes a status."""

import json
import logging
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import ASGIApp

from arc.app import App
from arc.errors import ArcError, DeniedError, NotFoundError, UsageError
from arc.messages import delivery
from arc.store import history, notices
from arc.store.database import StoreError
from arc.text import one_line
from arc.web import actions, actors, chat, events, hooks, library, metrics, reads
from arc.web.guard import Guard
from arc.web.site import Given, Json, Site, number, read_body, reply

MAX_ACTION_BYTES = 1_000_000
STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUSES = ((UsageError, 400), (DeniedError, 403), (NotFoundError, 404), (StoreError, 503), (ArcError, 409))

READS: dict[str, Callable[[App, Given], object]] = {
    "status": reads.status,
    "overview": reads.overview,
    "chat": chat.conversation,
    "chat/file": chat.report_file,
    "tasks": reads.task_list,
    "tasks/{id}": reads.task,
    "tasks/{id}/why": reads.why,
    "tasks/{id}/diff": reads.diff,
    "cycles": reads.cycle_list,
    "cycles/{id}/steps": reads.cycle_steps,
    "costs": reads.costs,
    "sensors": library.sensors,
    "skills": library.skill_list,
    "skills/{name}": library.skill,
    "memory": library.memory,
    "memory/file": library.memory_file,
    "search": library.search,
    "search/page": library.search_page,
    "identity": library.identity,
    "actors": actors.actor_list,
    "actor": actors.actor,
    "workflows": actors.workflow_list,
    "workflow": actors.workflow,
}


def application(site: Site) -> ASGIApp:
    routes = [
        _file("/", STATIC / "index.html"),
        *(_file(f"/static/{path.name}", path) for path in STATIC.iterdir() if path.suffix in _TYPES),
        *(_read(path, command) for path, command in READS.items()),
        *(_action(path, command) for path, command in actions.ACTIONS.items()),
        Route("/api/events", _events),
        Route("/metrics", _metrics),
        Route("/healthz", _health),
        Route("/hooks/{name}", _hook, methods=["POST"]),
    ]
    handled = (HTTPException, ArcError, ClientDisconnect, Exception)
    starlette = Starlette(routes=routes, exception_handlers=dict.fromkeys(handled, _error))
    starlette.state.site = site
    starlette.router.redirect_slashes = False
    return Guard(starlette, site)


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def _error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return reply({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, ArcError):
        return reply({"error": str(error)}, next(code for kind, code in _STATUSES if isinstance(error, kind)))
    return reply({"error": f"Unexpected {type(error).__name__}; the dashboard's log says more."}, 500)


def _file(address: str, path: Path) -> Route:
    content = path.read_bytes()

    async def endpoint(_: Request) -> Response:
        return Response(content, media_type=_TYPES[path.suffix])

    return Route(address, endpoint)


def _read(path: str, command: Callable[[App, Given], object]) -> Route:
    async def endpoint(request: Request) -> Response:
        return reply(await _site(request).call(command, {**request.query_params, **request.path_params}))

    return Route(f"/api/{path}", endpoint)


def _action(path: str, command: Callable[[App, Given], Json]) -> Route:
    limit = chat.MAX_BODY_BYTES if command is chat.say else MAX_ACTION_BYTES

    async def endpoint(request: Request) -> Response:
        try:
            given = {**json.loads(await read_body(request, limit) or "{}"), **request.path_params}
        except (ValueError, TypeError, RecursionError):
            raise UsageError("The body must be a JSON object.") from None
        response = reply(await _site(request).call(command, given), 201 if command is actions.add else 200)
        response.background = BackgroundTask(_site(request).call, _send_alerts)
        return response

    return Route(f"/api/{path}", endpoint, methods=["POST"])


def _send_alerts(app: App) -> None:
    if notices.unsent(app.db):
        delivery.deliver(app)


async def _events(request: Request) -> Response:
    after = number(request.headers, "last-event-id") if request.headers.get("last-event-id") else None
    stream = events.stream(_site(request), await _site(request).call(events.Feed, after))
    return StreamingResponse(stream, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})


async def _metrics(request: Request) -> Response:
    return Response(await _site(request).call(metrics.render), media_type=metrics.CONTENT_TYPE)


async def _health(request: Request) -> Response:
    """Anyone may ask, so it tells nothing but whether the settings and the store can be read."""
    try:
        await _site(request).call(lambda app: history.last_entry_id(app.db))
    except ArcError:
        return reply({"ok": False}, 503)
    return reply({"ok": True})


async def _hook(request: Request) -> Response:
    site, name = _site(request), request.path_params["name"]
    try:
        secret = await site.call(hooks.secret_of, name)
        body = await read_body(request, site.settings.max_hook_bytes, "See [dashboard] max_hook_bytes.")
        is_new = await site.call(hooks.receive, name, secret, request.headers, body)
    except HTTPException as refusal:
        if refusal.status_code != 404:
            await site.call(hooks.note_refusal, name, refusal.status_code, refusal.detail)
        raise
    except ArcError as error:
        await site.call(hooks.note_refusal, name, 503, str(error))
        # The sender may be anyone, so only the owner learns the cause.
        logging.getLogger(__name__).error("Webhook %s: %s", one_line(name), one_line(str(error), 1000))
        raise HTTPException(
            503, "This webhook can't take deliveries now; the dashboard's log says why."
        ) from None
    return reply({"stored": is_new, "duplicate": not is_new}, 202 if is_new else 200)
