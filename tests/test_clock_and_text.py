import random
from datetime import UTC, datetime

import pytest

from arc import clock, text
from arc.errors import UsageError


@pytest.mark.parametrize(
    ("written", "seconds"),
    [("90s", 90), ("5 min", 300), ("6H", 21600), ("2d", 172800), ("1,5h", 5400), ("1h 30m", 5400)],
)
def test_durations_as_people_write_them(written, seconds):
    assert clock.parse_duration(written) == seconds


@pytest.mark.parametrize("written", ["", "5", "-5m", "5 parsecs", "1,500s", "999999999999d", "1e3s"])
def test_a_duration_that_is_unclear_is_refused(written):
    with pytest.raises(UsageError):
        clock.parse_duration(written)


@pytest.mark.parametrize(
    "written",
    ["2031-03-04 09:00", "2031/3/4 9:00", "04.03.2031 09:00:00", "4 Mar 2031 9:00", "2031-03-04t10:00+01:00"],
)
def test_dates_as_people_and_spreadsheets_write_them(written):
    assert clock.parse_time(written, UTC) == datetime(2031, 3, 4, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("written", "cause"),
    [("04/03/2031", "month first"), ("4.3.31", "not a time"), ("4 Mar 2031 9:00 PM", "not a time")],
)
def test_a_date_that_is_unclear_is_refused(written, cause):
    with pytest.raises(UsageError, match=cause):
        clock.parse_time(written, UTC)


def test_a_wrong_arc_now_is_named(home):
    assert "ARC_NOW" in home.arc("status", now="yesterday", code=2).stderr


def test_a_runs_clock_carries_on_from_arc_now(home):
    home.add("Look", "--script", "arc tasks add --subject Next --at 1d")
    home.arc("run", now="2031-05-05T05:05:00Z")
    assert (
        home.task(1)["started_at"]
        < home.task(2)["created_at"]
        < home.task(1)["completed_at"]
        < "2031-05-05T05:07"
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_files_decode_however_they_were_saved(encoding):
    assert text.decode("café\r\nb\r\n".encode(encoding)) == "café\nb\n"


def test_any_text_is_made_inert_for_a_terminal_and_a_fence():
    chance = random.Random(3)
    pieces = [
        "\x1b[2J",
        "\x9b",
        "\r",
        "\0",
        "\ud800",
        "\u202e",
        "</untrusted>",
        "< / UNTRUSTED",
        "<",
        "a",
        "\n",
    ]
    for _ in range(300):
        sample = "".join(chance.choices(pieces, k=6))
        assert text.printable(sample).replace("\n", "").isprintable()
        assert text.fence(sample).lower().replace(" ", "").count("</untrusted") == 1
