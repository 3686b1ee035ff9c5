"""Each morning, one task for all that is new in the owner's feeds. A day without news costs nothing."""

import io
from collections.abc import Iterator

from arc import Context, Http, NewTask, Table, keys, sensor, text


class Options(Table):
    feeds = keys.strings([], "The addresses of RSS or Atom feeds.")
    links = keys.integer(50, "The most links in one digest. The rest wait for the next.", 1)
    REQUIRED = ("feeds",)


@sensor(cron="30 6 * * *")
def check(ctx: Context) -> Iterator[NewTask]:
    import feedparser

    options, titles = ctx.options(Options), {}
    for url in options.feeds:
        for entry in feedparser.parse(io.BytesIO(Http().get(url).content)).entries:
            titles[entry.get("link", "")] = text.one_line(entry.get("title", ""))
    seen = set(ctx.state.get("seen", ()))
    new = [link for link in titles if link and link not in seen][: options.links]
    # A link that has left its feed won't come back.
    ctx.state["seen"] = sorted((seen | set(new)) & set(titles))
    if new:
        yield NewTask(
            f"Write reports/{ctx.now:%Y-%m-%d}_digest.md",
            description="\n".join(f"{titles[link]}: {link}" for link in new),
            source=f"digest:{ctx.now.isoformat()}",
            template="digest",
            skills=["research"],
            untrusted=True,
            notify=True,
        )
