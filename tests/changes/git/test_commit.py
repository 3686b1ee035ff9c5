"""What a run changed, and only that, is found and committed."""

import json
import random
import sys

import pytest

from arc.changes.git import Change, command
from arc.changes.git.threeway import Overlap, carry_text


def secret(data):
    return b"hunter2" in data


def stored(record):
    return type(record).from_json(json.loads(json.dumps(record.to_json(), ensure_ascii=False).encode()))


def test_a_clean_baseline_takes_one_call_and_no_change_makes_no_commit(home, monkeypatch):
    calls, execute = [], command.execute
    monkeypatch.setattr(command, "execute", lambda *args: calls.append(args) or execute(*args))
    start = home.repo.baseline(["memory", "absent"])
    assert len(calls) == 1
    home.write("SOUL.md", "outside the scope\n")
    assert home.repo.changes_since(start) == []
    assert home.repo.commit([], "Task") == (None, {})


def test_every_kind_of_change_and_name_survives_storage(home):
    names = ["-rf", ":(top)*", 'a b\n"c"', "100%41", *(["caf\udce9"] if sys.platform == "linux" else [])]
    home.write(names[-1], "the owner's, to be deleted\n")
    start = stored(home.repo.baseline(["."]))
    (home.root / names[-1]).unlink()
    for name in names:
        home.write(f"odd/{name}", "\0binary\r\n")
    (home.root / "memory/a").chmod(0o755)
    (home.root / "memory/b").unlink()
    home.write("memory/b/inner", "a folder now\n")
    (home.root / "link").symlink_to("SOUL.md")
    home.write("run.log", "ignored")
    home.git("init", "-q", "--template=", "nested")
    home.write("nested/file", "another repository's")
    changes = [stored(change) for change in home.repo.changes_since(start)]
    assert {change.path for change in changes if not change.after} == {"memory/b", names[-1]}
    done = home.repo.commit(changes, "#1 $(x) \x1b[2J\0\udce9")
    assert done.left == {}
    expected = {"link", "memory/a", "memory/b", "memory/b/inner", *(f"odd/{name}" for name in names)}
    assert set(home.changed(done.sha)) == expected
    assert home.git("show", "HEAD:link") == "SOUL.md"
    assert home.subjects()[0] == r"#1 $(x) \x1b[2J?"
    assert home.status() == ["?? nested/"]
    home.repo.revert(done.sha, "Undo")
    assert home.git("diff", "HEAD~2") == ""
    assert not (home.root / "link").is_symlink()


def test_a_folder_swapped_for_a_link_is_not_followed(home, tmp_path):
    start = home.repo.baseline(["memory"])
    (home.root / "memory").rename(tmp_path / "outside")
    (tmp_path / "outside/b").write_text("private\n")
    (home.root / "memory").symlink_to(tmp_path / "outside")
    home.hold(home.repo.changes_since(start), "held", "Task")
    assert "private" not in home.objects()
    assert (home.status(), (tmp_path / "outside/b").read_text()) == ([], "private\n")


def test_changing_the_ignore_rules_neither_adds_nor_deletes_the_owners_files(home):
    for path in ("old.log", "cache/data", "cache/tracked", "notes"):
        home.write(path, "owner\n")
    home.git("add", "-f", "cache/tracked")
    home.git("commit", "-qm", "Track")
    changes = home.run({".gitignore": "notes\n", "cache/tracked": "run\n"})
    assert [change.path for change in changes] == [".gitignore", "cache/tracked"]


def test_changes_are_right_after_head_moved(home):
    home.write("memory/b", "owner\n")
    start = home.repo.baseline(["memory"])
    home.write("memory/c", "run\n")
    home.save()
    home.write("memory/d", "run\n")
    changes = home.repo.changes_since(start)
    assert [change.path for change in changes] == ["memory/c", "memory/d"]
    assert home.changed(home.repo.commit(changes, "Task").sha) == ["memory/d"]


def test_secrets_and_huge_files_never_reach_git(home):
    home.write("mine", "hunter2 of the owner\n")
    home.write("cleaned", "hunter2\nrest\n")
    start = home.repo.baseline(["."], secret)
    for path, text in {"memory/b": "hunter2\n", "cleaned": "rest\n", "fine": "fine\n"}.items():
        home.write(path, text)
    with (home.root / "huge").open("wb") as file:
        file.truncate(50 * 2**20 + 1)
    done = home.repo.commit(home.repo.changes_since(stored(start), secret), "Task")
    assert done.left == {
        "cleaned": "its earlier, uncommitted version holds a secret",
        "huge": "it is larger than 50 MB",
        "memory/b": "it holds a secret",
    }
    assert home.changed(done.sha) == ["fine"]
    assert "hunter2" not in home.objects()


def test_a_line_added_after_the_owners_is_committed_alone(home):
    home.write("memory/b", "b\nstaged\n")
    home.git("add", "memory/b")
    home.write("memory/b", "b\nstaged\nunstaged\n")
    sha = home.repo.commit(home.run({"memory/b": "b\nstaged\nunstaged\nrun\n"}), "Task").sha
    assert home.git("show", "HEAD:memory/b", ":memory/b") == "b\nrun\n" + "b\nstaged\nrun\n"
    home.repo.revert(sha, "Undo")
    assert home.git("show", "HEAD:memory/b", ":memory/b") == "b\n" + "b\nstaged\n"
    assert home.read("memory/b") == "b\nstaged\nunstaged\n"


