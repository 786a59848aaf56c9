"""Checks a language model in F16 against the CPU provider. It is no part of the tests, as `export` needs PyTorch.

CLEAT_PROVIDER names the plug-in.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnxruntime.transformers import float16

PROMPT = "Why does the sky look blue by day, and red when the sun sets? Answer in two sentences."


def narrow_throughout(model: onnx.ModelProto) -> onnx.ModelProto:
    """PyTorch casts to F32 around each norm. A model converted to F16, as most published ones are, does not."""
    return float16.convert_float_to_float16(model, disable_shape_infer=True, op_block_list=[])


def export(name: str, file: Path) -> None:
    """Also saves the tokens of a prompt beside it."""
    import torch
    import transformers

    class Logits(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float16)

        def forward(self, tokens: torch.Tensor) -> torch.Tensor:
            return self.model(tokens, use_cache=False).logits

    chat = [{"role": "user", "content": PROMPT}]
    tokens = transformers.AutoTokenizer.from_pretrained(name).apply_chat_template(
        chat, add_generation_prompt=True, return_tensors="pt", return_dict=True
    )["input_ids"]
    np.save(file.with_suffix(".npy"), tokens.numpy())
    program = torch.onnx.export(Logits().eval(), (tokens,), input_names=["tokens"], dynamic_shapes=[{1: "length"}])
    onnx.save(narrow_throughout(program.model_proto), file)


def check(file: Path, options: dict[str, str]) -> bool:
    from sessions import left_to_cpu, open_session, subgraphs

    feed = {"tokens": np.load(file.with_suffix(".npy"))}
    session = open_session(file, **options)
    reference = ort.InferenceSession(file, providers=["CPUExecutionProvider"])
    actual, expected = (np.float32(each.run(None, feed)[0][0]) for each in (session, reference))
    agree = actual.argmax(-1) == expected.argmax(-1)
    print(f"{len(subgraphs(session))} subgraphs; left to the CPU: {', '.join(left_to_cpu(session)) or 'nothing'}")
    print(f"The most likely token agrees at {agree.sum()} of {agree.size} positions")
    print(f"Logits of up to {np.abs(expected).max():.1f} differ by at most {np.abs(actual - expected).max():.3f}")
    return bool(agree.all())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["export", "check"])
    parser.add_argument("file", type=Path, help="the ONNX model")
    parser.add_argument("options", nargs="*", metavar="NAME=VALUE", help="the provider's")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    arguments = parser.parse_args()
    if arguments.task == "export":
        export(arguments.model, arguments.file)
    elif not check(arguments.file, dict(option.split("=", 1) for option in arguments.options)):
        sys.exit(1)


if __name__ == "__main__":
    main()
