import sys
from datetime import time

import pytest

from reviewd import config, notify
from reviewd.config.health import NotifySettings
from reviewd.errors import Failure, Misuse
from tests.standins.pager import SECRET, desktop, paging

HOSTILE = notify.Notification(
    "reviewd: news", ['--help <a href="x">@everyone</a> <!here> \\n $(id)\x1b[2J\nforged', "a@b"]
)


@pytest.fixture
def pager(monkeypatch):
    with paging(monkeypatch) as pager:
        yield pager


def phone():
    return notify.channels(NotifySettings(urls_env="PHONE"))["PHONE"]


@pytest.mark.skipif(sys.platform == "darwin", reason="AppleScript takes the text as an argument")
def test_on_the_desktop_text_is_neither_an_option_nor_markup(tmp_path, monkeypatch):
    assert notify.channels(NotifySettings()) == {}
    calls = desktop(tmp_path, monkeypatch)
    notify.channels(NotifySettings())["desktop"](HOSTILE)
    body = '--help &lt;a href="x"&gt;@everyone&lt;/a&gt; &lt;!here&gt; \\\\n $(id) [2J forged\na@b'
    assert calls() == [["--app-name=reviewd", "--urgency=normal", "--", "reviewd: news", body]]
    assert notify.channels(NotifySettings(desktop=False)) == {}


def test_in_a_chat_text_rings_nobody(pager):
    phone()(HOSTILE)
    expected = '--help <a href="x">@\u200beveryone</a> <\u200b!here> \\n $(id) [2J forged\na@b'
    assert [each["message"] for each in pager.messages] == [expected]


def test_a_service_that_takes_html_is_sent_it_escaped(pager, monkeypatch):
    monkeypatch.setenv("PHONE", f"{pager.environment['PHONE']}?format=html")
    phone()(HOSTILE)
    assert "<a" not in pager.messages[0]["message"]


@pytest.mark.parametrize("address", [None, "", f"nonsense://{SECRET}", f"http://[{SECRET}", f"{SECRET}\nmore"])
def test_a_failure_names_the_variable_and_never_the_address(pager, monkeypatch, capfd, address):
    pager.status = 500
    for name, send in (("PHONE", lambda: phone()(HOSTILE)), ("DEAD_MAN", lambda: notify.ping("DEAD_MAN"))):
        if address is not None:
            monkeypatch.setenv(name, address)
        with pytest.raises(Failure, match=name) as failure:
            send()
        assert SECRET not in f"{failure.value} {capfd.readouterr()}"


@pytest.mark.parametrize("line", [f'urls_env = ["ntfy://{SECRET}"]', f'dead_man_env = "https://a.test/{SECRET}"'])
def test_an_address_in_place_of_a_variable_is_refused_and_not_repeated(home, line):
    with pytest.raises(Misuse, match="write the name of a variable") as misuse:
        config.parse(f"[notify]\n{line}", home.settings)
    assert SECRET not in str(misuse.value)


@pytest.mark.parametrize("typed", ['"7:30"', '"07:30"', "07:30:00"])
def test_the_digests_time_is_taken_as_people_write_it(home, typed):
    assert config.parse(f"[notify]\ndigest_at = {typed}", home.settings).notify.digest_at == time(7, 30)
    with pytest.raises(Misuse, match="a time of day"):
        config.parse("[notify]\ndigest_at = 8", home.settings)
