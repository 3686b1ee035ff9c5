"""Two senders at once, and the dead man's switch."""

from arc.messages import delivery
from tests.support.homes import wait_for
from tests.support.web_server import Reply, WebServer


def test_a_message_that_one_process_is_sending_is_left_to_it_and_holds_up_no_other(home):
    sent, go = home.outside / "sent", home.outside / "go"
    wait = f"until [ -e {go} ]; do sleep 0.02; done"
    home.configure(notify={"command": f"if tee -a {sent} | grep -q Slow; then {wait}; fi"})
    slow = home.start("tell", "Slow")
    wait_for(lambda: sent.exists() and sent.read_text())
    home.arc("tell", "Quick")
    go.touch()
    assert slow.wait(60) == 0
    assert sent.read_text().split() == ["Slow", "Quick"]


def test_a_ping_that_fails_says_how_and_keeps_its_address_to_itself(home):
    with WebServer(lambda request: Reply("", 404)) as server:
        home.configure(notify={"ping_url": f"{server.url}/private-key"})
        with home.app() as app:
            assert delivery.ping(app) == "notify.ping_url answered 404"
