"""Reading, reviewing and commenting on GitHub. Nothing here merges, pushes or dismisses."""

import json
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import islice, takewhile

import click

from arc import ArcError, Context, DeniedError, UsageError, text

from .api import Options, connect, watched
from .github import GitHub, Item

MAX_DIFF = 100_000
MAX_BODY = 65_536
VERDICTS = {"comment": "COMMENT", "request-changes": "REQUEST_CHANGES", "approve": "APPROVE"}

repo_option = click.option("--repo", required=True, help="Like owner/name.")
pr_option = click.option("--pr", "number", type=click.IntRange(1), required=True)
number_option = click.option(
    "--number", type=click.IntRange(1), required=True, help="An issue or pull request."
)
json_option = click.option("--json", is_flag=True, expose_value=False, help="The output is JSON anyway.")


def _show(value: object) -> None:
    click.echo(text.storable(json.dumps(value, indent=1)))


def _check_repo(ctx: Context, repo: str) -> None:
    """An untrusted run keeps to its event's repository: it could publish what it read in a private one."""
    task, name = ctx.task, GitHub.repository(repo).lower()
    if task and (task.reply_to or "").startswith(f"github:{name}#"):
        return
    _require_trust(ctx)
    if name not in map(str.lower, watched(ctx)):
        raise DeniedError(f"{repo} is not in repos under [skills.aibtc-maintenance]; the owner can add it.")


def _require_trust(ctx: Context) -> None:
    if ctx.task and ctx.task.untrusted:
        raise DeniedError(f"Task #{ctx.task.id} came from outside text, so it keeps to its own repository.")


def _said(github: GitHub, item: Item, *fields: str) -> Item:
    body = text.keep_ends(item["body"] or "", 8000)
    return {"author": github.author(item), **{field: item.get(field) for field in fields}, "body": body}


def _publish(
    ctx: Context, github: GitHub, path: str, content: Item, key: str, kind: str, target: str
) -> None:
    if not content["body"].strip() or len(content["body"]) > MAX_BODY:
        raise UsageError(f"--body needs a text of at most {MAX_BODY:,} characters.")
    posted = []

    def deliver() -> object:
        posted.append(github.http.post(path, json=content).json(dict).get("html_url"))
        return posted[0]

    url = ctx.send(f"{target}:{kind}:{key}", deliver, kind=kind, target=target, summary=content["body"])
    _show({"url": url, "repeated": not posted})


@click.group()
def cli() -> None:
    """Look after GitHub repositories.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- status
    """


@cli.command("review-pr")
@repo_option
@pr_option
@json_option
@click.pass_obj
def review_pr(ctx: Context, repo: str, number: int) -> None:
    """Show a pull request, its diff and its reviews.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- review-pr --repo example/site --pr 12
    """
    _check_repo(ctx, repo)
    with connect(ctx) as github:
        pull = github.get(path := f"repos/{repo}/pulls/{number}")
        answer = github.http.get(path, headers={"Accept": "application/vnd.github.diff"}, accept=(406,))
        diff = "[GitHub gives no diff: it is too large.]" if answer.status == 406 else answer.text
        shown = _said(github, pull, "number", "title", "state", "draft", "html_url")
        reviews = [_said(github, each, "state", "commit_id") for each in github.items(f"{path}/reviews")]
        comments = [_said(github, each) for each in github.items(f"repos/{repo}/issues/{number}/comments")]
        pr = {**shown, "head": pull["head"]["sha"], "comments": comments[-30:]}
        _show({"pr": pr, "diff": text.keep_ends(diff, MAX_DIFF), "existingReviews": reviews[-20:]})


@cli.command("submit-review")
@repo_option
@pr_option
@click.option("--commit", required=True, help="The head commit that you read.")
@click.option("--verdict", type=click.Choice(list(VERDICTS)), default="comment", show_default=True)
@click.option("--body", required=True)
@json_option
@click.pass_obj
def submit_review(ctx: Context, repo: str, number: int, commit: str, verdict: str, body: str) -> None:
    """Review a pull request, once per head commit.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- submit-review --repo example/site --pr 12 \\
        --commit 3f2a9c1 --verdict comment --body "Please add a test."
    """
    _check_repo(ctx, repo)
    if verdict == "approve" and ctx.task and not ctx.options(Options).approve:
        raise DeniedError(
            "Approving is off (approve under [skills.aibtc-maintenance]); use --verdict comment."
        )
    with connect(ctx) as github:
        pull = github.get(path := f"repos/{repo}/pulls/{number}")
        if pull["state"] != "open":
            raise ArcError(f"Pull request {number} is no longer open, so it needs no review.")
        if len(commit) < 7 or not (head := pull["head"]["sha"]).startswith(commit):
            raise ArcError("That is not the head commit; `review-pr` shows the one to review.")
        content = {"commit_id": head, "event": VERDICTS[verdict], "body": body}
        _publish(ctx, github, f"{path}/reviews", content, head, "review", github.target(repo, number))


