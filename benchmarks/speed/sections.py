"""What is timed, and beside what."""

import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product

from benchmarks.speed.inputs import FFMPEG, MODELS, Inputs
from benchmarks.speed.measuring import MUTOSCOPE, Cost, Row, of_call, once, typical

_SIZES = "64x64", "256x256"
_PLAIN = "Plain eager float32"
_GAMES = 64


def _start(inputs: Inputs) -> Iterator[Row]:
    def play() -> Cost:
        command = *MUTOSCOPE, "play", inputs.run("playable fast", None), "--no-browser"
        once(*command, until_it_speaks=True)  # builds the graph, as training's last step does
        return typical(lambda: once(*command, until_it_speaks=True))

    def load() -> Cost:
        return _python(f"import mutoscope; mutoscope.load({str(inputs.run('playable fast', None))!r})")

    def page(kind: str) -> Cost:
        return of_call("pages.opening", inputs.run("playable fast", None), kind)

    help_command = partial(once, *MUTOSCOPE, "--help")
    yield Row("`mutoscope --help`", partial(typical, help_command), "Python alone", partial(_python, "pass"))
    yield Row("`mutoscope.load`, with imports", load, *_TORCH)
    yield Row("`mutoscope play`, until it listens", play, *_TORCH)
    for kind in "served", "exported":
        yield Row(
            f"The {kind} page, until it plays", partial(page, kind), "A blank page", partial(page, "blank")
        )


def _decode(inputs: Inputs) -> Iterator[Row]:
    def read(footage: str, size: str) -> Cost:
        return of_call("reading.read", inputs.video(footage), size)

    def preview(footage: str, size: str, crop: str | None) -> Cost:
        inputs.forget_footage()
        flags = "--size", size, "--out", inputs.new("x.png"), *(["--crop", crop] if crop else [])
        return once(*MUTOSCOPE, "preview", inputs.video(footage), *flags)

    cases = [*product(["1 minute", "1080p"], _SIZES), ("100 minutes", _SIZES[0])]
    for footage, size in cases:
        ffmpeg = partial(_ffmpeg, inputs, footage, size)
        yield Row(f"`read_video`, {footage} to {size}", partial(read, footage, size), "`ffmpeg`", ffmpeg)
    for footage, size, crop in [*((*case, None) for case in cases), ("4K", _SIZES[0], "901,501,640,640")]:
        ours = partial(typical, partial(preview, footage, size, crop))
        ffmpeg = partial(_ffmpeg, inputs, footage, size, crop, writes=True)
        yield Row(
            f"`preview`, {footage}{', cropped,' * bool(crop)} to {size}", ours, "`ffmpeg`, to a file", ffmpeg
        )


def _step(inputs: Inputs) -> Iterator[Row]:
    def step(model: str, footage: str, size: str, plain: bool) -> Cost:
        return of_call("steps.step", model, inputs.video(footage), size, inputs.new("run"), plain)

    rates = partial(of_call, "steps.convolution", False), partial(of_call, "steps.convolution", True)
    yield Row("The machine: one large convolution", rates[0], _PLAIN, rates[1])
    cases = [(model, "1 minute", size) for model, size in product(MODELS, _SIZES)]
    cases += [(model, "100 minutes", _SIZES[0]) for model in MODELS if model.endswith("fast")]
    for case in cases:
        yield Row(", ".join(case), partial(step, *case, False), _PLAIN, partial(step, *case, True))


def _train(inputs: Inputs) -> Iterator[Row]:
    def train(model: str, footage: str) -> Cost:
        inputs.forget_footage()
        return inputs.train(model, footage, None, 100, inputs.new("run"))

    for model, footage in product(["playable fast", "generator fast"], ["1 minute", "100 minutes", "4K"]):
        decoding = partial(_ffmpeg, inputs, footage, "80x104")
        yield Row(f"{model}, 100 steps, {footage}", partial(train, model, footage), "`ffmpeg`", decoding)


def _play(inputs: Inputs) -> Iterator[Row]:
    def call(function: str, model: str, size: str | None, *rest: object) -> Callable[[], Cost]:
        return lambda: of_call(function, inputs.run(f"playable {model}", size), *rest)

    authors = "CADDY's authors' code, by a yardstick", partial(of_call, "playing.authors_step")
    yield Row("`session.step`, fast, default size", call("playing.step", "fast", None), *authors)
    for model, size in [*product(["fast", "caddy"], _SIZES), ("caddy", None)]:
        plain = _PLAIN, cache(call("playing.plain_step", model, size))
        yield Row(
            f"`session.step`, {model}, {size or 'default size'}", call("playing.step", model, size), *plain
        )
        if model == "fast":
            for kind in "served", "exported":
                yield Row(f"The {kind} page, {size}", call("pages.step", model, size, kind), *plain)
            yield Row(f"`PlayableEnv`, {size}", call("playing.environment", model, size, 1), *plain)
            title = f"`PlayableVectorEnv` of {_GAMES}, a frame, {size}"
            yield Row(title, call("playing.environment", model, size, _GAMES), *plain)


