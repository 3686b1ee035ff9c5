"""GitHub's REST API, and the review task that every sensor gives the same key."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from arc import ArcError, Http, NewTask, UsageError, text

Item = dict[str, Any]


class GitHub:
    def __init__(self, url: str, token: str) -> None:
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        self.http = Http(url, headers, max_bytes=30_000_000)

    @cached_property
    def login(self) -> str:
        """The token's own account, in lower case."""
        return str(self.get("user")["login"]).lower()

    def get(self, path: str, **params: object) -> Item:
        item: Item = self.http.get(path, params=params).json(dict)
        return item

    def items(self, path: str, validators: Item | None = None, **params: object) -> Iterator[Item]:
        """Every page's items. With `validators`, which it updates, none if the first page is unchanged."""
        http = Http(self.http.base_url, self.http.headers, max_bytes=self.http.max_bytes, state=validators)
        for page in http.pages(path, params={"per_page": 100, **params}, conditional=validators is not None):
            yield from page.json(list)

    def author(self, item: Item) -> str:
        """A deleted account is null."""
        return str((item["user"] or {"login": "ghost"})["login"]).lower()

    def is_from_person(self, item: Item) -> bool:
        """Not the agent's own, and not a bot's."""
        is_bot = (item["user"] or {}).get("type") == "Bot" or self.author(item).endswith("[bot]")
        return not is_bot and self.author(item) != self.login

    def is_reviewable(self, pull: Item) -> bool:
        return pull["state"] == "open" and not pull.get("draft") and self.is_from_person(pull)

    def has_reviewed(self, repo: str, pull: Item) -> bool:
        return any(
            self.author(review) == self.login
            and review["commit_id"] == pull["head"]["sha"]
            and review["state"] != "PENDING"
            for review in self.items(f"repos/{repo}/pulls/{pull['number']}/reviews")
        )

    def review_task(self, repo: str, pull: Item, priority: int) -> NewTask:
        number, head = int(pull["number"]), pull["head"]["sha"]
        # From the pull request itself, so that a repository's old name gives the same key as its new one.
        name = pull["base"]["repo"]["full_name"].lower()
        return NewTask(
            f"Review PR #{number} on {repo}: {text.one_line(pull['title'])}",
            description=f"Repository: {repo}\nPull request: {number}\nHead commit: {head}\n"
            f"Author: {self.author(pull)}\n{pull['html_url']}\n\n{text.keep_ends(pull['body'] or '', 4000)}",
            source=f"sensor:aibtc-maintenance:pr:{name}#{number}@{head}",
            priority=priority,
            skills=["aibtc-maintenance"],
            once=True,
            untrusted=True,
            reply_to=self.target(repo, number),
        )

    @staticmethod
    def target(repo: str, number: int) -> str:
        return f"github:{repo.lower()}#{number}"

    @staticmethod
    def repository(name: str) -> str:
        if not re.fullmatch(r"[\w-]+/(?!\.\.?$)[\w.-]+", name, re.ASCII):
            raise UsageError(f"{text.one_line(name)!r} is not a repository; write it like owner/name.")
        return name


@contextmanager
def expecting() -> Iterator[None]:
    """Around code that reads GitHub's answers: a missing or mistyped field is the server's fault."""
    try:
        yield
    except (KeyError, IndexError, TypeError, AttributeError, ValueError) as error:
        raise ArcError(
            f"GitHub's answer has an unexpected shape ({text.one_line(repr(error))}); "
            "check api_url under [skills.aibtc-maintenance]."
        ) from None
