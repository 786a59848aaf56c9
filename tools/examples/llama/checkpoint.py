"""A Llama-family model as the Hugging Face hub stores it."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
import numpy as np
import numpy.typing as npt
from huggingface_hub import snapshot_download
from safetensors import safe_open

ARCHITECTURES = ("llama", "mistral", "qwen2")


class ChatError(Exception):
    """Its message is for the user."""


def frequencies(config: dict[str, Any], head_size: int) -> list[float]:
    """For each pair of a head, the angle from one position to the next."""
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    plain = rope.get("rope_theta", config.get("rope_theta", 10000.0)) ** -(np.arange(0, head_size, 2) / head_size)
    match rope.get("rope_type", rope.get("type", "default")):
        case "default":
            scaled = plain
        case "linear":
            scaled = plain / rope["factor"]
        case "llama3":  # Slow pairs are slowed by the factor, fast ones are not, and those between are in between.
            turns = rope["original_max_position_embeddings"] * plain / (2 * math.pi)
            kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
            scaled = plain * (kept + (1 - kept) / rope["factor"])
        case other:
            raise ChatError(f"its rotary embedding is of the type '{other}'; known: default, linear, llama3")
    return [float(frequency) for frequency in scaled]


class Checkpoint:
    """`name` is a folder, or else a model on the hub. Its weights are fetched only once its architecture is known."""

    def __init__(self, name: str) -> None:
        self.folder = self.fetch(name, ["config.json"])
        self.config: dict[str, Any] = json.loads((self.folder / "config.json").read_bytes())
        self.network = self.describe_network()
        self.fetch(name, ["*.json", "*.jinja", "merges.txt", "tokenizer.model", "model*.safetensors"])
        self.files: dict[str, Any] = {}
        for path in self.folder.glob("*.safetensors"):
            file: Any = safe_open(path, "numpy")
            self.files.update(dict.fromkeys(file.keys(), file))

    @staticmethod
    def fetch(name: str, patterns: list[str]) -> Path:
        if Path(name).is_dir():
            return Path(name)
        try:
            return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))
        except Exception as error:  # The client passes on the exceptions of whichever HTTP library it uses.
            raise ChatError(f"it is no folder, and cannot be downloaded: {error}") from error

    def describe_network(self) -> dict[str, Any]:
        """In the words of network.hpp."""
        config = self.config
        if (kind := config.get("model_type")) not in ARCHITECTURES:
            raise ChatError(f"its architecture is '{kind}'; known: {', '.join(ARCHITECTURES)}")
        for feature in ("attention_bias", "mlp_bias", "use_sliding_window", "quantization_config"):
            if config.get(feature):
                raise ChatError(f"its configuration has {feature}, which this example lacks")
        if (activation := config.get("hidden_act", "silu")) != "silu":
            raise ChatError(f"its activation is '{activation}'; known: silu")
        heads = config["num_attention_heads"]
        head_size = config.get("head_dim") or config["hidden_size"] // heads
        return {
            "layers": config["num_hidden_layers"],
            "width": config["hidden_size"],
            "heads": heads,
            "kv_heads": config.get("num_key_value_heads") or heads,
            "head_size": head_size,
            "inner": config["intermediate_size"],
            "words": config["vocab_size"],
            "epsilon": config.get("rms_norm_eps", 1e-6),
            "window": (config.get("sliding_window") or 0) if kind == "mistral" else 0,
            "ties_embeddings": config.get("tie_word_embeddings", False),
            "has_qkv_bias": kind == "qwen2",
            "frequencies": frequencies(config, head_size),
        }

    def weight(self, name: str, shape: list[int]) -> npt.NDArray[np.float16]:
        if name not in self.files:
            raise ChatError(f"none of its .safetensors files has {name}")
        stored = self.files[name].get_tensor(name)
        if list(stored.shape) != shape:
            raise ChatError(f"{name} has the shape {list(stored.shape)}, but config.json says {shape}")
        with np.errstate(over="ignore"):
            values: npt.NDArray[np.float16] = stored.astype(np.float16)
        if not np.isfinite(values).all():
            raise ChatError(f"{name} has values that f16 cannot hold")
        return values

    def stop_tokens(self) -> set[int]:
        path = self.folder / "generation_config.json"
        found = (json.loads(path.read_bytes()) if path.exists() else self.config).get("eos_token_id")
        return set([found] if isinstance(found, int) else found or [])
