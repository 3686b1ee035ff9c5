"""Reading one app of a worker-logs deployment."""

from typing import Any
from urllib.parse import quote

from arc import ArcError, Context, Http, text

Item = dict[str, Any]

PAGE = 100
LEVELS = ("DEBUG", "INFO", "WARN", "ERROR")


class App:
    def __init__(self, ctx: Context, alias: str, url: str, name: str) -> None:
        self.name = name
        self.http = Http(url, {"X-App-ID": name, "X-Api-Key": ctx.secret("worker-logs", f"{alias}.{name}")})

    def events(self, limit: int, **filters: str | None) -> list[Item]:
        """Newest first. An entry that arrives meanwhile shifts the pages, so repeats are dropped."""
        found: dict[object, Item] = {}
        offset = 0
        while len(found) < limit:
            asked = {**filters, "limit": min(PAGE, limit), "offset": offset}
            page, before = self._list("logs", asked, "id", "timestamp", "level", "message"), len(found)
            found |= {entry["id"]: entry for entry in page}
            offset += len(page)
            if len(found) == before:
                break
        return list(found.values())[:limit]

    def stats(self, days: int) -> list[Item]:
        return self._list(
            f"stats/{quote(self.name, safe='')}", {"days": days}, "date", *map(str.lower, LEVELS)
        )

    def health(self) -> list[Item]:
        return self._list(f"health/{quote(self.name, safe='')}", {"limit": 50}, "url", "status", "checked_at")

    def _list(self, path: str, params: Item, *fields: str) -> list[Item]:
        answer = self.http.get(path, params=params).json(dict)
        if answer.get("ok") is False:
            raise ArcError(f"worker-logs refused /{path}: {text.one_line(str(answer.get('error')))}")
        data = answer.get("data")
        if not isinstance(data, list) or not all(isinstance(x, dict) and set(fields) <= set(x) for x in data):
            raise ArcError(
                f"worker-logs answered /{path} in an unexpected shape; check the deployment's url."
            )
        return data
