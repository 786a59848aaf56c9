"""The chat example, on small models with seeded weights."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from llama_reference import EXAMPLE, Checkpoint, logits_of, relative_error, started
from safetensors.numpy import save_file

ENGINE = Path(os.environ["LLAMA_EXAMPLE"])
WORDS = ["<unknown>", "<user>", "<reply>", *(f"w{i}" for i in range(47))]
TEMPLATE = "{% for message in messages %}<user> {{ message.content }} {% endfor %}<reply>"


def write_model(**changes):
    config = {"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 64, "intermediate_size": 96}
    config |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": len(WORDS)} | changes
    shapes = {"model.embed_tokens.weight": (50, 64), "lm_head.weight": (50, 64), "model.norm.weight": (64,)}
    for layer in ("model.layers.0", "model.layers.1"):
        for name, rows in {"q": 64, "k": 32, "v": 32, "o": 64}.items():
            shapes[f"{layer}.self_attn.{name}_proj.weight"] = (rows, 64)
            if config["model_type"] == "qwen2" and name != "o":
                shapes[f"{layer}.self_attn.{name}_proj.bias"] = (rows,)
        shapes |= {f"{layer}.{name}_layernorm.weight": (64,) for name in ("input", "post_attention")}
        shapes |= {f"{layer}.mlp.{name}_proj.weight": (96, 64) for name in ("gate", "up")}
        shapes[f"{layer}.mlp.down_proj.weight"] = (64, 96)
    random = np.random.default_rng(0)
    weights = {
        name: np.float32(random.normal(0, 1 if len(shape) == 1 else 0.15, shape)) for name, shape in shapes.items()
    }
    vocabulary = {"type": "WordLevel", "unk_token": WORDS[0], "vocab": {word: i for i, word in enumerate(WORDS)}}

    Path("model").mkdir()
    save_file(weights, "model/model.safetensors")
    for name, content in {
        "config": config,
        "tokenizer": {"added_tokens": [], "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": vocabulary},
        "tokenizer_config": {"tokenizer_class": "TokenizersBackend", "chat_template": TEMPLATE},
    }.items():
        Path(f"model/{name}.json").write_text(json.dumps(content))


def chat(prompt, *flags):
    command = [os.environ["CLEAT_CHAT_PYTHON"], "-B", EXAMPLE / "chat.py", "--engine", ENGINE, "model", *flags]
    return subprocess.run(command, input=prompt, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("bits", "changes"),
    [
        (16, {"model_type": "qwen2", "tie_word_embeddings": True}),
        (4, {"model_type": "mistral", "sliding_window": 5}),
    ],
)
def test_logits_are_the_references_after_a_prompt_and_after_a_reply(bits, changes):
    write_model(**changes)
    checkpoint, tokens = Checkpoint("model"), [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5]
    with started(ENGINE, checkpoint, bits) as engine:
        for _ in range(2):
            assert relative_error(engine.logits(tokens), logits_of(checkpoint, tokens, bits)) < 0.01
            tokens += [*engine.generate(tokens, (), 4), 7]


def test_it_answers_a_prompt_from_a_pipe():
    write_model()
    checkpoint, tokens = Checkpoint("model"), [1, 8, 13, 2]
    for _ in range(6):
        tokens.append(int(logits_of(checkpoint, tokens, 4).argmax()))
    result = chat("\N{BYTE ORDER MARK}w5 w10\r\n", "--bits", "4", "--max-tokens", "6", "--chunk", "8")
    assert result.stdout.split() == [WORDS[token] for token in tokens[4:]], result.stderr
    assert "tokens a second; cut off by --max-tokens" in result.stderr


@pytest.mark.parametrize(
    ("changes", "prompt", "message"),
    [
        ({"model_type": "mamba"}, "w1", "its architecture is 'mamba'"),
        ({}, "w1 " * 20, "would have 22 tokens, but --capacity is 16"),
    ],
)
def test_it_refuses_clearly(changes, prompt, message):
    write_model(**changes)
    result = chat(prompt, "--capacity", "16")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
