"""A person at the player's page."""

import numpy as np
from playwright.sync_api import expect

from tests import scene


class Player:
    def __init__(self, page):
        self.page, self.actions = page, []
        page.on(
            "request", lambda request: "/step/" in request.url and self.actions.append(int(request.url[-1]))
        )

    def next_actions(self, count=3):
        """The actions of the next few served frames, after those that may already be on their way."""
        for _ in range(count + 2):
            self.page.wait_for_event("requestfinished")
        return set(self.actions[-count:])

    def pause(self):
        self.page.keyboard.press("Space")
        expect(self.page.get_by_role("status")).to_have_text("Paused")
        self.page.wait_for_timeout(300)

    def open(self, file):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Start from").click()
        chooser.value.set_files(file)

    def picture(self):
        read = "(c) => [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]"
        rgba = self.page.locator("canvas").evaluate(read)
        return np.array(rgba, np.uint8).reshape(scene.HEIGHT, scene.WIDTH, 4)[..., :3]

    def wait_until(self, condition):
        for _ in range(200):
            if condition(self.picture()):
                return
            self.page.wait_for_timeout(50)
        raise AssertionError("the picture never came")

    def wait_for_picture(self, expected):
        self.wait_until(lambda picture: np.abs(picture.astype(int) - expected).max() < 60)
