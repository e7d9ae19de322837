"""The player in real Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from mutoscope import read_video
from tests import scene


class Player:
    def __init__(self, page):
        self.page, self.actions = page, []
        page.on(
            "request", lambda request: "/step/" in request.url and self.actions.append(int(request.url[-1]))
        )

    def next_actions(self, count=3):
        """The actions of the next few frames, after those that may already be on their way."""
        for _ in range(count + 2):
            self.page.wait_for_event("requestfinished")
        return set(self.actions[-count:])

    def pause(self):
        self.page.keyboard.press("Space")
        expect(self.page.get_by_role("status")).to_have_text("Paused")
        self.page.wait_for_timeout(300)

    def picture(self):
        read = "(c) => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"
        rgba = self.page.locator("canvas").evaluate(read)
        return np.array(rgba, np.uint8).reshape(scene.HEIGHT, scene.WIDTH, 4)[..., :3]


@pytest.fixture
def player(browser, server):
    with browser.new_context(has_touch=True) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        player = Player(page)
        page.goto(server.url)
        expect(page.get_by_role("status")).to_contain_text("to play")
        yield player
        assert not errors


def test_the_page_waits_on_a_real_frame_with_crisp_pixels(player, model):
    np.testing.assert_array_equal(player.picture(), model.start(seed=0).frame)
    assert not player.actions
    canvas = player.page.locator("canvas")
    expect(canvas).to_have_css("image-rendering", "pixelated")
    zoom = canvas.bounding_box()["width"] / scene.WIDTH
    assert zoom > 4 and zoom.is_integer()


def test_the_runs_name_stays_text(player):
    expect(player.page.locator("#title")).to_have_text("<b>square</b>")


def test_arrows_wasd_and_digits_reach_their_actions(player):
    for action, keys in enumerate(["ArrowLeft a 1", "ArrowRight d 2", "ArrowUp w 3", "ArrowDown s 4"], 1):
        for key in keys.split():
            player.page.keyboard.down(key)
            assert player.next_actions(2) == {action}
            player.page.keyboard.up(key)
    assert player.next_actions() == {0}
    player.page.keyboard.down("9")
    assert player.next_actions() == {0}


def test_the_newest_key_wins_until_it_is_released(player):
    player.page.keyboard.down("ArrowLeft")
    player.page.keyboard.down("ArrowRight")
    assert player.next_actions() == {2}
    player.page.keyboard.up("ArrowRight")
    assert player.next_actions() == {1}


def test_a_held_key_moves_the_square_on_the_canvas(player):
    before = scene.find_square(player.picture())
    player.page.keyboard.down("ArrowLeft")
    player.next_actions(5)
    player.pause()
    x, y = scene.find_square(player.picture()) - before
    assert x < -6 and abs(y) < 2


def test_buttons_steer_by_touch_and_by_mouse(player):
    player.page.get_by_label("Down").tap()
    player.next_actions()
    assert player.actions[0] == 4
    player.page.get_by_label("Right").hover()
    player.page.mouse.down()
    assert player.next_actions() == {2}
    player.page.mouse.up()
    assert player.next_actions() == {0}


def test_pause_stops_the_game_until_play(player):
    player.page.get_by_role("button", name="Play").click()
    player.next_actions()
    player.pause()
    steps = len(player.actions)
    player.page.wait_for_timeout(300)
    assert len(player.actions) == steps
    player.page.keyboard.press("Space")
    assert player.next_actions() == {0}


def test_restart_shows_another_start(player, model):
    first = player.picture()
    with player.page.expect_response("**/frame"):
        player.page.keyboard.press("r")
    expect(player.page.get_by_role("status")).to_contain_text("to play")
    np.testing.assert_array_equal(player.picture(), model.start(seed=1).frame)
    assert (player.picture() != first).any()


def test_the_saved_video_is_what_was_played(player):
    player.page.keyboard.down("ArrowUp")
    player.next_actions(6)
    player.pause()
    with player.page.expect_download() as download:
        player.page.get_by_role("button", name="Save video").click()
    video = read_video(download.value.path())
    zoom = video.shape[2] // scene.WIDTH
    assert len(video) == len(player.actions) + 1
    assert np.abs(video[-1, zoom // 2 :: zoom, zoom // 2 :: zoom].astype(int) - player.picture()).mean() < 3


def test_a_lost_server_is_reported(player):
    player.page.route("**/step/*", lambda route: route.abort())
    player.page.keyboard.press("Space")
    expect(player.page.get_by_role("status")).to_contain_text("has stopped")
