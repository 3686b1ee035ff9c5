"""Git's object database: reading and writing blobs, trees and commits, with no effect on any branch."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from arc.changes.git import patches
from arc.changes.git.command import Git, GitError, checked
from arc.changes.git.records import LINK, Blob, Change, Files, parents
from arc.text import one_line, printable

_TRAILER = "Arc-Change: "


def tree_files(git: Git, rev: str | None, scope: Iterable[str] = ()) -> Files:
    files: Files = {}
    for row in git.fields("ls-tree", "-r", "-z", rev, "--", *scope) if rev else ():
        facts, _, path = row.partition("\t")
        mode, _, name = facts.split()
        files[path] = Blob(mode, name)
    return files


def index_files(git: Git) -> Files:
    files: Files = {}
    for row in git.fields("ls-files", "--stage", "-z"):
        facts, _, path = row.partition("\t")
        mode, name, stage = facts.split()
        files[path] = Blob(mode, name, None if stage == "0" else "has an unresolved conflict")
    return files


def differing(old: Files, new: Files) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def clashes(files: Files, updates: Files) -> dict[str, list[str]]:
    """The updates that would make one name both a file and a folder, each with the files in its way."""
    result = {path for path, blob in (files | updates).items() if blob}
    found: dict[str, list[str]] = {}
    for path in result:
        for folder in result.intersection(parents(path)):
            found.setdefault(path, []).append(folder)
            found.setdefault(folder, []).append(path)
    return {path: others for path, others in found.items() if path in updates}


def read_blob(git: Git, blob: Blob) -> bytes:
    return git.output("cat-file", "blob", blob.id)


def checked_out(git: Git, path: str, blob: Blob) -> bytes:
    """The blob as a working file, with the repository's line ends and filters."""
    if blob.mode == LINK:
        return read_blob(git, blob)
    return git.output("cat-file", "--filters", f"--path={path}", blob.id)


def all_checked_out(git: Git, blobs: dict[str, Blob]) -> dict[str, bytes]:
    """As `checked_out`, for any number of files with two processes."""
    if len(blobs) < 3:
        return {path: checked_out(git, path, blob) for path, blob in blobs.items()}
    with TemporaryDirectory(prefix="arc-git-") as scratch:
        index, folder = Path(scratch, "index"), Path(scratch, "files")
        update_index(git, index, dict(blobs))
        git.output("checkout-index", "--all", f"--prefix={folder}/", env={"GIT_INDEX_FILE": str(index)})
        return {path: _content(folder / path) for path in blobs}


def _content(file: Path) -> bytes:
    return os.fsencode(os.readlink(file)) if file.is_symlink() else file.read_bytes()


def is_content(blob: Blob, data: bytes) -> bool:
    """Whether `data` is the blob as it is stored. This needs no process."""
    digest = hashlib.new("sha1" if len(blob.id) == 40 else "sha256", b"blob %d\0" % len(data) + data)
    return digest.hexdigest() == blob.id


def quoted(path: str) -> bytes:
    """A path in the form that git reads from a line, whatever characters it has."""
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda found: b"\\%03o" % found[0][0], os.fsencode(path))
    return b'"' + escaped + b'"'


def hash_blob(git: Git, data: bytes, path: str | None = None, *, write: bool = True) -> str:
    """The id of `data`; with a `path`, after the conversions that `git add` would make there."""
    convert = f"--path={path}" if path else "--no-filters"
    return git.line("hash-object", *(["-w"] if write else []), convert, "--stdin", stdin=data)


def missing(git: Git, blobs: Iterable[Blob | None]) -> set[str]:
    ids = "".join(f"{blob.id}\n" for blob in blobs if blob and not blob.refused)
    rows = git.line("cat-file", "--batch-check", stdin=ids.encode()).splitlines() if ids else []
    return {row.split()[0] for row in rows if row.endswith(" missing")}


def update_index(git: Git, index: Path, updates: Files) -> None:
    """Change a private index file."""
    width = len(next((blob.id for blob in updates.values() if blob), "") or empty_tree(git))
    rows = [f"0 {'0' * width}\t{path}\0" for path, blob in updates.items() if not blob]
    rows += [f"{blob.mode} {blob.id}\t{path}\0" for path, blob in updates.items() if blob]
    args = ("update-index", "-z", "--index-info")
    done = git.attempt(*args, stdin=os.fsencode("".join(rows)), env={"GIT_INDEX_FILE": str(index)})
    checked(done, args)
    if b"Ignoring path" in done.stderr:
        raise GitError(f"Git refuses a file's name ({one_line(os.fsdecode(done.stderr))}); rename the file.")


def empty_tree(git: Git) -> str:
    return git.line("hash-object", "-t", "tree", "--stdin")


def write_tree(git: Git, start: str | None, updates: Files) -> str:
    with TemporaryDirectory(prefix="arc-git-") as scratch:
        index = Path(scratch, "index")
        env = {"GIT_INDEX_FILE": str(index)}
        if start:
            git.output("read-tree", start, env=env)
        update_index(git, index, updates)
        return git.line("write-tree", env=env)


