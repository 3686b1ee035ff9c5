"""Pieces that a chat's service refuses, or that have nobody left to go to."""

from tests.support.telegram_server import refused


def refuse(telegram, is_refused):
    def fault(request):
        if request.path.endswith("/sendMessage") and is_refused(request.json()):
            return refused(400, "Bad Request: not this")
        return None

    telegram.fault = fault


def states(home):
    return [state for (state,) in home.sql("SELECT state FROM chat_posts ORDER BY id")]


def test_refused_styles_are_dropped_and_the_words_still_go(home, telegram):
    refuse(telegram, lambda asked: asked.get("entities"))
    home.arc("tell", "A **bold** word")
    assert telegram.texts() == ["A bold word"]


def test_a_refused_piece_is_named_and_holds_up_no_other(home, telegram):
    refuse(telegram, lambda asked: "Poison" in asked["text"])
    home.arc("tell", "Poison", code=None)
    home.arc("tell", "Good")
    remark, good = telegram.texts()
    assert remark.startswith("I could not send a message.") and "not this" in remark and good == "Good"


def test_no_remark_follows_a_refused_remark(home, telegram):
    refuse(telegram, lambda asked: True)
    home.arc("tell", "Hello", code=None)
    assert states(home) == ["refused", "refused"]


def test_a_waiting_piece_outlasts_a_missing_token_and_never_goes_to_a_former_owner(home, telegram):
    home.now = "2030-01-01T09:00:00Z"
    busy = refused(429, "Too Many Requests", retry_after=600)
    telegram.fault = lambda request: busy if request.path.endswith("/sendMessage") else None
    home.arc("tell", "Private", code=None)
    telegram.fault, home.now = lambda request: None, "2030-01-01T10:00:00Z"
    del home.env["TELEGRAM_BOT_TOKEN"]
    home.arc("tick", code=None)
    assert states(home) == ["waiting"]
    telegram.connect(home, owners=["other"])
    home.arc("tick", now="2030-01-01T11:00:00Z")
    assert states(home)[0] == "refused" and "Private" not in telegram.texts()
