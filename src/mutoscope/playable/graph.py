"""One step of play as an ONNX graph, which runs several times as fast as PyTorch does on one small frame."""

import hashlib
from contextlib import suppress
from pathlib import Path

import onnxruntime
import torch

from mutoscope.files import cache_folder, replacing
from mutoscope.nn.onnx import to_onnx
from mutoscope.playable.network import PlayableNetwork

_MOST_THREADS = 8


def export_step(network: PlayableNetwork) -> bytes:
    """A graph from (blend, noise, state0, state1, ...) to (frame, next0, next1, ...), for one session."""
    state = [part.clone(memory_format=torch.contiguous_format) for part in network.begin(network.starts[:1])]
    inputs = {"blend": torch.zeros(1, len(network.shares)), "noise": torch.zeros(1)}
    inputs |= {f"state{index}": part for index, part in enumerate(state)}
    return to_onnx(network, inputs, ["frame", *(f"next{index}" for index in range(len(state)))])


def load_step(network: PlayableNetwork) -> onnxruntime.InferenceSession:
    """Exporting takes seconds, so the graph of each set of weights is kept in the cache."""
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):  # other code would give another graph
        digest.update(source.read_bytes())
    for tensor in network.state_dict().values():
        digest.update(tensor.numpy().tobytes())
    path = cache_folder() / "graphs" / f"{digest.hexdigest()[:32]}.onnx"
    if path.exists():
        graph = path.read_bytes()
    else:
        graph = export_step(network)
        with suppress(OSError), replacing(path) as partial:  # play needs no writable disk
            partial.write_bytes(graph)
    options = onnxruntime.SessionOptions()
    # For a small step, more threads gain little, and would slow down the games that run beside it.
    options.intra_op_num_threads = min(torch.get_num_threads(), _MOST_THREADS) if network.is_heavy else 1
    options.add_session_config_entry("session.force_spinning_stop", "1")  # or they would spin between frames
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
