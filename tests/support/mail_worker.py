"""The email worker on loopback: `configure(home)`, `deliver(sender, ...)`, and `sent` for what Arc sent."""

from tests.support.services import Service, ok, only, refusal, store_secret

AGENT, OWNER = "agent@example.org", "owner@example.org"
KEY = "worker-admin-key-0123"


class MailWorker(Service):
    def __init__(self):
        super().__init__()
        self.messages, self.sent, self.newest_first = [], [], True

    def configure(self, home, **settings):
        self.home = home
        home.configure(
            skills={"email": {"address": AGENT, "owner": OWNER, "api_base_url": self.url, **settings}}
        )
        store_secret(home, "email", "admin_api_key", KEY)
        return self

    def deliver(self, sender="ann@example.net", subject="Hello", body="A question.", **fields):
        """Returns its id."""
        number, now = len(self.messages) + 1, self.stamp(milliseconds=True)
        record = {
            "id": f"m{number}",
            "message_id": f"<{number}@example.net>",
            "folder": "inbox",
            "is_read": 0,
        }
        record |= {"from_address": sender, "from_name": None, "to_address": AGENT, "subject": subject}
        record |= {"body_text": body, "body_html": None, "raw_size": 1, "received_at": now, "created_at": now}
        self.messages.append(record | fields)
        return record["id"]

    def answer(self, request):
        if request.headers.get("x-admin-key") != KEY:
            return refusal(401, "UNAUTHORIZED")
        match request.method, *request.path.split("/")[1:]:
            case "GET", "api", "messages":
                return self._list(request.query)
            case "GET", "api", "stats":
                unread = sum(not each["is_read"] for each in self.messages)
                return ok({"inbox": len(self.messages), "unread": unread, "sent": len(self.sent)})
            case "POST", "api", "send":
                letter = request.json()
                only(letter, "to", "subject", "body", "from", "body_html", "in_reply_to")
                assert {"to", "subject", "body"} <= set(letter)
                self.sent.append(letter)
                return ok({"id": f"s{len(self.sent)}"})
            case method, "api", "messages", mail_id, *rest if (method, rest) in (
                ("GET", []),
                ("POST", ["read"]),
            ):
                record = next((each for each in self.messages if each["id"] == mail_id), None)
                if record and rest:
                    record["is_read"] = 1
                return ok(record) if record else refusal(404, "NOT_FOUND")
        raise AssertionError(f"no such route: {request.method} {request.path}")

    def _list(self, query):
        only(query, "folder", "since", "limit", "offset")
        found = [each for each in self.messages if each["received_at"] >= query["since"]]
        found = sorted(found, key=lambda each: each["received_at"])[:: -1 if self.newest_first else 1]
        page = found[int(query["offset"]) :][: min(int(query["limit"]), 40)]
        return ok({"messages": page, "total": len(found)})
