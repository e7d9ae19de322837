"""ONNX Runtime for browsers: one pinned release, fetched with npm, checked, and kept in the cache."""

import base64
import hashlib
import shutil
import subprocess
import tarfile
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from mutoscope.console import console
from mutoscope.errors import MutoscopeError, require
from mutoscope.files import cache_folder, replacing

PACKAGE = "onnxruntime-web@1.31.1"
_SHA512 = "5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7VsPdSQeS7NmuZPXrQ73k82URw=="
_MEMBERS = "package/dist/ort.wasm.bundle.min.mjs", "package/dist/ort-wasm-simd-threaded.wasm"
_PATIENCE_SECONDS = 300


class Runtime(NamedTuple):
    script: bytes
    binary: bytes


def load_runtime() -> Runtime:
    archive = cache_folder() / "runtime" / f"{PACKAGE}.tgz"
    if not (archive.exists() and _is_genuine(archive)):
        _fetch(archive)
    with tarfile.open(archive, "r|gz") as tar:
        found = {
            entry.name: file.read()
            for entry in tar
            if entry.name in _MEMBERS and (file := tar.extractfile(entry))
        }
    return Runtime(*(found[name] for name in _MEMBERS))


def licence_notices() -> tuple[str, str]:
    """Its own, and those of what it is built from. The npm package has neither, but Python's has both."""
    own, others = (
        files("onnxruntime").joinpath(name).read_text("utf-8")
        for name in ("LICENSE", "ThirdPartyNotices.txt")
    )
    return own, others


def _fetch(archive: Path) -> None:
    if not (npm := shutil.which("npm")):
        raise MutoscopeError(f"an HTML file needs {PACKAGE}, which is fetched once with npm; install Node.js")
    console.print(f"Fetching {PACKAGE} with npm.")
    with tempfile.TemporaryDirectory() as folder, replacing(archive) as partial:
        command = [npm, "pack", PACKAGE, "--ignore-scripts", "--prefer-offline", "--fetch-retries=0"]
        try:
            result = subprocess.run(command, cwd=folder, capture_output=True, timeout=_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise MutoscopeError(f"npm did not fetch {PACKAGE} in {_PATIENCE_SECONDS} s") from None
        fetched = list(Path(folder).glob("*.tgz"))
        reason = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        require(fetched, f"npm could not fetch {PACKAGE}: {reason}")
        require(_is_genuine(fetched[0]), f"what npm fetched is not the genuine {PACKAGE}: its hash differs")
        shutil.copyfile(fetched[0], partial)


def _is_genuine(archive: Path) -> bool:
    with archive.open("rb") as file:
        return base64.b64encode(hashlib.file_digest(file, "sha512").digest()).decode() == _SHA512
