"""Runs on the Hugging Face Hub: hf://owner/name, or hf://owner/name@revision."""

import os
import re
from pathlib import Path

from mutoscope.errors import MutoscopeError, require
from mutoscope.video.finding import StrPath


def hub_name(path: StrPath) -> str | None:
    """A `Path` keeps only one of the two slashes."""
    match = re.fullmatch(r"hf:/+(.*?)/?", os.fspath(path).replace("\\", "/"))
    return match[1] if match else None


def download(name: str, files: list[str]) -> Path:
    """The folder, in huggingface_hub's cache, that holds `files` as of one revision."""
    from huggingface_hub import hf_hub_download

    require(re.fullmatch(r"[\w.-]+/[\w.-]+(@.+)?", name), f"hf://{name}: use hf://owner/name")
    repository, _, revision = name.partition("@")
    for file in files:
        try:
            folder = Path(hf_hub_download(repository, file, revision=revision or None)).parent
        except (OSError, ValueError) as error:
            reason = " ".join(str(error).split())
            raise MutoscopeError(f"cannot get {file} of hf://{name}: {reason}") from error
        revision = folder.name
    return folder
