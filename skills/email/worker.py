"""The email worker's HTTP API."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from arc import ArcError, Http, NotSent, Response, text

from .mail import Letter, Mail, digest, is_automatic, message_ids, readable, sender_of

PAGE = 50
MAX_MESSAGES = 20_000
# A message may be stored a moment after a later one.
OVERLAP = timedelta(minutes=1)


class Worker:
    def __init__(self, url: str, key: str) -> None:
        self.http = Http(url, {"X-Admin-Key": key}, timeout=10, max_bytes=50_000_000)

    def poll(self, state: dict[str, Any], since: datetime, now: datetime) -> list[Mail]:
        if state.get("mailbox") != self.http.base_url:
            state.clear()
            state.update(mailbox=self.http.base_url, since=_stamp(since), seen=[])
        records = sorted(self._listed(state["since"]), key=_received)
        seen = set(state["seen"])
        new = [record for record in records if str(record["id"]) not in seen]
        if records:
            newest = min(_received(records[-1]), now)
            state["since"] = max(state["since"], _stamp(newest - OVERLAP if new else newest))
            state["seen"] = [str(record["id"]) for record in records]
        return [_mail(record) for record in new if not record.get("is_read")]

    def _listed(self, since: str) -> list[dict[str, Any]]:
        """Read ones too: under `unread`, a message that is read meanwhile would shift the later pages."""
        found: dict[str, dict[str, Any]] = {}
        offset = 0
        while offset < MAX_MESSAGES:
            asked = {"folder": "inbox", "since": since, "limit": PAGE, "offset": offset}
            data = _data(self.http.get("api/messages", params=asked))
            page, total = data.get("messages"), data.get("total")
            if not isinstance(page, list) or not isinstance(total, int):
                raise _wrong_shape()
            found |= {str(_checked(record)["id"]): record for record in page}
            offset += len(page)
            if not page or offset >= total:
                return list(found.values())
        raise ArcError(f"The email worker has over {MAX_MESSAGES:,} new messages; shorten backlog.")

    def fetch(self, mail_id: str) -> Mail | None:
        if not re.fullmatch(r"\w[\w.@-]*", mail_id):
            return None
        response = self.http.get(f"api/messages/{mail_id}", accept=(404,))
        return None if response.status == 404 else _mail(_checked(_data(response)))

    def mark_read(self, mail_id: str) -> None:
        _data(self.http.post(f"api/messages/{mail_id}/read"))

    def stats(self) -> dict[str, Any]:
        return _data(self.http.get("api/stats"))

    def send(self, letter: Letter) -> str:
        body = {"from": letter.sender, "to": letter.to, "subject": letter.subject, "body": letter.body}
        optional = {"body_html": letter.html, "in_reply_to": letter.answers and letter.answers.message_id}
        response = self.http.post("api/send", json=body | {k: v for k, v in optional.items() if v})
        return str(_data(response, refusal=NotSent).get("id", ""))


def _data(response: Response, refusal: type[ArcError] = ArcError) -> dict[str, Any]:
    answer = response.json(dict)
    if answer.get("ok") is False:
        raise refusal(f"The email worker refused: {text.one_line(str(answer.get('error')))}")
    if answer.get("ok") is not True:
        raise _wrong_shape()
    return answer["data"] if isinstance(answer.get("data"), dict) else {}


def _checked(record: object) -> dict[str, Any]:
    if not isinstance(record, dict) or not {"id", "from_address", "received_at"} <= set(record):
        raise _wrong_shape()
    return record


def _wrong_shape() -> ArcError:
    return ArcError("The email worker's answer has an unexpected shape; check api_base_url.")


def _received(record: dict[str, Any]) -> datetime:
    try:
        moment = datetime.fromisoformat(record["received_at"])
    except (TypeError, ValueError):
        raise _wrong_shape() from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _mail(record: dict[str, Any]) -> Mail:
    def field(name: str) -> str:
        return str(record.get(name) or "")

    sender, subject = sender_of(field("from_address")), text.one_line(field("subject"), 500)
    return Mail(
        id=str(record["id"]),
        digest=digest(record["id"], record["received_at"]),
        sender=sender,
        name=text.one_line(field("from_name"), 100),
        to=text.one_line(field("to_address")),
        subject=subject,
        date=text.one_line(field("received_at"), 60),
        body=readable(field("body_text"), field("body_html")),
        message_id="".join(message_ids(f"<{field('message_id').strip('<> ')}>")[:1]),
        automatic=is_automatic(sender, subject, {}),
    )
