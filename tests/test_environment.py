"""The Gymnasium environments."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from mutoscope import MutoscopeError
from mutoscope.environment import PlayableEnv, PlayableVectorEnv
from tests import scene


def rightward(before, action, after):
    return scene.find_square(after)[0] - scene.find_square(before)[0]


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasiums_checker(model):
    check_env(
        gymnasium.make("mutoscope.environment:Mutoscope-v0", run=model, render_mode="rgb_array").unwrapped
    )


def test_the_reward_and_the_end_are_the_users(model):
    env = PlayableEnv(model, rightward, lambda frame: scene.find_square(frame)[0] > 15, max_steps=4)
    env.reset(options={"frames": scene.draw(10, 20)})
    _, rewards, terminated, truncated, _ = zip(*(env.step(2) for _ in range(4)), strict=True)
    np.testing.assert_allclose(rewards, 2, atol=1)
    assert terminated[1::2] == (False, True) and truncated == (False, False, False, True)


def test_each_game_of_a_batch_follows_its_own_action(run):
    envs = gymnasium.make_vec("Mutoscope-v0", 70, run=run, reward=rightward)
    assert isinstance(envs, PlayableVectorEnv) and envs.reset(seed=0)[0] in envs.observation_space
    actions = np.arange(70) % 5
    rewards = sum(envs.step(actions)[1] for _ in range(2))
    np.testing.assert_allclose(rewards, np.array([0, -4, 4, 0, 0])[actions], atol=1.5)


def test_a_batch_is_repeatable_and_restarts_a_finished_game_at_its_next_step(model):
    envs = PlayableVectorEnv(model, 3, lambda *_: 1, max_steps=2)
    rounds = []
    for _ in range(2):
        envs.reset(seed=5)
        rounds.append([envs.step([1, 2, 3]) for _ in range(5)])
    frames, rewards, _, truncated, _ = map(np.array, zip(*rounds[0], strict=True))
    np.testing.assert_array_equal(frames, [step[0] for step in rounds[1]])
    assert rewards[:, 0].tolist() == [1, 1, 0, 1, 1] and truncated[:, 0].tolist() == [0, 1, 0, 0, 1]
    starts = model.network.starts[:, -1].numpy()
    assert all((starts == frame).all((1, 2, 3)).any() for frame in frames[2])


@pytest.mark.parametrize("actions", [[0, 5], [0], [0.5, 1]])
def test_wrong_actions_are_refused(model, actions):
    envs = PlayableVectorEnv(model, 2)
    envs.reset()
    with pytest.raises(MutoscopeError, match="2 whole numbers from 0 to 4"):
        envs.step(actions)
