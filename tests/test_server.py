import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from mutoscope import MutoscopeError
from mutoscope.player.games import MAX_GAMES
from mutoscope.player.server import PlayerServer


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


def test_an_action_out_of_range_is_refused(server):
    status, reason = ask(server, "POST", f"{new_game(server)}/step/5")
    assert status == 400 and b"out of range" in reason


@pytest.mark.parametrize(
    "headers", [{"Host": "example.com"}, {"Origin": "http://example.com"}, {"Origin": "null"}]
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


def test_a_busy_port_is_named(server, model):
    with pytest.raises(MutoscopeError, match=f"port {server.server_address[1]}"):
        PlayerServer(model, "again", server.server_address[1])
