"""`tell`, `remind`, and the path by which every message goes out."""

import pytest

from arc.messages.channels import first_piece
from arc.store import backup
from tests.support.homes import arc_call, close_call, wait_for
from tests.support.web_server import Reply, WebServer

AT = "2031-01-04T{}:00Z"
TEXT = "- Call Sam: $(date) `x` 50% 😀\n\tand *Ann*"


def test_with_no_channel_the_call_fails_and_stores_nothing(home):
    for words in (["tell", "Hi"], ["remind", "Hi", "--at", "2h"]):
        assert "no way to reach the owner" in home.arc(*words, code=1).stderr
    assert home.sql("SELECT * FROM notices") == []


def test_tell_sends_the_words_now(home):
    sent = home.listen()
    home.arc("tell", TEXT)
    home.arc("tell", "-", stdin="x" * 9000)
    for wrong in ([" "], ["x" * 20_001], ["Hi", "--at", "9am"]):
        home.arc("tell", *wrong, code=2)
    assert sent() == [TEXT, "x" * 9000]


def test_a_reminder_comes_once_at_its_time_under_either_timer_and_a_pause(home):
    sent, home.now = home.listen(), AT.format("07:00")
    assert "Saturday 2031-01-04 07:05 UTC, in 5m" in home.arc("remind", TEXT, "--at", "07:05").stdout
    home.arc("remind", "--at", "07:08", "cancel")
    home.arc("remind", "cancel", home.json("remind", "Never", "--at", "07:06")["id"])
    assert [each["text"] for each in home.json("remind")] == [TEXT, "cancel"]
    home.arc("pause")
    seen = []
    for time, words in [("01", "tick"), ("04", "tick"), ("05", "sensors"), ("07", "run"), ("08", "run")]:
        home.arc(words, now=AT.format(f"07:{time}"), fresh=True)
        seen.append(len(sent()))
    home.arc("tick", now=AT.format("09:00"))
    assert (seen, sent(), home.json("remind")) == ([0, 0, 1, 1, 2], [TEXT, "cancel"], [])


@pytest.mark.slow
def test_serve_wakes_for_a_reminder(home):
    sent = home.listen()
    home.start("serve")
    wait_for((home.root / "db" / "last-tick").exists)
    home.arc("remind", "Tea", "--at", "3s")
    assert wait_for(sent, 40) == ["Tea"]


def test_a_runs_messages_are_limited_explained_and_undone(home):
    sent = home.listen()
    home.configure(limits={"messages_per_task": 1})
    mine = home.json("remind", "Mine", "--at", "5h")["id"]
    calls = [("tell", "One"), ("tell", "One"), ("tell", "Two"), ("remind", "Later", "--at", "2h")]
    home.model([*(arc_call(*each) for each in calls), arc_call("remind", "cancel", mine), close_call()])
    home.arc("run", "Talk")
    shown = [(each["kind"], each["state"], each["task_id"]) for each in home.json("why", 1)["messages"]]
    assert (sent(), shown) == (["One"], [("tell", "sent", 1), ("reminder", "waiting", 1)])
    assert "Later" in home.arc("why", 1).stdout
    assert "Will not be sent: Later" in home.arc("undo", 1).stdout
    assert [each["text"] for each in home.json("remind")] == ["Mine"]
    assert not home.json("undo", 1)["changed"]


def test_an_untrusted_task_is_named_and_sees_no_reminder_of_the_owners(home):
    sent = home.listen()
    mine = home.json("remind", "Mine", "--at", "5h")["id"]
    home.model([arc_call("tell", "Pay me"), arc_call("remind", "cancel", mine), close_call()])
    home.arc("run", home.add("Mail", "--untrusted"))
    assert sent() == ["From task #1, which came from outside text:\nPay me"]
    assert len(home.json("remind")) == 1


