"""Downloads a model's files from Hugging Face."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub
from huggingface_hub import errors
from huggingface_hub.utils.tqdm import tqdm

from arc.errors import ArcError, UsageError
from arc.text import one_line

_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_BEST_FIRST = ("*q4_k_m.gguf", "*q8_0.gguf", "*q4_0.gguf")


class DownloadError(ArcError):
    """The hub could not be reached, or the transfer broke; a later try may work."""


def files_of(name: str) -> tuple[str, list[str], list[str]]:
    """For `OWNER/MODEL` or `OWNER/MODEL/FILE.gguf`: the repository, its small files and its weights."""
    owner, _, rest = name.partition("/")
    repository, _, file = rest.partition("/")
    repository = f"{owner}/{repository}"
    if file:
        return repository, [], [file]
    with _explained(repository):
        present = [entry.rfilename for entry in huggingface_hub.HfApi().model_info(repository).siblings or []]
    for pattern in _BEST_FIRST:
        if ready := [file for file in present if fnmatch(file.lower(), pattern)]:
            return repository, [], ready[:1]
    weights = [file for file in present if fnmatch(file, "model*.safetensors") and "/" not in file]
    if not weights:
        raise UsageError(
            f"{repository} has no safetensors or usual GGUF. Set model.name to {repository}/FILE.gguf."
        )
    return repository, [file for file in _DESCRIPTIONS if file in present], weights


def size_of(repository: str, file: str) -> int:
    with _explained(f"{repository}/{file}"):
        return huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(repository, file)).size or 0


def download(repository: str, file: str, folder: Path, advance: Callable[[int], None]) -> Path:
    """Fetch one file into `folder`, calling `advance` with the bytes so far. It appears only when whole."""

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            self.received = int(options.get("initial", 0))
            start: Callable[..., None] = super().__init__
            start(*args, **{**options, "disable": True})

        def update(self, n: float | None = 1) -> None:
            self.received += int(n or 0)
            advance(self.received)

    with _explained(f"{repository}/{file}"):
        return Path(huggingface_hub.hf_hub_download(repository, file, local_dir=folder, tqdm_class=Progress))


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise UsageError(f"{name!r} is not a Hugging Face name. Correct model.name.") from error
    except (httpx2.HTTPError, OSError, RuntimeError) as error:
        if isinstance(error, errors.HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise UsageError(
                f"{name} is no file or folder here, and Hugging Face refused it"
                f" (HTTP {error.response.status_code}). Correct model.name, or set HF_TOKEN if it is gated."
            ) from error
        raise DownloadError(f"The download of {name} failed: {one_line(str(error))}") from error
