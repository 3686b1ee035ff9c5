"""kind = "feed": a task for each new entry of an RSS or Atom feed, or when any other page's text changes."""

import difflib
import hashlib
import io
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from arc import Context, Http, NewTask, Table, keys, text

EVERY = "30m"
REMEMBERED_ENTRIES = 5000

Found = Iterator[tuple[NewTask, dict[str, str]]]


class Options(Table):
    url = keys.string("", "The feed or page.")
    backlog = keys.flag(False, "On the first run, queue what is there already, instead of only taking note.")

    REQUIRED = ("url",)


def check(ctx: Context, options: Options) -> Found:
    import feedparser

    if ctx.state.get("url", options.url) != options.url:
        ctx.state.clear()
    quiet = "url" not in ctx.state and not options.backlog
    ctx.state["url"] = options.url
    response = Http(timeout=30, state=ctx.state.setdefault("http", {})).get(options.url, conditional=True)
    if response.unchanged:
        return
    feed = feedparser.parse(io.BytesIO(response.content))
    if feed.get("version"):
        found = list(_entries(ctx, feed.entries))
    elif "seen" in ctx.state:
        raise ValueError("the feed's address now gives something that is not a feed")
    else:
        found = list(_page(ctx, options.url, response.text))
    yield from () if quiet else found


def _entries(ctx: Context, entries: list[Any]) -> Found:
    seen = dict.fromkeys(ctx.state.get("seen", ()))
    for entry in reversed(entries):
        title, link = text.one_line(entry.get("title", "")), entry.get("link", "")[:2000]
        identity = entry.get("id") or link or f"{title}{entry.get('summary', '')}"
        key = hashlib.sha256(text.storable(identity).encode()).hexdigest()[:16]
        if seen.pop(key, False) is False:
            summary = text.shorten(_readable(entry.get("summary", "")), 4000)
            description = f"{title}\n{link}\n\n{summary}".strip()
            task = NewTask(
                f"New in {ctx.name}: {title or link}",
                description=description,
                source=key,
                once=True,
                untrusted=True,
            )
            yield task, {"title": title, "link": link}
        seen[key] = None
    ctx.state["seen"] = list(seen)[-max(REMEMBERED_ENTRIES, len(entries)) :]


def _page(ctx: Context, url: str, page: str) -> Found:
    now, before = _readable(page), ctx.state.get("text")
    ctx.state["text"] = now
    if now != before:
        ctx.state["changes"] = ctx.state.get("changes", 0) + 1
        lines = difflib.unified_diff(
            (before or "").splitlines(), now.splitlines(), "before", "now", lineterm=""
        )
        description = f"{url} changed:\n\n" + text.keep_ends("\n".join(lines), 20_000)
        task = NewTask(
            f"{url} changed", description=description, source=str(ctx.state["changes"]), untrusted=True
        )
        yield task, {"title": url, "link": url}


class _Reader(HTMLParser):
    """The text that a person sees. Scripts and attributes change on every request of many pages."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.hidden = tag in ("script", "style")
        if tag in ("p", "br", "div", "li", "tr", "h1", "h2", "h3", "h4"):
            self.parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        self.hidden = False

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.parts.append(data)


def _readable(page: str) -> str:
    reader = _Reader()
    reader.feed(page)
    reader.close()
    return "\n".join(" ".join(line.split()) for line in "".join(reader.parts).splitlines() if line.strip())
