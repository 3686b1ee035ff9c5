"""What is shown while a run is under way."""

from arc.backends.events import Pulse
from arc.cli.live import Live


def test_a_log_hears_of_each_quarter_of_a_download_and_of_other_news_once(capsys):
    show = Live(None)
    for pulse in [
        *(Pulse("Downloading 2 GB", percent) for percent in range(0, 101, 5)),
        *[Pulse("[5%]")] * 2,
    ]:
        show(pulse)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[-1] for line in lines] == ["0%", "25%", "50%", "75%", "100%", "[5%]"]
    assert lines[1] == "  Downloading 2 GB [#####...............] 25%"
