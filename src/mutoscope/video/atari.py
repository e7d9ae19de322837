"""Recording Atari games, with true positions from the console's memory for evaluation."""

import csv
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from mutoscope.console import with_progress
from mutoscope.errors import MutoscopeError, require
from mutoscope.files import replacing, require_vacant
from mutoscope.video.config import RecordConfig
from mutoscope.video.finding import StrPath
from mutoscope.video.framing import Frames
from mutoscope.video.positions import POSITIONS_FILE
from mutoscope.video.writing import write_video

FRAME_SKIP = 3
FPS = 60 // FRAME_SKIP

Point = tuple[int, int]

# The centre of the player's sprite in screen pixels, from the 128 bytes of memory.
AGENTS: dict[str, Callable[[list[int]], Point]] = {
    "asterix": lambda ram: (ram[41] + 4, 32 + 16 * ram[39]),
    "boxing": lambda ram: (ram[32] + 12, ram[34] + 61),
    "breakout": lambda ram: (ram[72] - 39, 191),
    "freeway": lambda ram: (47, 197 - ram[14]),
    "ms_pacman": lambda ram: (ram[10] - 8, ram[16] + 6),
    "pong": lambda ram: (142, ram[51] - 5),
    "riverraid": lambda ram: (ram[51] + 4, 151),
    "seaquest": lambda ram: (ram[70] + 8, ram[97] + 37),
    "space_invaders": lambda ram: (ram[28] + 3, 190),
}


class Emulator:
    """One game, stepped by key names such as NOOP, LEFT and UPRIGHT."""

    def __init__(self, game: str) -> None:
        try:
            import ale_py
            from ale_py import roms
        except ImportError as error:
            raise MutoscopeError("recording needs the Atari emulator: pip install ale-py") from error
        names = {name.replace("_", ""): name for name in roms.get_all_rom_ids()}
        name = "".join(filter(str.isalnum, game.lower()))
        require(name in names, f"unknown game {game!r}; try {', '.join(AGENTS)}, or another of ale-py's")
        self.game = names[name]
        ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
        self.ale = ale_py.ALEInterface()
        rom = roms.get_rom_path(self.game)
        require(rom and self.ale.isSupportedROM(rom), f"the emulator has no one-player mode for {game}")
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.setInt("random_seed", 0)
        self.ale.loadROM(str(rom))
        self._actions = {action.name: action for action in self.ale.getLegalActionSet()}
        useful = [action.name for action in self.ale.getMinimalActionSet()]
        self.movement_keys = [key for key in useful if "FIRE" not in key]

    def reset(self) -> None:
        self.ale.reset_game()
        self.step("FIRE" if "FIRE" in self._actions else "NOOP")  # many games wait for it

    def step(self, key: str) -> Frames:
        if self.game == "breakout" and self.ball is None:
            key = f"{key}FIRE" if key in ("LEFT", "RIGHT") else "FIRE"  # serve at once
        for _ in range(FRAME_SKIP):
            self.ale.act(self._actions[key])
        return self.ale.getScreenRGB()

    @property
    def over(self) -> bool:
        return self.ale.game_over()

    @property
    def agent(self) -> Point | None:
        return AGENTS[self.game](self.ale.getRAM().tolist()) if self.game in AGENTS else None

    @property
    def ball(self) -> Point | None:
        ram = self.ale.getRAM().tolist()
        return (ram[99] - 48, ram[101] + 11) if self.game == "breakout" and ram[101] else None


def play_episode(emulator: Emulator, frames: int, rng: np.random.Generator) -> Iterator[Frames]:
    """Random movement keys, each held for 2 to 5 steps. Breakout's paddle mostly follows a low ball."""
    emulator.reset()
    key, held = "NOOP", 0
    for _ in range(frames):
        if emulator.over:
            return
        if held == 0:
            key, held = str(rng.choice(emulator.movement_keys)), int(rng.integers(2, 6))
        held -= 1
        ball, agent = emulator.ball, emulator.agent
        if ball and agent and ball[1] > 140 and rng.random() < 0.8:
            gap = ball[0] - agent[0]
            yield emulator.step("NOOP" if abs(gap) <= 8 else "RIGHT" if gap > 0 else "LEFT")
        else:
            yield emulator.step(key)


def record(game: str, out: StrPath, config: RecordConfig | None = None) -> list[Path]:
    """Record episodes of `game` as MP4 files in `out`, and return their paths.

    For the games in `AGENTS`, `positions.csv` beside them holds the true positions. Training never reads it.
    """
    config, folder = config or RecordConfig(), Path(out)
    emulator = Emulator(game)
    require_vacant(folder)
    rng = np.random.default_rng(config.seed)
    paths = [folder / f"episode-{episode:03}.mp4" for episode in range(config.episodes)]
    rows: list[tuple[object, ...]] = [("video", "frame", "x", "y", "ball_x", "ball_y")]

    def filmed(name: str) -> Iterator[Frames]:
        for index, frame in enumerate(play_episode(emulator, config.frames, rng)):
            rows.append((name, index, *(emulator.agent or ("", "")), *(emulator.ball or ("", ""))))
            yield frame

    for path in with_progress(paths, f"Recording {emulator.game}"):
        with replacing(path) as partial:
            write_video(partial, filmed(path.name), FPS)
    if emulator.game in AGENTS:
        with (folder / POSITIONS_FILE).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)
    return paths
