"""A Llama-family decoder in float64. Run as a program, with PyTorch, it checks the chat example on a real model."""

import argparse
import contextlib
import sys
from pathlib import Path

import numpy as np

EXAMPLE = Path(__file__).parents[3] / "tools/examples/llama"
sys.path.insert(0, str(EXAMPLE))

from checkpoint import Checkpoint  # noqa: E402
from engine import Engine  # noqa: E402

GREEDY = {"capacity": 128, "chunk": 8, "temperature": 0, "top_k": 0, "top_p": 1, "seed": 0, "device": ""}


def started(program, checkpoint, bits):
    return contextlib.closing(Engine(program, checkpoint, GREEDY | {"bits": bits}))


def quantized(matrix, bits):
    """In each block of 32, the value of largest magnitude takes the lowest code."""
    blocks, middle = np.float32(matrix).reshape(-1, 32), 2 ** (bits - 1)
    largest = np.take_along_axis(blocks, np.abs(blocks).argmax(-1)[:, None], -1)
    scales = np.float32(np.float16(largest / -middle))
    codes = np.clip(np.rint(blocks / np.where(scales == 0, 1, scales)), -middle, middle - 1)
    return np.float64(codes * scales).reshape(matrix.shape)


def logits_of(checkpoint, tokens, bits):
    """For the token that would follow."""
    network, count = checkpoint.network, len(tokens)
    size, group = network["head_size"], network["heads"] // network["kv_heads"]
    turns = np.exp(1j * np.outer(np.arange(count), network["frequencies"]))
    behind = np.subtract.outer(np.arange(count), np.arange(count))
    seen = (behind >= 0) & (behind < (network["window"] or count))

    def weight(name):
        values = np.float64(np.float16(checkpoint.files[name].get_tensor(name)))
        return quantized(values, bits) if bits < 16 and values.ndim == 2 else values

    def norm(name, x):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + network["epsilon"]) * weight(f"{name}.weight")

    def linear(name, x):
        return x @ weight(f"{name}.weight").T + (weight(f"{name}.bias") if f"{name}.bias" in checkpoint.files else 0)

    def turned(heads):
        pairs = (heads[..., : size // 2] + 1j * heads[..., size // 2 :]) * turns
        return np.concatenate([pairs.real, pairs.imag], -1)

    x = weight("model.embed_tokens.weight")[tokens]
    for layer in (f"model.layers.{i}" for i in range(network["layers"])):
        y = norm(f"{layer}.input_layernorm", x)
        q, k, v = (linear(f"{layer}.self_attn.{n}_proj", y).reshape(count, -1, size).swapaxes(0, 1) for n in "qkv")
        scores = np.where(seen, turned(q) @ turned(k).repeat(group, 0).swapaxes(1, 2) / np.sqrt(size), -np.inf)
        shares = np.exp(scores - scores.max(-1, keepdims=True))
        heads = shares / shares.sum(-1, keepdims=True) @ v.repeat(group, 0)
        x = x + linear(f"{layer}.self_attn.o_proj", heads.swapaxes(0, 1).reshape(count, -1))
        y = norm(f"{layer}.post_attention_layernorm", x)
        gate = linear(f"{layer}.mlp.gate_proj", y)
        x = x + linear(f"{layer}.mlp.down_proj", gate / (1 + np.exp(-gate)) * linear(f"{layer}.mlp.up_proj", y))
    return linear("model.embed_tokens" if network["ties_embeddings"] else "lm_head", norm("model.norm", x[-1]))


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def main():
    import torch
    import transformers

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", type=Path, help="build/tools/examples/llama/llama")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    checkpoint = Checkpoint(arguments.model)
    chat = [{"role": "user", "content": "Why does the sky look blue by day, and red when the sun sets?"}]
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
    model = transformers.AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=torch.float32)
    expected = model.generate(torch.tensor([prompt]), max_new_tokens=32, do_sample=False)[0, len(prompt) :].tolist()
    with started(arguments.engine, checkpoint, 16) as engine:
        agrees = list(engine.generate(prompt, checkpoint.stop_tokens(), 32)) == expected
    with started(arguments.engine, checkpoint, 4) as engine:
        error = relative_error(engine.logits(prompt), logits_of(checkpoint, prompt, 4))
    print(f"In 16 bits, {len(expected)} greedy tokens {'are' if agrees else 'are not'} those of transformers")
    print(f"In 4 bits, the logits differ from the reference's by {error:.1e} of their norm")
    return 0 if agrees and error < 0.01 else 1


if __name__ == "__main__":
    sys.exit(main())
