import socket
import time
from urllib.parse import urlsplit

import httpx2
import pytest

from reviewd import inbox
from reviewd.errors import Failure
from reviewd.inbox import access
from reviewd.inbox.app import SCREENS
from tests.inbox.support import PLAIN, Served, a_round


def stranger(served, address, method="GET", **options):
    return httpx2.request(method, served.origin + address, **PLAIN, **options)


def test_no_route_answers_without_the_secret(served):
    served.file(a_round())
    routes = [route for screen in SCREENS for route in screen.routes]
    for route in routes:
        method = "POST" if "POST" in route.methods else "GET"
        refused = stranger(served, f"{route.path}?key=wröng", method, headers={"origin": served.origin})
        assert (refused.status_code, "reviewd open" in refused.text) == (401, True)
        assert "set-cookie" not in refused.headers


def test_the_link_becomes_a_cookie_and_leaves_the_address_bar(served):
    answer = httpx2.get(served.link, **PLAIN)
    assert (answer.status_code, answer.headers["location"]) == (303, f"{served.origin}/")
    assert {"HttpOnly", "SameSite=Lax"} <= set(answer.headers["set-cookie"].split("; "))
    assert served.link.partition("key=")[2] not in served.get("/").text


def test_a_bookmark_and_its_cookie_survive_a_restart(home, clock):
    with Served(home, clock).running() as before:
        cookies = dict(before.client.cookies)
    with Served(home, clock).running(urlsplit(before.link).port) as after:
        assert after.link == before.link == inbox.link(home)
        assert stranger(after, "/", cookies=cookies).status_code == 200
    assert (home.data / "inbox.json").stat().st_mode & 0o077 == 0


def test_a_ticket_lets_one_browser_in_and_holds_no_secret(served, home):
    link = inbox.link(home, once=True)
    assert access.InboxSecret.read(home).secret not in link
    first, second = httpx2.get(link, **PLAIN), httpx2.get(link, **PLAIN)
    assert (first.status_code, second.status_code) == (303, 401)
    assert stranger(served, "/", cookies=dict(first.cookies)).status_code == 200


def test_a_ticket_that_is_late_or_made_up_is_refused(served, home, monkeypatch):
    key, now = access.InboxSecret.read(home), time.time_ns()
    wrong = [key.but(secret="x" * 32).ticket(now), f"0{key.ticket(now)}", f"{now}.", "9" * 5000 + ".", "²."]
    assert {stranger(served, "/", params={"key": ticket}).status_code for ticket in wrong} == {401}
    monkeypatch.setattr(access, "TICKET_SECONDS", 0)
    assert stranger(served, "/", params={"key": key.ticket(now)}).status_code == 401


def test_a_restart_does_not_renew_a_ticket(home, clock):
    with Served(home, clock).running():
        ticket = inbox.link(home, once=True).partition("key=")[2]
    with Served(home, clock).running() as after:
        assert stranger(after, f"/?key={ticket}").status_code == 401


def test_a_damaged_key_is_replaced(home, clock):
    (home.data / "inbox.json").write_text('{"secret": "", "port": 1}')
    with Served(home, clock).running() as served:
        assert (stranger(served, "/?key=").status_code, served.get("/").status_code) == (401, 200)


def test_only_loopback_names_are_answered(served):
    hosts = {"shop.test": 403, "localhost.shop.test": 403, "127.0.0.1.shop.test:80": 403, "localhost:8000": 200}
    cookie = "; ".join(f"{name}={value}" for name, value in served.client.cookies.items())
    assert {host: served.get("/", headers={"host": host, "cookie": cookie}).status_code for host in hosts} == hosts
    assert urlsplit(served.link).hostname == "127.0.0.1"


def test_only_its_own_pages_may_act(served):
    for headers in ({}, {"origin": "null"}, {"origin": "http://127.0.0.1:3000"}, {"origin": "https://shop.test"}):
        assert served.client.post("/refresh", json={}, headers=headers).status_code == 403
    assert not served.context.queue.take_refresh()
    assert served.post("/refresh").status_code == 200
    assert served.context.queue.take_refresh()


def test_every_answer_has_the_policy(served):
    for answer in (served.get("/"), served.get("/nowhere"), stranger(served, "/")):
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy


def test_no_file_is_served(served, home):
    here = served.file(a_round())
    home.settings.write_text("# private\n")
    addresses = [f"{here}/index.html", f"{here}/review.json", "/reviews/%2e%2e/1", "/reviews/..%2fconfig.toml"]
    addresses += ["/static/x/..%2f..%2faccess.py", "/static/x/access.py", "/guidance/edit?name=../config.toml"]
    for address in addresses:
        answer = served.get(address)
        assert answer.status_code in (400, 404), address
        assert "# private" not in answer.text


def test_a_port_in_use_is_explained(home, clock):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(Failure, match=r"is in use.*--port"):
        Served(home, clock).running(taken.getsockname()[1]).__enter__()
