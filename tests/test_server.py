import json
import socket
import struct
import time
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection

import pytest

from mutoscope import MutoscopeError
from mutoscope.player.games import MAX_GAMES
from mutoscope.player.server import MAX_CONNECTIONS, PlayerServer


def ask(server, method, path, **headers):
    with closing(HTTPConnection(*server.server_address)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()


def new_game(server, seed=0):
    return "/games/" + json.loads(ask(server, "POST", f"/games/{seed}")[1])["name"]


def test_it_listens_on_loopback_only(server):
    assert server.server_address[0] == "127.0.0.1"


def test_a_game_draws_what_a_session_draws(server, model):
    game, session = new_game(server, seed=2), model.start(seed=2)
    assert ask(server, "GET", f"{game}/frame") == (200, session.frame.tobytes())
    for action in (1, 1, 3):
        assert ask(server, "POST", f"{game}/step/{action}") == (200, session.step(action).tobytes())


def test_a_game_cannot_be_rewound_past_its_marks(server):
    game = new_game(server)
    first = ask(server, "GET", f"{game}/frame")
    assert ask(server, "POST", f"{game}/mark/step/1") != first == ask(server, "POST", f"{game}/rewind")
    assert ask(server, "POST", f"{game}/rewind")[0] == 400


def test_an_action_out_of_range_is_refused(server):
    status, reason = ask(server, "POST", f"{new_game(server)}/step/5")
    assert status == 400 and b"out of range" in reason


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost:1@example.com"},
        {"Origin": "http://example.com"},
        {"Origin": "null"},
    ],
)
def test_other_sites_are_refused(server, headers):
    assert ask(server, "POST", "/games/0", **headers)[0] == 403


@pytest.mark.parametrize("path", ["/../server.py", "/server.py", "/games/unknown/frame", "/games"])
def test_nothing_but_the_page_is_served(server, path):
    assert ask(server, "GET", path)[0] == 404


def test_the_game_left_alone_longest_makes_room(server):
    played, forgotten = new_game(server), new_game(server)
    for _ in range(MAX_GAMES):
        new_game(server)
        assert ask(server, "GET", f"{played}/frame")[0] == 200
    assert ask(server, "GET", f"{forgotten}/frame")[0] == 404


@pytest.mark.parametrize(
    "nonsense",
    [
        b"\x16\x03\x01\xff\r\n\r\n",
        b"GET /" + b"a" * 70_000 + b" HTTP/1.1\r\n\r\n",
        b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 200 + b"\r\n",
        b"DELETE /model HTTP/1.1\r\nHost: localhost\r\n\r\n",
        b"POST /games/-1 HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n",
        b"POST /games/\xb2 HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n",
    ],
    ids=["binary", "long address", "many headers", "method", "large body", "endless body"],
)
def test_nonsense_is_turned_away_unread(server, capfd, nonsense):
    with socket.create_connection(server.server_address, 10) as client, suppress(ConnectionError):
        client.sendall(nonsense)
        assert b" 200 " not in client.makefile("rb").read()  # it returns once the server has hung up
    assert ask(server, "GET", "/model")[0] == 200 and not capfd.readouterr().err


def test_a_tab_may_close_in_the_middle_of_a_request(server, capfd):
    game = new_game(server)
    with socket.create_connection(server.server_address) as client:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        client.sendall(f"GET {game}/video HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    assert ask(server, "GET", f"{game}/video")[0] == 200 and not capfd.readouterr().err


def test_connections_are_bounded_and_their_seats_come_back(server):
    with ExitStack() as stack, pytest.raises(ConnectionError):
        for _ in range(2 * MAX_CONNECTIONS):
            stack.enter_context(socket.create_connection(server.server_address))
        ask(server, "GET", "/model")
    for _ in range(100):
        with suppress(ConnectionError):
            assert ask(server, "GET", "/model")[0] == 200
            return
        time.sleep(0.1)
    pytest.fail("the server stayed full")


def test_a_busy_port_is_named(server, model):
    with pytest.raises(MutoscopeError, match=f"port {server.server_address[1]}"):
        PlayerServer(model, "again", server.server_address[1])
