"""A worker-logs deployment on loopback: `configure(home)` as the alias "prod", then `log(level, message)`."""

from tests.support.services import Service, ok, only, refusal, store_secret

APP, KEY = "shop", "logs-api-key-0123"


class LogsServer(Service):
    def __init__(self):
        super().__init__()
        self.entries, self.checks = [], []

    def configure(self, home):
        self.home = home
        table = home.settings.get("skills", {}).get("worker-logs", {})
        home.configure(
            skills={"worker-logs": {**table, "deployments": {"prod": {"url": self.url, "apps": [APP]}}}}
        )
        store_secret(home, "worker-logs", f"prod.{APP}", KEY)
        return self

    def log(self, level="ERROR", message="It broke"):
        entry = {
            "id": str(len(self.entries)),
            "timestamp": self.stamp(True),
            "level": level,
            "message": message,
        }
        self.entries.insert(0, entry)

    def answer(self, request):
        assert request.method == "GET"
        query = request.query
        if request.path == f"/health/{APP}":
            only(query, "limit")
            return ok(self.checks)
        if (request.headers.get("x-app-id"), request.headers.get("x-api-key")) != (APP, KEY):
            return refusal(401, "UNAUTHORIZED")
        if request.path == f"/stats/{APP}":
            only(query, "days")
            levels = [entry["level"].lower() for entry in self.entries]
            counts = {level: levels.count(level) for level in ("debug", "info", "warn", "error")}
            return ok([{"date": self.stamp()[:10], **counts}])
        assert request.path == "/logs"
        only(query, "level", "since", "until", "search", "request_id", "limit", "offset")
        assert query.get("level", "INFO") in ("DEBUG", "INFO", "WARN", "ERROR")
        found = [
            entry
            for entry in self.entries
            if query.get("level", entry["level"]) == entry["level"]
            and entry["timestamp"] >= query.get("since", "")
            and query.get("search", "") in entry["message"]
        ]
        return ok(found[int(query.get("offset", 0)) :][: int(query.get("limit", 100))])
