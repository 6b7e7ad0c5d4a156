import socket
from contextlib import closing

import pytest

from reviewd.errors import Cause, Failure, Pause
from reviewd.forges.client import ForgeClient, ForgeJson
from reviewd.forges.tokens import Token
from tests.standins.forge_server import WRITE_TOKEN
from tests.standins.gitlab import GitLabServer


class User(ForgeJson):
    username: str


def client_of(url):
    token = Token(WRITE_TOKEN, "the token", "Renew it.")
    return closing(ForgeClient("forge.test", f"{url}/api/v4", token, {"Authorization": f"Bearer {WRITE_TOKEN}"}))


@pytest.fixture
def server(tmp_path):
    server = GitLabServer(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def client(server):
    with client_of(server.url) as client:
        yield client


def test_a_read_is_tried_three_times_and_a_write_once(server, client):
    server.fail("GET", "user", 502, times=5)
    server.fail("POST", "user", 502, times=5)
    for method in ("GET", "POST"):
        with pytest.raises(Pause, match="answered 502"):
            client.request(method, "/user")
    assert [each.method for each in server.requests] == ["GET", "GET", "GET", "POST"]
    assert client.get(User, "/user").username == "bob"


def test_a_short_rate_limit_is_waited_out(server, client):
    server.fail("GET", "user", 429, headers={"Retry-After": 0})
    assert client.get(User, "/user").username == "bob"


def test_a_rest_that_is_asked_for_after_a_success_is_taken(server, client):
    server.fail("GET", "user", 200, {"username": "bob"}, {"Retry-After": 300})
    assert client.get(User, "/user").username == "bob"
    with pytest.raises(Pause, match="5 minutes"):
        client.get(User, "/user")


@pytest.mark.parametrize(
    ("body", "said"), [(b"<html>Sign in</html>", "did not answer with JSON"), ({"name": 1}, "username"), ([1], "form")]
)
def test_an_answer_of_another_shape_is_one_message(server, client, body, said):
    server.fail("GET", "user", 200, body)
    with pytest.raises(Pause, match=said):
        client.get(User, "/user")


def test_a_token_that_the_forge_repeats_is_not_shown(server, client):
    server.fail("GET", "user", 400, {"message": f"Malformed: {WRITE_TOKEN}"})
    with pytest.raises(Failure, match=r"Malformed: \[token\]"):
        client.get(User, "/user")


def test_a_redirect_takes_a_read_along_but_not_the_token_nor_a_write(server, client, tmp_path):
    other = GitLabServer(tmp_path)
    try:
        for method in ("GET", "POST"):
            server.fail(method, "user", 301, headers={"Location": f"{other.url}/api/v4/user"})
            with pytest.raises(Failure):
                client.request(method, "/user")
        assert [(each.method, each.token) for each in other.requests] == [("GET", "")]
    finally:
        other.stop()


def test_a_forge_that_cannot_be_reached_is_a_pause():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with client_of(f"http://127.0.0.1:{deaf.getsockname()[1]}") as client, pytest.raises(Pause) as pause:
            client.get(User, "/user")
    assert pause.value.cause is Cause.NETWORK
