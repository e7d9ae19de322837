"""Any playable run as a Gymnasium environment, alone or in a batch."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from mutoscope.api import load_playable
from mutoscope.errors import require
from mutoscope.playable.batch import SessionBatch
from mutoscope.playable.model import PlayableModel
from mutoscope.playable.session import Session
from mutoscope.video.finding import StrPath
from mutoscope.video.framing import Frames

Reward = Callable[[Frames, int, Frames], float]  # from the frame, the action and the next frame
Ending = Callable[[Frames], bool]

_SEEDS = 2**31


class _Rules:
    """What both environments share. A model learns no score and no end, so those are the user's."""

    def __init__(
        self, run: StrPath | PlayableModel, reward: Reward | None, ended: Ending | None, max_steps: int | None
    ) -> None:
        require(max_steps is None or max_steps >= 1, "max_steps must be at least 1, or None")
        self.model = model = run if isinstance(run, PlayableModel) else load_playable(run)
        self._reward, self._ended, self._max_steps = reward, ended, max_steps
        self.observations = spaces.Box(0, 255, (model.size.height, model.size.width, 3), np.uint8)
        self.actions: spaces.Discrete[np.int64] = spaces.Discrete(model.num_actions)
        self.metadata = {"render_modes": ["rgb_array"], "render_fps": model.fps}

    def judge(self, before: Frames, action: int, after: Frames, steps: int) -> tuple[float, bool, bool]:
        reward = float(self._reward(before, action, after)) if self._reward else 0.0
        return reward, bool(self._ended and self._ended(after)), steps == self._max_steps


class PlayableEnv(gymnasium.Env[Frames, np.int64]):
    """Observations are frames. `reset(options={"frames": ...})` starts as `PlayableModel.start` does."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        run: StrPath | PlayableModel,
        reward: Reward | None = None,
        ended: Ending | None = None,
        max_steps: int | None = 600,
        render_mode: str | None = None,
    ) -> None:
        self._rules = rules = _Rules(run, reward, ended, max_steps)
        self.model, self.metadata, self.render_mode = rules.model, rules.metadata, render_mode
        self.observation_space, self.action_space = rules.observations, rules.actions
        self._session: Session | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Frames, dict[str, Any]]:
        super().reset(seed=seed)
        self._session = self.model.start((options or {}).get("frames"), int(self.np_random.integers(_SEEDS)))
        self._steps = 0
        return self._session.frame.copy(), {}

    def step(self, action: np.int64) -> tuple[Frames, float, bool, bool, dict[str, Any]]:
        if not self._session:
            raise gymnasium.error.ResetNeeded("call reset before step")
        number = np.asarray(action).item()
        before, after = self._session.frame, self._session.step(number)
        self._steps += 1
        return after.copy(), *self._rules.judge(before, number, after, self._steps), {}

    def render(self) -> Any:
        return self._session.frame.copy() if self._session and self.render_mode else None


class PlayableVectorEnv(VectorEnv[Frames, NDArray[np.int64], NDArray[Any]]):
    """Many games in one batch. One that is over starts again at its next step, which ignores its action."""

    def __init__(
        self,
        run: StrPath | PlayableModel,
        num_envs: int = 64,
        reward: Reward | None = None,
        ended: Ending | None = None,
        max_steps: int | None = 600,
        render_mode: str | None = None,
        device: str = "auto",
    ) -> None:
        require(num_envs >= 1, "num_envs must be at least 1")
        self._rules = rules = _Rules(run, reward, ended, max_steps)
        self.model, self.num_envs, self.render_mode = rules.model, num_envs, render_mode
        self.metadata = rules.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = rules.observations, rules.actions
        self.observation_space = batch_space(rules.observations, num_envs)
        self.action_space = batch_space(rules.actions, num_envs)
        self._games = SessionBatch(rules.model.network, num_envs, device)
        self._frames: Frames | None = None
        self._steps, self._over = np.zeros(num_envs, np.int64), np.ones(num_envs, bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Frames, dict[str, Any]]:
        super().reset(seed=seed)
        chosen = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        frames = (
            np.zeros(self.observation_space.shape or (), np.uint8) if self._frames is None else self._frames
        )
        self._frames = self._restarted(frames.copy(), chosen)
        self._over[chosen] = False
        return self._frames.copy(), {}

    def step(
        self, actions: NDArray[np.int64]
    ) -> tuple[Frames, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        if (before := self._frames) is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        actions = np.asarray(actions)
        require(
            actions in self.action_space,
            f"actions must be {self.num_envs} whole numbers from 0 to {self.model.num_actions - 1}",
        )
        noise = self.np_random.random(self.num_envs, np.float32)
        self._steps += 1
        after = self._restarted(
            self._games.step(torch.tensor(actions).long(), torch.from_numpy(noise)), self._over
        )
        games = zip(
            self._over, zip(before, actions.tolist(), after, self._steps.tolist(), strict=True), strict=True
        )
        verdicts = [(0.0, False, False) if over else self._rules.judge(*game) for over, game in games]
        rewards, terminated, truncated = map(np.array, zip(*verdicts, strict=True))
        self._frames, self._over = after, terminated | truncated
        return after.copy(), rewards, terminated, truncated, {}

    def render(self) -> Any:
        return tuple(self._frames.copy()) if self._frames is not None and self.render_mode else None

    def _restarted(self, frames: Frames, chosen: NDArray[np.bool_]) -> Frames:
        if len(games := np.flatnonzero(chosen)):
            frames[games] = self._games.restart(
                games, self.np_random.integers(self.model.num_starts, size=len(games))
            )
            self._steps[games] = 0
        return frames


gymnasium.register(
    "Mutoscope-v0", f"{__name__}:PlayableEnv", vector_entry_point=f"{__name__}:PlayableVectorEnv"
)
