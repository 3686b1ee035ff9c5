"""A language model of one layer and random weights, which the real engine runs."""

import json

import numpy as np

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def tiny_model(kind="llama", template=TEMPLATE):
    """The files of a one-layer model in bfloat16, and its weights as floats."""
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    tokens = ["<|im_start|>", "<|im_end|>", *map(chr, [*plain, *range(256, 324)]), "ab"]
    layer = {f"self_attn.{part}_proj.weight": (64, 64) for part in "qkvo"}
    layer |= {f"mlp.{part}_proj.weight": (64, 64) for part in ("gate", "up", "down")}
    layer |= {"input_layernorm.weight": (64,), "post_attention_layernorm.weight": (64,)}
    layer |= {f"self_attn.{part}_proj.bias": (64,) for part in "qkv" if kind == "qwen2"}
    layer |= {f"self_attn.{part}_norm.weight": (32,) for part in "qk" if kind == "qwen3"}
    shapes = {f"model.layers.0.{name}": shape for name, shape in layer.items()}
    shapes |= {"model.embed_tokens.weight": (300, 64), "model.norm.weight": (64,)}
    random, header, data, weights = np.random.default_rng(1), {}, b"", {}
    for name, shape in shapes.items():
        weights[name] = random.uniform(-1, 1, shape).astype("<f4")
        stored = (weights[name].view("<u4") >> 16).astype("<u2").tobytes()
        header[name] = {"dtype": "BF16", "shape": shape, "data_offsets": [len(data), len(data) + len(stored)]}
        data += stored
    steps = ["Digits" if kind == "llama" else "Split", "ByteLevel"]
    described = {
        "config.json": {
            "model_type": kind,
            "vocab_size": 300,
            "hidden_size": 64,
            "intermediate_size": 64,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "max_position_embeddings": 4096,
            "rms_norm_eps": 1e-5,
            "bos_token_id": 0,
            "eos_token_id": 1,
        },
        "tokenizer.json": {
            "pre_tokenizer": {"pretokenizers": [{"type": step} for step in steps]},
            "added_tokens": [{"id": n, "content": tokens[n], "special": True} for n in (0, 1)],
            "model": {"vocab": {token: n for n, token in enumerate(tokens)}, "merges": ["a b"]},
        },
        "tokenizer_config.json": {"chat_template": template},
    }
    files = {name: json.dumps(value).encode() for name, value in described.items()}
    head = json.dumps(header).encode()
    return {**files, "model.safetensors": len(head).to_bytes(8, "little") + head + data}, weights


def save(files, folder):
    folder.mkdir(exist_ok=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return str(folder)
