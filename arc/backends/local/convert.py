"""Turns a folder of safetensors into one 8-bit GGUF file, a tensor at a time."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from arc.errors import UsageError

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
    "smollm3": gguf.MODEL_ARCH.SMOLLM3,
}
_ROTATES_NEIGHBOURS = ("llama", "smollm3")
_STORED_AS = {"BF16": "<u2", "F16": "<f2", "F32": "<f4"}
_HEADER_BYTES = 100_000_000  # the limit of the safetensors format
_ROWS_AT_ONCE = 256
_Q8 = gguf.GGMLQuantizationType.Q8_0
_USE_GGUF = "Set model.name to a GGUF edition of it: a Hugging Face repository or a .gguf file."


@dataclass(frozen=True)
class _Tensor:
    name: str
    file: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    @property
    def quantised(self) -> bool:
        return len(self.shape) == 2 and self.shape[1] % 32 == 0


def check_supported(folder: Path) -> None:
    """Refuse a model that can't be converted; this needs none of its weights."""
    _splitter(_config(folder), _json(folder / "tokenizer.json"))


def convert(folder: Path, target: Path, advance: Callable[[float], None]) -> None:
    """Write the model in `folder` to `target`, calling `advance` with the share that is done."""
    try:
        _convert(folder, target, advance)
    except (KeyError, ValueError, TypeError, IndexError, AttributeError) as error:
        raise UsageError(
            f"The model in {folder} is damaged or incomplete ({error!r}). Fetch it again."
        ) from error


def _convert(folder: Path, target: Path, advance: Callable[[float], None]) -> None:
    config = _config(folder)
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    tensors = [tensor for file in sorted(folder.glob("model*.safetensors")) for tensor in _tensors(file)]
    if not tensors:
        raise UsageError(f"{folder} holds no model*.safetensors file. {_USE_GGUF}")
    writer = gguf.GGUFWriter(target, config["model_type"])
    _add_shape(writer, config)
    _add_tokenizer(writer, config, folder)
    for tensor in tensors:
        name = names.get_name(tensor.name, try_suffixes=(".weight", ".bias"))
        if name is None:
            raise UsageError(f"Arc can't convert the tensor {tensor.name}. {_USE_GGUF}")
        kind = _Q8 if tensor.quantised else gguf.GGMLQuantizationType.F32
        block, block_bytes = gguf.GGML_QUANT_SIZES[kind]
        size = math.prod(tensor.shape) // block * block_bytes
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, tensor in enumerate(tensors, 1):
            writer.write_tensor_data(_encoded(tensor, config))
            advance(done / len(tensors))
    finally:
        writer.close()


def _json(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UsageError(f"The model's {path.name} can't be read ({error}). {_USE_GGUF}") from error
    if not isinstance(found, dict):
        raise UsageError(f"The model's {path.name} is not a JSON object. {_USE_GGUF}")
    return found


def _config(folder: Path) -> dict[str, Any]:
    config = _json(folder / "config.json")
    kind = str(config.get("model_type"))
    if kind not in _ARCHITECTURES:
        raise UsageError(
            f"Arc converts {', '.join(_ARCHITECTURES)} models, and this one is {kind}. {_USE_GGUF}"
        )
    # Newer files keep the rotary settings in a table of their own.
    rotary = config.get("rope_parameters") or {}
    if config.get("rope_scaling") or rotary.get("rope_type", "default") != "default":
        raise UsageError(f"Arc can't convert a model with RoPE scaling. {_USE_GGUF}")
    return {"rope_theta": rotary.get("rope_theta", 10000), **config}


def _splitter(config: dict[str, Any], tokenizer: dict[str, Any]) -> str:
    """llama.cpp's name for the way that this tokenizer splits text; a wrong one garbles silently."""
    steps = [step.get("type") for step in (tokenizer.get("pre_tokenizer") or {}).get("pretokenizers", [])]
    if steps == ["Digits", "ByteLevel"]:
        return "smollm"
    if steps == ["Split", "ByteLevel"] and config["model_type"].startswith("qwen"):
        return "qwen2"
    if steps == ["Split", "ByteLevel"] and config["model_type"] == "smollm3":
        return "llama-bpe"
    raise UsageError(f"Arc converts only the tokenizers of SmolLM and Qwen. {_USE_GGUF}")


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], folder: Path) -> None:
    tokenizer = _json(folder / "tokenizer.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitter(config, tokenizer))
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    # None of these tokenizers begins a text with a token of its own.
    writer.add_add_bos_token(False)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True, n_vocab=len(tokens)).add_to_gguf(writer, quiet=True)


def _tensors(file: Path) -> list[_Tensor]:
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(min(length, _HEADER_BYTES)))
    header.pop("__metadata__", None)
    for entry in header.values():
        if entry["dtype"] not in _STORED_AS:
            raise UsageError(f"Arc can't convert {entry['dtype']} weights. {_USE_GGUF}")
    return [
        _Tensor(name, file, 8 + length + entry["data_offsets"][0], entry["dtype"], tuple(entry["shape"]))
        for name, entry in header.items()
        if not name.endswith("rotary_emb.inv_freq")
    ]


def _encoded(tensor: _Tensor, config: dict[str, Any]) -> NDArray[Any]:
    count = math.prod(tensor.shape)
    stored = np.fromfile(tensor.file, _STORED_AS[tensor.dtype], count, offset=tensor.offset)
    stored = stored.reshape(tensor.shape)
    if config["model_type"] in _ROTATES_NEIGHBOURS and ".q_proj." in tensor.name:
        stored = _interleave(stored, config["num_attention_heads"])
    if config["model_type"] in _ROTATES_NEIGHBOURS and ".k_proj." in tensor.name:
        stored = _interleave(stored, config.get("num_key_value_heads", config["num_attention_heads"]))
    if not tensor.quantised:
        return _floats(stored)
    slices = (stored[row : row + _ROWS_AT_ONCE] for row in range(0, len(stored), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quantize(_floats(rows), _Q8) for rows in slices])


def _floats(stored: NDArray[Any]) -> NDArray[np.float32]:
    if stored.dtype == np.uint16:  # bfloat16 is the upper half of a float32
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float32)


def _interleave(rows: NDArray[Any], heads: int) -> NDArray[Any]:
    """llama.cpp rotates neighbouring rows of a head, where the stored model rotates its two halves."""
    return rows.reshape(heads, 2, -1, *rows.shape[1:]).swapaxes(1, 2).reshape(rows.shape)