def test_what_cannot_be_separated_is_left_and_a_retry_says_the_same(home):
    home.write("memory/b", "owner\n")
    home.write("draft", "owner\n")
    changes = home.run({"memory/b": "owner and run\n", "draft": "owner\nrun\n", "new": "run\n"})
    done = home.repo.commit(changes, "Task")
    assert sorted(done.left) == ["draft", "memory/b"]
    assert home.status() == [" M memory/b", "?? draft"]
    home.save()
    assert home.repo.commit(changes, "Task") == done


def test_a_file_never_displaces_a_staged_folder(home):
    changes = home.run({"name": "run\n"})
    (home.root / "name").unlink()
    home.write("name/inner", "owner\n")
    home.git("add", "name")
    assert list(home.repo.commit(changes, "Task").left) == ["name"]
    assert home.status() == ["A  name/inner"]


def test_the_same_change_made_anew_is_committed_anew(home):
    for text in ("x\n", None, "x\n"):
        home.repo.commit(home.run({"new": text}), "Task")
    assert len(home.subjects()) == 4


def test_a_late_commit_survives_garbage_collection(home):
    changes = home.run({"kept": "kept\n", "gone": "gone\n"})
    (home.root / "gone").unlink()
    home.git("prune", "--expire=now")
    assert list(home.repo.commit(changes, "Task").left) == ["gone"]
    assert home.git("show", "HEAD:kept") == "kept\n"


def test_filters_and_line_ends_apply_as_in_git_add(home):
    home.write(".gitattributes", "*.enc filter=rot\n*.bat text eol=crlf\n")
    for way in ("clean", "smudge"):
        home.git("config", f"filter.rot.{way}", "tr a-z n-za-m")
    home.save()
    home.hold(home.run({"x.enc": "abc\n", "x.bat": "a\r\n"}), "held", "Task")
    home.repo.merge("held", "Approve")
    assert home.git("show", "HEAD:x.enc", "HEAD:x.bat") == "nop\na\n"
    assert (home.read("x.enc"), home.read("x.bat"), home.status()) == ("abc\n", "a\r\n", [])


def test_a_file_that_its_filter_fails_on_is_left_and_the_rest_committed(home):
    home.git("config", "filter.vault.required", "true")
    changes = home.run({".gitattributes": "*.enc filter=vault\n", "x.enc": "plain\n"})
    done = home.repo.commit(changes, "Task")
    assert "vault" in done.left["x.enc"]
    assert home.changed(done.sha) == [".gitattributes"]


def test_stored_changes_stay_readable():
    change = Change.from_json(
        {"path": "caf%E9 1", "before": ["100644", "ab", None], "after": None, "base": None}
    )
    assert (change.path, change.after, change.refused) == ("caf\udce9 1", None, None)


def random_edits(rng, editors):
    """Edits of distinct lines, each by one editor, and a way to write the file with some editors' edits."""
    edits = {}
    for number in rng.sample(range(9), rng.randrange(6)):
        who = rng.choice(editors)
        edits[number] = who, "".join(f"{who} {number}.{n}\n" for n in range(rng.randrange(3)))

    def text(*present):
        return "".join(
            edits[n][1] if n in edits and edits[n][0] in present else f"line {n + 1}\n" for n in range(9)
        )

    return text


@pytest.mark.parametrize("seed", range(3))
def test_the_owners_edits_stay_as_they_were_whatever_the_run_does(home, seed):
    rng = random.Random(seed)
    texts = {f"memory/{n}": random_edits(rng, ["staged", "unstaged", "run"]) for n in range(6)}

    def version(*present):
        return {path: text(*present) for path, text in texts.items()}

    def write(*present):
        for path, text in version(*present).items():
            home.write(path, text)

    write()
    home.save()
    write("staged")
    home.git("add", "-A")
    write("staged", "unstaged")
    changes = home.run(version("staged", "unstaged", "run"))
    done = home.repo.commit(changes, "Task")
    for path, text in texts.items():
        landed = [] if path in done.left else ["run"]
        assert home.git("show", f"HEAD:{path}") == text(*landed)
        assert home.git("show", f":{path}") == text("staged", *landed)
        assert home.read(path) == text("staged", "unstaged", "run")
    assert len(done.left) <= len(changes) // 2


def test_edits_of_different_lines_are_both_kept():
    rng = random.Random(1)
    for _ in range(1000):
        text = random_edits(rng, ["one", "other"])
        both = carry_text(text().encode(), text("one").encode(), text("other").encode())
        assert both.decode() == text("one", "other")


@pytest.mark.parametrize(
    "versions",
    [
        (b"a\n", b"b\n", b"c\n"),
        (b"a\n", b"a\nb\n", b"a\nc\n"),
        (b"a\n", b"a\nb\n", b"A\nb\n"),
        (b"a\n", b"a\nb\n", b"A"),
        (b"\0\nm\nz\n", b"\0\nm\nZ\n", b"\0\0\nm\nz\n"),
    ],
    ids=["same line", "no order", "line twice", "joined lines", "binary"],
)
def test_doubtful_merges_are_refused(versions):
    with pytest.raises(Overlap):
        carry_text(*versions)
