"""Chats with a Llama-family model on an OpenCL device. Each line of a terminal is a prompt; so is all of a pipe."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

os.environ["TRANSFORMERS_VERBOSITY"] = "error"  # It would warn that PyTorch is missing.
if not sys.stderr.isatty():
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

from checkpoint import ChatError, Checkpoint
from engine import Engine
from jinja2 import TemplateError
from safetensors import SafetensorError
from tokenizers.decoders import DecodeStream
from transformers import AutoTokenizer


def positive(text: str) -> int:
    if (value := int(text)) < 1:
        raise ValueError(text)
    return value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="chat", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add(
        "model",
        nargs="?",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help="a folder, or a name on the Hugging Face hub",
    )
    add("--bits", type=int, choices=(16, 8, 4), default=16, help="of the weights")
    add("--capacity", type=positive, default=2048, help="the most tokens in the conversation")
    add("--max-tokens", type=positive, default=512, help="the most tokens in a reply")
    add("--chunk", type=positive, default=32, help="the tokens of a prompt that are read at once")
    add("--system", help="a system prompt, in place of the model's own")
    add("--temperature", type=float, default=0, help="at 0, the likeliest token is taken")
    add("--top-k", type=int, default=0, help="unless 0, only the so many likeliest tokens take part")
    add("--top-p", type=float, default=1, help="of those, only the likeliest that have this share of the probability")
    add("--seed", type=int, default=0, help="of the draws")
    add("--device", default="", help="as for the cleat command")
    add("--engine", type=Path, required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


def prompts() -> Iterator[str]:
    if not sys.stdin.isatty():
        if not (prompt := sys.stdin.buffer.read().decode("utf-8-sig").strip()):
            raise ChatError("the prompt is empty")
        yield prompt
        return
    with contextlib.suppress(EOFError):
        while True:
            if prompt := input("> ").strip():
                yield prompt
    print()


class Chat:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        try:
            self.checkpoint = Checkpoint(arguments.model)
            self.tokenizer = AutoTokenizer.from_pretrained(self.checkpoint.folder)
            if not self.tokenizer.chat_template:
                raise ChatError("it has no chat template; take the version that is tuned for instructions")
        except KeyError as error:
            raise ChatError(f"{arguments.model}: its files lack {error}") from error
        except (ChatError, OSError, SafetensorError, ValueError) as error:
            raise ChatError(f"{arguments.model}: {error}") from error
        self.stop = self.checkpoint.stop_tokens() | {self.tokenizer.eos_token_id} - {None}
        self.messages = [{"role": "system", "content": arguments.system}] if arguments.system else []

    def tokens_for(self, prompt: str) -> list[int]:
        messages = [*self.messages, {"role": "user", "content": prompt}]
        tokens: list[int] = self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)
        if len(tokens) > self.arguments.capacity:
            raise ChatError(
                f"the conversation would have {len(tokens)} tokens, but --capacity is {self.arguments.capacity}"
            )
        return tokens

    def answer(self, engine: Engine, prompt: str, tokens: list[int]) -> str:
        """Prints the reply as it comes, and returns a line about its speed."""
        stream, reply, times = DecodeStream(skip_special_tokens=True), "", [time.perf_counter()]
        for token in engine.generate(tokens, self.stop, self.arguments.max_tokens):
            times.append(time.perf_counter())
            text = "" if token in self.stop else stream.step(self.tokenizer.backend_tokenizer, token) or ""
            print(text, end="", flush=True)
            reply += text
        print()
        self.messages += [{"role": "user", "content": prompt}, {"role": "assistant", "content": reply}]

        count = len(times) - 1
        rate = f", {(count - 1) / (times[-1] - times[1]):.1f} tokens a second" if count > 1 else ""
        limit = "--max-tokens" if count == self.arguments.max_tokens else "--capacity"
        end = "" if token in self.stop else f"; cut off by {limit}"
        return f"{count} tokens on {engine.device}, the first after {times[1] - times[0]:.2f} s{rate}{end}"

    def run(self) -> None:
        names = ("bits", "capacity", "chunk", "temperature", "top_k", "top_p", "seed", "device")
        settings = {name: getattr(self.arguments, name) for name in names}
        # A prompt from a pipe is checked before the long wait.
        piped = [] if sys.stdin.isatty() else list(prompts())
        for prompt in piped:
            self.tokens_for(prompt)
        with contextlib.closing(Engine(self.arguments.engine, self.checkpoint, settings)) as engine:
            for prompt in piped or prompts():
                try:
                    print(self.answer(engine, prompt, self.tokens_for(prompt)), file=sys.stderr)
                except ChatError as error:  # The conversation so far still stands.
                    print(f"chat: {error}", file=sys.stderr)


def main() -> int:
    try:
        Chat(parse_arguments()).run()
    except (ChatError, TemplateError, UnicodeDecodeError) as error:
        print(f"chat: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
