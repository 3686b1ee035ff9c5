"""Files that go with a task."""

import pytest

from arc import Attachment, NewTask, UsageError
from arc.tasks import attachments, queue
from tests.support.bundled import tool_results
from tests.support.homes import arc_call, close_call
from tests.support.model_server import call, say


def read_call(task_id, name):
    return call("read_file", {"path": f".attachments/{task_id}/{name}"})


def test_it_outlives_its_source_and_the_home_and_is_read_only(home):
    for folder, text in (("a", "first"), ("b", "second")):
        (home.outside / folder).mkdir()
        (home.outside / folder / "my bill.txt").write_text(text)
    home.env["ARC_HOME"] = str(home.root)
    task = home.add("Read", "--attach", "a/my bill.txt", "--attach", "b/my bill.txt", cwd=home.outside)
    assert home.task(task)["attachments"] == ["my_bill.txt", "my_bill.txt"]
    for folder in "ab":
        (home.outside / folder / "my bill.txt").unlink()
    home.arc("backup", home.outside / "home.tar.gz")
    home.sql("DELETE FROM attachments")
    home.arc("restore", home.outside / "home.tar.gz", "--force")
    home.arc("resume")
    change = call("write_file", {"path": ".attachments/1/my_bill.txt", "content": ""})
    server = home.model([read_call(1, "my_bill.txt"), read_call(1, "my_bill-2.txt"), change, say("Read.")])
    home.arc("run")
    assert f"{home.root}/.attachments/1/my_bill-2.txt (6 bytes)" in str(server.requests[0])
    first, second, refusal = tool_results(server)
    assert ("first" in first, "second" in second, "may not write" in refusal) == (True, True, True)
    assert not (home.root / ".attachments/1").exists()
    assert ".attachments" not in home.git("status", "--porcelain") + home.git("ls-files")


@pytest.mark.parametrize("where", ["workers", "workdir", "review", "untrusted"])
def test_it_reaches_a_run_in_any_workspace(home, where):
    (folder := home.outside / "project").mkdir()
    (file := home.outside / "note.txt").write_text("the gist")
    home.configure(dispatch={"workers": 2 if where == "workers" else 1})
    server = home.model([call("read_file", {"path": f"{home.root}/.attachments/1/note.txt"}), say("Read.")])
    flags = {"workers": [], "workdir": ["--workdir", folder]}.get(where, [f"--{where}"])
    home.add("Read", "--attach", file, *flags)
    home.arc("run", "--drain")
    assert "the gist" in tool_results(server)[0]


def test_a_follow_up_and_a_reply_get_it_too(home):
    (file := home.outside / "note.txt").write_text("the gist")
    steps = [arc_call("tasks", "add", "--subject", "More"), say("Done.")]
    server = home.model(
        [*steps, read_call(2, "note.txt"), say("Done."), read_call(3, "note.txt"), say("Done.")]
    )
    home.add("Read", "--attach", file)
    home.arc("run", "--drain")
    assert "the gist" in tool_results(server)[-1]
    home.arc("tasks", "reply", 1, "And again?")
    home.arc("run")
    assert len(server.requests) == 6 and "the gist" in tool_results(server)[-1]


def test_a_run_attaches_only_what_it_may_read(home):
    (home.outside / "key").write_text("private")
    home.write("reports/a.md", "fine")
    (home.root / "reports/link").symlink_to(home.root / "arc.toml")
    paths = ("arc.toml", "../key", "reports/link", "db/arc.sqlite", "reports/a.md")
    home.model([*(arc_call("tasks", "add", "--subject", p, "--attach", p) for p in paths), close_call()])
    home.add("Delegate")
    home.arc("run")
    assert home.sql("SELECT task_id, name FROM attachments") == [(2, "a.md")]


def test_a_sensor_attaches_bytes_and_paths_and_a_script_finds_them(home):
    (home.outside / "price.txt").write_text("7")
    home.write(
        "sensors/post.py",
        "from arc import Attachment, NewTask, sensor\n"
        "@sensor(every='1m')\ndef check(ctx):\n"
        "    files = [Attachment('../../x.bin', b'\\0\\xff'), ctx.home.parent / 'price.txt']\n"
        "    return NewTask('Post', attach=files, script='cat $ARC_HOME/.attachments/$ARC_TASK_ID/* | od -An -tx1')\n",
    )
    home.configure(sensors={"disabled": []})
    home.arc("sensors", "run", "post")
    home.arc("run")
    assert home.task(1)["result_summary"].split() == ["37", "00", "ff"]


def test_what_cannot_be_attached_is_named_and_adds_no_task(home):
    with (home.outside / "huge").open("wb") as file:
        file.truncate(attachments.MAX_BYTES + 1)
    for path, words in (
        ("gone", "No such file"),
        (".", "a folder"),
        ("../huge", "20 MB"),
        ("/dev/null", "not a file"),
    ):
        assert words in home.arc("tasks", "add", "--subject", "Read", "--attach", path, code=2).stderr
    with home.app() as app:
        for wrong in (7, [Attachment("a", "text")], [Attachment("a", b"")] * 51):
            with pytest.raises(UsageError):
                queue.add(app, NewTask("Read", attach=wrong))
    assert home.tasks() == []


def test_an_update_adds_one(home):
    home.arc("tasks", "update", home.add(), "--attach", "SOUL.md")
    assert "SOUL.md" in home.arc("tasks", "show", 1).stdout


@pytest.mark.parametrize(
    ("given", "safe"),
    [
        ("C:\\Users\\me\\Rechnung März.PDF", "Rechnung_März.PDF"),
        ("..", "file"),
        (".gitignore", "gitignore"),
        ("a\n</untrusted>`b`.txt", "untrusted__b_.txt"),
        ("請" * 200 + ".pdf", "請" * 40 + ".pdf"),
    ],
)
def test_a_name_becomes_one_harmless_word(given, safe):
    assert attachments.safe_name(given) == safe


def test_old_ones_are_deleted_unless_a_task_may_still_need_them(home):
    home.now = "2031-01-01T00:00:00Z"
    file = home.write("../bill.txt", "42")
    home.arc("pause")
    for status in ("completed", "failed", "blocked", "completed", "completed"):
        home.arc("tasks", "close", home.add("Pay", "--attach", file), "--status", status, "--summary", "So")
    home.arc("tasks", "reply", 4, "And the rest?")
    home.add("Check it", "--parent", 5)
    kept = []
    for now in ("2031-03-31T00:00:00Z", "2031-04-02T00:00:00Z"):
        home.arc("tick", now=now)
        kept.append([task for (task,) in home.sql("SELECT task_id FROM attachments ORDER BY id")])
    assert kept == [[1, 2, 3, 4, 5], [2, 3, 4, 5]]
    assert "bill.txt (dispatch.keep_attachments)" in home.arc("why", 1).stdout
