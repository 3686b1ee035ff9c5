"""The one HTTP layer, for sensors and skills: bounded in time and size, and careful with credentials."""

from arc.http.client import Http
from arc.http.response import HttpError, Response

__all__ = ["Http", "HttpError", "Response"]