def edit_tree(git: Git, commit: str, updates: Files) -> str:
    """As `write_tree`, in a time that does not grow with the files that stay. Names are not checked."""
    lines = [b"commit refs/arc/scratch", b"mark :1", b"committer Arc <arc@localhost> 0 +0000", b"data 0"]
    lines.append(f"from {commit}".encode())
    lines += [b"D " + quoted(path) for path, blob in updates.items() if not blob]
    lines += [f"M {blob.mode} {blob.id} ".encode() + quoted(path) for path, blob in updates.items() if blob]
    # A branch that is reset to nothing is never written.
    lines += [b"", b"get-mark :1", b"reset refs/arc/scratch", b""]
    return git.line("fast-import", "--quiet", stdin=b"\n".join(lines)) + "^{tree}"


def write_commit(git: Git, parent: str | None, updates: Files, message: str, key: str) -> str:
    return commit_tree(git, write_tree(git, parent, updates), [parent] if parent else [], message, key)


def commit_tree(git: Git, tree: str, parents: list[str], message: str, key: str) -> str:
    """A commit whose last line holds `key`, by which a retry knows it."""
    text = f"{printable(message).strip() or 'Record changes'}\n\n{_TRAILER}{key}\n"
    args = ["--no-gpg-sign", *(word for parent in parents for word in ("-p", parent)), tree]
    return git.line("commit-tree", *args, stdin=text.encode(), env=git.identity())


def between(git: Git, old: str | None, new: str) -> list[Change]:
    """The files that differ from one commit to another."""
    rows = git.fields("diff-tree", "-r", "-z", "--no-renames", "--raw", old or empty_tree(git), new)
    changes = []
    for facts, path in zip(rows[::2], rows[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = facts.lstrip(":").split()
        before = Blob(old_mode, old_id) if int(old_mode) else None
        changes.append(Change(path, before, Blob(new_mode, new_id) if int(new_mode) else None))
    return changes


def made_by(git: Git, sha: str) -> list[Change]:
    """What a commit changed in its first parent."""
    return between(git, git.resolve(f"{sha}^"), sha)


def patch(git: Git, changes: list[Change], limit: int) -> str:
    """Every file is in it. Past `limit` bytes the largest are cut, and each says so."""
    with TemporaryDirectory(prefix="arc-git-") as scratch:
        old = write_tree(git, None, {change.path: change.before for change in changes})
        new = write_tree(git, None, {change.path: change.after for change in changes})
        written = Path(scratch, "patch")
        # Without --text, one NUL byte or a line in .gitattributes would leave only a file's name.
        options = ("-p", "--text", "--no-ext-diff", "--no-textconv", f"--output={written}")
        git.output("diff-tree", *options, old, new)
        return patches.shortened(written, limit)


def is_ancestor(git: Git, commit: str, of: str) -> bool:
    """False too if either is not there."""
    return git.attempt("merge-base", "--is-ancestor", commit, of).returncode == 0


def copies_of(git: Git, sha: str, among: str) -> list[str]:
    """The commits that `among` reaches, and whose message has the key of Arc's commit `sha`."""
    key = key_at(git, sha)
    return git.line("log", among, "--format=%H", "-F", f"--grep={_TRAILER}{key}", "--").split() if key else []


def branches_with(git: Git, sha: str) -> list[str]:
    """The branches that have a commit of Arc's, or a copy of it as a rebase or a cherry-pick makes."""
    tests = [f"--contains={each}" for each in {sha, *copies_of(git, sha, "--branches")}]
    return git.line("for-each-ref", "--format=%(refname:lstrip=2)", *tests, "refs/heads").splitlines()


def commit_keys(git: Git, since: str | None, tip: str | None) -> dict[str, str]:
    """The commits after `since` up to `tip`, oldest first, each with its key, or "" if it isn't Arc's."""
    if tip is None or tip == since:
        return {}
    span = [tip, *([f"^{since}"] if since else [])]
    rows = git.fields("log", "-z", "--ignore-missing", "--topo-order", "--format=%H%n%B", *span, "--")
    ends = {row.partition("\n")[0]: row.rstrip().rpartition("\n")[2] for row in reversed(rows)}
    return {sha: end.removeprefix(_TRAILER) if end.startswith(_TRAILER) else "" for sha, end in ends.items()}


def key_at(git: Git, sha: str) -> str:
    """The key of one commit, or "" if it isn't Arc's."""
    end = git.line("log", "-1", "--format=%B", sha, "--").rpartition("\n")[2]
    return end.removeprefix(_TRAILER) if end.startswith(_TRAILER) else ""


def find_commit(git: Git, since: str | None, tip: str | None, key: str) -> str | None:
    return next((sha for sha, found in commit_keys(git, since, tip).items() if found == key), None)