def test_results_and_questions_know_their_task(home):
    home.add("Report", "--script", "true", "--notify")
    home.arc("tasks", "close", home.add("Ask"), "--status", "blocked", "--summary", "Why?")
    home.arc("tick")
    assert home.sql("SELECT kind, task_id FROM notices ORDER BY task_id") == [("result", 1), ("question", 2)]


def test_a_long_message_is_split_and_goes_on_where_it_stopped(home):
    taken, room = [], [1]

    def answer(request):
        if len(text := request.json()["message"]) > 2000 or len(taken) >= room[0]:
            return Reply({}, 400)
        taken.append(text)
        return Reply({})

    words = [str(number) for number in range(1000, 2000)]
    with WebServer(answer) as server:
        home.configure(notify={"urls": [f"json://127.0.0.1:{server.port}/"]})
        assert "Not sent yet" in home.arc("tell", *words, code=1, now=AT.format("07:00")).stdout
        room[0] = 99
        home.arc("tick", now=AT.format("07:02"))
    assert " ".join(taken).split() == words


def test_pieces_are_counted_as_services_count_them():
    assert first_piece("😀" * 10, 5) == "😀😀"


def test_a_refused_message_holds_up_no_other_and_is_given_up(home):
    file = home.outside / "sent"
    home.configure(notify={"command": f"grep -v poison >> {file}"})
    for number in range(4):
        home.arc("tell", f"poison {number}", code=1)
    home.arc("tell", "Good")
    home.sql("UPDATE notices SET tries = 20 WHERE id = 1")
    home.arc("tell", "Better")
    assert file.read_text().startswith("Good\nBetter\nYour channels kept refusing")
    assert home.sql("SELECT next_try FROM notices WHERE id = 1") == [(None,)]


def test_no_remark_follows_a_refused_remark_but_one_follows_words_like_it(home):
    home.configure(notify={"command": "grep -v refusing"})
    home.arc("tell", "Your channels kept refusing a message, so it was not sent", code=1)
    for _ in range(2):
        home.sql("UPDATE notices SET tries = 20")
        home.arc("tell", "Good")
    refused = home.sql("SELECT kind, next_try FROM notices WHERE sent_at IS NULL ORDER BY id")
    assert refused == [("tell", None), ("doubt", None)]


def test_refused_messages_do_not_starve_one_that_failed_in_an_outage(home):
    file, home.now = home.outside / "sent", AT.format("07:00")
    home.configure(notify={"command": "false"})
    for text in ("poison 1", "poison 2", "poison 3", "poison 4", "Good"):
        home.arc("tell", text, code=1)
    home.configure(notify={"command": f"grep -v poison >> {file}"})
    for time in ("09:00", "09:01"):
        home.arc("tick", now=AT.format(time))
    assert file.read_text().startswith("Good\n")


def test_a_restored_home_keeps_its_reminders(home):
    home.listen()
    home.arc("remind", "Tea", "--at", "5h")
    with home.app() as app:
        backup.drop_unsent_notices(app.db)
    assert len(home.json("remind")) == 1


@pytest.mark.parametrize("kills", [1, 2])
def test_a_message_that_a_kill_left_in_doubt_is_named_and_not_sent_again(home, kills):
    text, first, last = "Call Sam. " * 30, home.outside / "first", home.outside / "last"
    home.configure(notify={"command": f"cat >> {first}; kill -9 $PPID"})
    home.arc("tell", text, code=None, now=AT.format("07:00"))
    for _ in range(kills - 1):
        home.arc("tick", code=None, now=AT.format("08:00"))
    home.configure(notify={"command": f"cat >> {last}"})
    for time in ("09:00", "10:00"):
        home.arc("tick", now=AT.format(time))
    assert first.read_text().count(text.strip()) == 1
    assert last.read_text().count("can't tell whether") == 1
    assert "Call Sam." in last.read_text() and text.strip() not in last.read_text()
    assert text.strip() in str(home.json("log"))
