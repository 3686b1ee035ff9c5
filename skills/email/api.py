"""Sending mail, for this skill's commands and for other skills."""

from arc import Context, UsageError
from arc import text as texts

from .mail import Letter, is_address
from .options import courier, options

MAX_CHARACTERS = 2_000_000


def send_mail(ctx: Context, *, key: str, to: str, subject: str, text: str, html: str | None = None) -> None:
    """Send once per `key`. The calling skill answers for `to`: it must come from the owner's settings."""
    post(ctx, key, Letter(options(ctx).address, to, subject, text, html))


def post(ctx: Context, key: str, letter: Letter) -> bool:
    """Whether it went out now, and not earlier under the same key."""
    deliver, sent = courier(ctx, options(ctx)), []
    for address in (letter.sender, letter.to):
        if not is_address(address):
            raise UsageError(f"{texts.one_line(address)!r} is not one bare address, like name@example.org.")
    if not letter.body.strip() or len(letter.body) + len(letter.html or "") > MAX_CHARACTERS:
        raise UsageError(f"A message needs a body, of at most {MAX_CHARACTERS:,} characters.")
    html = letter.html and texts.storable(letter.html)
    clean = letter._replace(
        subject=texts.one_line(letter.subject, 500), body=texts.storable(letter.body), html=html
    )

    def once() -> str:
        sent.append(deliver(clean))
        return sent[0]

    ctx.send(key, once, kind="mail", target=letter.to, summary=clean.subject)
    return bool(sent)
