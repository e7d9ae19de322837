"""A small scene with known actions: a red square is steered, and a green drop falls by itself."""

import numpy as np

from mutoscope.video.writing import write_video

WIDTH, HEIGHT, SIDE, FPS = 64, 48, 6, 20
STEPS = {"still": (0, 0), "left": (-2, 0), "right": (2, 0), "up": (0, -2), "down": (0, 2)}
_BACKGROUND = np.random.default_rng(0).integers(20, 70, (6, 8, 3), np.uint8).repeat(8, 0).repeat(8, 1)


def draw(x, y, drop_y=None):
    frame = _BACKGROUND.copy()
    if drop_y is not None:
        frame[drop_y : drop_y + 4, 56:60] = (40, 230, 40)
    frame[y : y + SIDE, x : x + SIDE] = (240, 40, 40)
    return frame


def film(length, seed):
    """Frames, and the square's corner in each."""
    rng = np.random.default_rng(seed)
    keys = rng.integers(len(STEPS), size=length).repeat(rng.integers(2, 6, length))[:length]
    corner, drop_y = 2 * rng.integers(2, 16, 2), 8
    frames, corners = [], []
    for key in keys:
        corner = (corner + list(STEPS.values())[key]).clip(2, (32, HEIGHT - SIDE - 2))
        drop_y = drop_y + 2 if drop_y < HEIGHT + 8 or rng.random() < 0.5 else 8
        frames.append(draw(*corner, drop_y))
        corners.append(corner)
    return np.stack(frames), np.stack(corners)


def write_footage(folder, videos=8, length=200):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(videos):
        write_video(folder / f"take {seed}.mp4", film(length, seed)[0], FPS)
    return folder


def find_square(frame):
    """The square's corner, or None unless there is exactly one, whole."""
    ys, xs = np.nonzero(frame[..., 0].astype(int) - frame[..., 1] > 100)
    if not 0.6 * SIDE**2 <= len(xs) <= 1.5 * SIDE**2 or max(np.ptp(xs), np.ptp(ys)) > SIDE + 1:
        return None
    return np.array([xs.mean(), ys.mean()]) - (SIDE - 1) / 2


def shows_drop(frame):
    return (frame[..., 1].astype(int) - frame[..., 0] > 100).sum() >= 6


def with_ball(frames, seed):
    """The same frames, with a large white ball that bounces by itself."""
    times = np.random.default_rng(seed).integers(1000) + 2 * np.arange(len(frames))
    x, y = (6 + np.abs(times % (2 * room) - room)[:, None, None] for room in (WIDTH - 12, HEIGHT - 14))
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    ball = ((columns - x) ** 2 + (rows - y) ** 2 < 36) & (frames[..., 0] < 200)
    return np.where(ball[..., None], np.uint8(255), frames)


def landscape(length):
    """Blue patches, `length` pixels long."""
    patches = np.random.default_rng(1).integers(0, 200, (length // 8, WIDTH // 8, 1), np.uint8)
    return (patches * np.array([0, 0, 1], np.uint8)).repeat(8, 0).repeat(8, 1)


def scrolling(length, seed):
    """The square alone, over a landscape that comes down by a pixel a frame."""
    land, corners = landscape(2000)[200 * seed :], film(length, seed)[1]
    frames = np.stack([land[length - time :][:HEIGHT] for time in range(length)])
    for frame, (x, y) in zip(frames, corners, strict=True):
        frame[y : y + SIDE, x : x + SIDE] = (240, 40, 40)
    return frames


def walker(length, seed):
    """A tall figure on a wall of its video's own shade. Its legs swing while it goes left or right."""
    rng = np.random.default_rng(seed)
    frames, x = np.full((length, HEIGHT, WIDTH, 3), (0, 0, 50 * (seed % 4)), np.uint8), WIDTH // 2
    for time, (frame, step) in enumerate(zip(frames, rng.integers(-1, 2, length).repeat(16), strict=False)):
        x, last = np.clip(x + step, 12, WIDTH - 12), x
        stride = round(5 * abs(np.sin(time * np.pi / 10))) * (x != last)
        frame[12:26, x - 3 : x + 3, :2] = 250
        for side in -1, 1:
            frame[26:34, x - 1 + side * stride : x + 1 + side * stride, :2] = 250
    return frames
