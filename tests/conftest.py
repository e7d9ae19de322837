import threading

import pytest
from hypothesis import settings

import mutoscope
from mutoscope.player.server import PlayerServer
from tests import scene, shapes

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MUTOSCOPE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    return scene.write_footage(tmp_path_factory.mktemp("footage"))


@pytest.fixture(scope="session")
def run(footage, tmp_path_factory):
    """The synthetic scene, learned by the real trainer on the best device at hand."""
    folder = tmp_path_factory.mktemp("runs") / "square"
    model, training = mutoscope.PlayableConfig(actions=5), mutoscope.TrainingConfig(steps=900)
    mutoscope.train(footage, folder, model, training=training)
    return folder


@pytest.fixture(scope="session")
def model(run):
    return mutoscope.load(run)


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    return shapes.write_footage(tmp_path_factory.mktemp("shapes"))


@pytest.fixture(scope="session")
def generator_run(labelled, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "shapes"
    mutoscope.train(
        labelled, folder, mutoscope.GeneratorConfig(width=0.5), training=mutoscope.TrainingConfig(steps=1200)
    )
    return folder


@pytest.fixture(scope="session")
def generator(generator_run):
    return mutoscope.load(generator_run)


@pytest.fixture(scope="module")
def server(model):
    with PlayerServer(model, "<b>square</b>") as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
