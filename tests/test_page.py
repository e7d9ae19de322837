"""The player in real Chromium."""

import numpy as np
import pytest
from playwright.sync_api import expect

from mutoscope import read_video
from mutoscope.video.writing import write_picture
from tests import scene
from tests.media import encode
from tests.player import Player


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


def test_rewinding_goes_back_to_a_moment_that_was_played(player, model):
    player.page.keyboard.down("ArrowRight")
    player.next_actions(12)
    player.page.keyboard.up("ArrowRight")
    player.pause()
    played, session = list(player.actions), model.start(seed=0)
    frames = [session.frame, *map(session.step, played)]
    for steps in range(0, len(played), scene.FPS // 2)[::-1]:
        player.page.keyboard.press("Backspace")
        player.wait_for_picture(frames[steps])
    player.page.keyboard.press("Backspace")
    expect(player.page.get_by_role("status")).to_contain_text("to play")
    with player.page.expect_download() as download:
        player.page.keyboard.press("v")
    assert len(read_video(download.value.path())) == 1


def test_a_game_starts_from_the_players_picture(player, tmp_path):
    write_picture(tmp_path / "mine.png", scene.draw(30, 6).repeat(2, 0).repeat(2, 1))
    player.open(tmp_path / "mine.png")
    player.wait_for_picture(scene.draw(30, 6))
    player.page.keyboard.down("ArrowDown")
    player.next_actions()
    player.pause()
    x, y = scene.find_square(player.picture())
    assert abs(x - 30) < 2 and y > 12


def test_a_game_starts_from_a_moment_of_the_players_video(player, tmp_path):
    frames = [scene.draw(2 + time, 20) for time in range(30)]
    player.open(encode(tmp_path / "mine.webm", frames, scene.FPS, "libvpx-vp9"))
    expect(player.page.get_by_role("dialog")).to_be_visible()
    player.page.locator("video").evaluate("(video) => { video.currentTime = 1.02; }")
    with player.page.expect_request("**/games/1") as request:
        player.page.get_by_role("button", name="Start here").click()
    clip = np.frombuffer(request.value.post_data_buffer, np.uint8).reshape(-1, *frames[0].shape)
    np.testing.assert_allclose([scene.find_square(frame)[0] for frame in clip], [19, 20, 21, 22], atol=0.8)


def test_a_file_that_is_no_picture_is_named_and_the_game_goes_on(player, tmp_path):
    (tmp_path / "<b>notes.png").write_text("not a picture")
    player.open(tmp_path / "<b>notes.png")
    expect(player.page.get_by_role("status")).to_have_text("This browser cannot open <b>notes.png.")
    player.page.keyboard.down("ArrowLeft")
    assert player.next_actions() == {1}


def test_keys_can_be_changed_and_stay_so(player):
    player.page.get_by_role("button", name="Change keys").click()
    for name, key in ("left", "r"), ("action 4", "Space"):
        player.page.get_by_role("dialog").get_by_role("button", name=name).click()
        player.page.keyboard.press(key)
    player.page.get_by_role("button", name="Done").click()
    player.page.reload()
    expect(player.page.get_by_label("Left")).to_have_text("R")
    expect(player.page.get_by_role("status")).to_contain_text("to play")
    for key, action in ("r", 1), ("Space", 4), ("a", 0), ("ArrowLeft", 1):
        player.page.keyboard.down(key)
        assert player.next_actions() == {action}
        player.page.keyboard.up(key)