@cli.command()
@repo_option
@number_option
@json_option
@click.pass_obj
def thread(ctx: Context, repo: str, number: int) -> None:
    """Show an issue or pull request with its last 30 comments.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- thread --repo example/site --number 12
    """
    _check_repo(ctx, repo)
    with connect(ctx) as github:
        issue = _said(github, github.get(path := f"repos/{repo}/issues/{number}"), "number", "title", "state")
        comments = [_said(github, each, "created_at") for each in github.items(f"{path}/comments")]
        _show({**issue, "commentCount": len(comments), "comments": comments[-30:]})


@cli.command()
@repo_option
@number_option
@click.option("--body", required=True)
@json_option
@click.pass_obj
def comment(ctx: Context, repo: str, number: int, body: str) -> None:
    """Comment on an issue or pull request. A task does so once on each, however it words it.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- comment --repo example/site --number 12 --body "Fixed."
    """
    _check_repo(ctx, repo)
    key = (
        f"task:{ctx.task.id}" if ctx.task else sha256(ascii((body, ctx.now.date())).encode()).hexdigest()[:20]
    )
    with connect(ctx) as github:
        path = f"repos/{repo}/issues/{number}/comments"
        _publish(ctx, github, path, {"body": body}, key, "comment", github.target(repo, number))


@cli.command("triage-issues")
@repo_option
@json_option
@click.pass_obj
def triage_issues(ctx: Context, repo: str) -> None:
    """List the 25 newest open issues.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- triage-issues --repo example/site
    """
    _check_repo(ctx, repo)
    with connect(ctx) as github:
        issues = (each for each in github.items(f"repos/{repo}/issues") if "pull_request" not in each)
        _show([_triaged(github, repo, issue) for issue in islice(issues, 25)])


def _triaged(github: GitHub, repo: str, issue: Item) -> Item:
    comments = github.items(f"repos/{repo}/issues/{issue['number']}/comments") if issue["comments"] else ()
    return {
        "number": issue["number"],
        "title": issue["title"],
        "author": github.author(issue),
        "labels": [label["name"] for label in issue["labels"]],
        "commentCount": issue["comments"],
        "weCommented": any(github.author(each) == github.login for each in comments),
    }


@cli.command()
@repo_option
@click.option("--days", type=click.IntRange(1, 3650), default=7, show_default=True)
@json_option
@click.pass_obj
def changelog(ctx: Context, repo: str, days: int) -> None:
    """List up to 50 merged pull requests, newest first.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- changelog --repo example/site --days 7
    """
    _check_repo(ctx, repo)
    start = ctx.now - timedelta(days=days)

    def is_recent(stamp: str | None) -> bool:
        return stamp is not None and datetime.fromisoformat(stamp) >= start

    with connect(ctx) as github:
        closed = github.items(f"repos/{repo}/pulls", state="closed", sort="updated", direction="desc")
        merged = [
            {
                "number": each["number"],
                "title": each["title"],
                "author": github.author(each),
                "mergedAt": when,
            }
            for each in takewhile(lambda each: is_recent(each["updated_at"]), closed)
            if is_recent(when := each["merged_at"])
        ]
        _show(sorted(merged, key=lambda each: each["mergedAt"], reverse=True)[:50])


@cli.command()
@json_option
@click.pass_obj
def status(ctx: Context) -> None:
    """Count each watched repository's open and unreviewed work.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- status
    """
    _require_trust(ctx)
    repos = watched(ctx)
    with connect(ctx) as github:
        _show([_counts(github, repo) for repo in repos])


def _counts(github: GitHub, repo: str) -> Item:
    pulls = list(github.items(f"repos/{repo}/pulls", state="open"))
    return {
        "repo": repo,
        "openPrs": len(pulls),
        "unreviewedPrs": sum(
            github.is_reviewable(each) and not github.has_reviewed(repo, each) for each in pulls
        ),
        "openIssues": sum("pull_request" not in each for each in github.items(f"repos/{repo}/issues")),
    }


@cli.command("test-integration")
@json_option
@click.pass_obj
def test_integration(ctx: Context) -> None:
    """Check that the token works and reaches every watched repository. Nothing is queued.

    \b
    Example:
      arc skills run --name aibtc-maintenance -- test-integration
    """
    _require_trust(ctx)
    repos = watched(ctx)
    with connect(ctx) as github:
        _show({"login": github.login, "repos": [github.get(f"repos/{repo}")["full_name"] for repo in repos]})