def _generate(inputs: Inputs) -> Iterator[Row]:
    def clip(model: str, size: str, plain: bool) -> Cost:
        return of_call("playing.clip", inputs.run(model, size), plain)

    def command(size: str) -> Cost:
        return once(*MUTOSCOPE, "generate", inputs.run("generator fast", size), "--out", inputs.new("x.mp4"))

    for model, size in product([name for name in MODELS if name.startswith("generator")], _SIZES):
        title = f"`model.generate`, a clip, {model.split()[1]}, {size}"
        yield Row(title, partial(clip, model, size, False), _PLAIN, partial(clip, model, size, True))
    for size in _SIZES:
        yield Row(f"`mutoscope generate`, fast, {size}", partial(typical, partial(command, size)), *_TORCH)


def _label(inputs: Inputs) -> Iterator[Row]:
    def call(footage: str, size: str) -> Cost:
        return of_call("reading.infer", inputs.run("playable fast", size), inputs.video(footage))

    def command(footage: str, size: str) -> Cost:
        run = inputs.run("playable fast", size)
        return once(*MUTOSCOPE, "label", run, inputs.video(footage), "--out", inputs.new("x.csv"))

    for footage, size in [*product(["1 minute"], _SIZES), ("1080p", _SIZES[0]), ("100 minutes", _SIZES[0])]:
        ffmpeg = "`ffmpeg`", cache(partial(_ffmpeg, inputs, footage, size))
        if footage != "100 minutes":
            yield Row(f"`infer_actions`, {footage} at {size}", partial(call, footage, size), *ffmpeg)
        yield Row(f"`mutoscope label`, {footage} at {size}", partial(command, footage, size), *ffmpeg)


def _evaluate(inputs: Inputs) -> Iterator[Row]:
    def command(model: str, size: str, count: list[object]) -> Cost:
        run, video = inputs.run(model, size), inputs.video("1 minute")
        return once(*MUTOSCOPE, "evaluate", run, video, "--report", inputs.new("x.html"), *count)

    imports = "import torch, matplotlib.pyplot, sklearn.linear_model; from transformers import ResNetModel"
    libraries = "Importing its libraries", cache(partial(_python, imports))
    for model, size in product(["playable fast", "generator fast"], _SIZES):
        count = ["--count", 32] * (size != _SIZES[0])
        title = " ".join(map(str, [f"{model}, {size}", *count]))
        yield Row(title, partial(command, model, size, count), *libraries)


def _export(inputs: Inputs) -> Iterator[Row]:
    def command(model: str, size: str, suffix: str) -> Cost:
        return once(*MUTOSCOPE, "export", inputs.run(model, size), "--out", inputs.new(f"x.{suffix}"))

    least = "import torch; torch.onnx.export(torch.nn.Linear(1, 1).eval(), (torch.ones(1),))"
    exporter = "Exporting one layer", cache(partial(_python, least))
    kinds = ("playable fast", "html"), ("playable caddy", "onnx"), ("generator fast", "onnx")
    for (model, suffix), size in product(kinds, _SIZES):
        yield Row(f"{model}, {size}, {suffix.upper()}", partial(command, model, size, suffix), *exporter)


def _python(script: str) -> Cost:
    return typical(lambda: once(sys.executable, "-c", script))


def _ffmpeg(inputs: Inputs, footage: str, size: str, crop: str | None = None, writes: bool = False) -> Cost:
    """With its default scaler."""
    cut = ["-vf", "crop={2}:{3}:{0}:{1}".format(*crop.split(","))] if crop else []
    command = *FFMPEG, "-i", inputs.video(footage), *cut, "-s", size, "-pix_fmt", "rgb24", "-f"
    return typical(lambda: once(*command, *(["rawvideo", inputs.new("x.rgb")] if writes else ["null", "-"])))


_TORCH = "`import torch`", cache(partial(_python, "import torch"))

SECTIONS = {
    "start": _start,
    "decode": _decode,
    "step": _step,
    "train": _train,
    "play": _play,
    "generate": _generate,
    "label": _label,
    "evaluate": _evaluate,
    "export": _export,
}
