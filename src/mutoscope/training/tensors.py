"""Files of tensors: safetensors, so that loading runs no code, with a checksum."""

import zlib
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from mutoscope.errors import MutoscopeError, require
from mutoscope.files import replacing

Tensors = dict[str, Tensor]


def write_tensors(path: Path, tensors: Tensors, **notes: object) -> None:
    on_host = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    metadata = {name: str(value) for name, value in notes.items()} | {"crc32": _checksum(on_host)}
    with replacing(path) as partial:
        partial.write_bytes(safetensors.torch.save(on_host, metadata))


def read_tensors(path: Path) -> tuple[Tensors, dict[str, str]]:
    """The tensors, and the notes."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            # Cloned, because Windows cannot replace a file that is still mapped.
            tensors = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
            notes = file.metadata() or {}
    except safetensors.SafetensorError as error:
        raise MutoscopeError(f"{path} is damaged: {error}") from error
    require(notes.get("crc32") in (None, _checksum(tensors)), f"{path} is damaged: its checksum is wrong")
    return tensors, notes


def _checksum(tensors: Tensors) -> str:
    total = 0
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, total)
    return str(total)
