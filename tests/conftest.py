import shutil
import threading
from pathlib import Path

import pytest
import torch
import transformers
from hypothesis import settings
from playwright.sync_api import sync_playwright
from safetensors.torch import save_file

import mutoscope
from mutoscope.player.server import PlayerServer
from tests import scene, shapes

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "image_size": 32,
}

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
        labelled,
        folder,
        mutoscope.GeneratorConfig(pretext="arrow", width=0.5),
        training=mutoscope.TrainingConfig(steps=1200),
    )
    return folder


@pytest.fixture(scope="session")
def generator(generator_run):
    return mutoscope.load(generator_run)


@pytest.fixture(scope="session")
def tiny_extractor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extractor")
    torch.manual_seed(0)
    transformers.VideoMAEModel(transformers.VideoMAEConfig(num_frames=8, **TINY)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def server(model):
    with PlayerServer(model, "<b>square</b>") as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def vgg_layers():
    """VGG19's layers, 4 channels wide."""
    torch.manual_seed(0)
    layers = []
    for depth in 2, 2, 4, 4, 4:
        for _ in range(depth):
            layers += [torch.nn.Conv2d(4 if layers else 3, 4, 3, padding=1), torch.nn.ReLU()]
            torch.nn.init.kaiming_normal_(layers[-2].weight)
        layers.append(torch.nn.MaxPool2d(2))
    return torch.nn.Sequential(*layers).requires_grad_(False)


@pytest.fixture(scope="session")
def vgg(vgg_layers, tmp_path_factory):
    """Those layers as timm saves them."""
    folder = tmp_path_factory.mktemp("vgg")
    save_file(vgg_layers.state_dict(prefix="features."), folder / "model.safetensors")
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def open_report(browser):
    """Opens a report, which must show all its pictures without an error and without asking for anything."""

    def opened(path):
        page, requests, errors = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(Path(path).as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [
            Path(path).as_uri()
        ] and not errors
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        return page

    return opened
