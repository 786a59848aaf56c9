"""Times llama.cpp on the llm rows, beside a CPU device. protocol.py describes how it talks to cleat_bench."""

from __future__ import annotations

import ctypes
import logging
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from protocol import SETTINGS, Fields, Message, leave_for_lack_of, measure, serve

try:
    import gguf
    import llama_cpp
    import numpy as np
    from seeded_llama import Array, prompt, seeded
except ImportError as error:
    leave_for_lack_of(error)


def tensors(fields: Fields) -> Iterator[tuple[str, Array]]:
    width, inner = fields["width"], fields["inner"]
    size = width // fields["heads"]
    shared = size * fields["kv_heads"]

    def interleaved(weights: Array) -> Array:
        """llama.cpp rotates neighbours, where the checkpoint pairs the two halves of a head."""
        return weights.reshape(-1, 2, size // 2, width).swapaxes(1, 2).reshape(weights.shape)

    yield "token_embd", seeded("embed_tokens", fields["words"], width)
    yield "output_norm", 1 + seeded("norm", width)
    for index in range(fields["layers"]):
        block, layer = f"blk.{index}", f"layers.{index}"
        yield f"{block}.attn_norm", 1 + seeded(f"{layer}.input_layernorm", width)
        yield f"{block}.attn_q", interleaved(seeded(f"{layer}.self_attn.q_proj", width, width))
        yield f"{block}.attn_k", interleaved(seeded(f"{layer}.self_attn.k_proj", shared, width))
        yield f"{block}.attn_v", seeded(f"{layer}.self_attn.v_proj", shared, width)
        yield f"{block}.attn_output", seeded(f"{layer}.self_attn.o_proj", width, width)
        yield f"{block}.ffn_norm", 1 + seeded(f"{layer}.post_attention_layernorm", width)
        yield f"{block}.ffn_gate", seeded(f"{layer}.mlp.gate_proj", inner, width)
        yield f"{block}.ffn_up", seeded(f"{layer}.mlp.up_proj", inner, width)
        yield f"{block}.ffn_down", seeded(f"{layer}.mlp.down_proj", width, inner)


def save(fields: Fields, type_name: str, path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("no_vocab")
    writer.add_vocab_size(fields["words"])
    writer.add_context_length(fields["context"])
    writer.add_block_count(fields["layers"])
    writer.add_embedding_length(fields["width"])
    writer.add_feed_forward_length(fields["inner"])
    writer.add_head_count(fields["heads"])
    writer.add_head_count_kv(fields["kv_heads"])
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_rope_freq_base(500000)
    types = gguf.GGMLQuantizationType
    for name, values in tensors(fields):
        stored = types.F32 if values.ndim == 1 else types.Q4_0 if type_name == "q4" else types.F16
        writer.add_tensor(f"{name}.weight", gguf.quantize(values.astype(np.float32), stored), raw_dtype=stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def time_model(model: object, fields: Fields, flash_attention: bool) -> Message:
    settings = llama_cpp.llama_context_default_params()
    settings.n_ctx = settings.n_batch = settings.n_ubatch = fields["context"]
    settings.n_threads = settings.n_threads_batch = SETTINGS.threads
    settings.flash_attn_type = (
        llama_cpp.LLAMA_FLASH_ATTN_TYPE_ENABLED if flash_attention else llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
    )
    context, tokens = llama_cpp.llama_init_from_model(model, settings), prompt(fields).astype(np.int32)

    def read_from(first: int) -> None:
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(context), 0, first, -1)
        pointer = tokens[first:].ctypes.data_as(ctypes.POINTER(ctypes.c_int32))
        if status := llama_cpp.llama_decode(context, llama_cpp.llama_batch_get_one(pointer, len(tokens) - first)):
            raise RuntimeError(f"llama_decode returned {status}")

    with ExitStack() as stack:
        stack.callback(llama_cpp.llama_free, context)
        read_from(0)
        first = len(tokens) - 1 if fields["stage"] == "decode" else 0
        us = measure(lambda: read_from(first), lambda: llama_cpp.llama_synchronize(context))
        data = np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(context, -1), (fields["words"],)).tobytes()
    result = {"name": "logits", "type": "f32", "shape": [fields["words"]], "data": data}
    return {"us": us, "path": "flash attention" if flash_attention else "plain attention", "results": [result]}


def answer(request: Message, _data: list[bytearray]) -> Message:
    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "model.gguf"
        save(request["fields"], request["type"], path)
        model = llama_cpp.llama_model_load_from_file(bytes(path), llama_cpp.llama_model_default_params())
        if not model:
            raise RuntimeError("llama.cpp cannot load the model")
        stack.callback(llama_cpp.llama_model_free, model)
        replies = [time_model(model, request["fields"], flash_attention) for flash_attention in (False, True)]
    return min(replies, key=lambda reply: reply["us"])


if __name__ == "__main__":
    logging.getLogger("llama-cpp-python").setLevel(logging.ERROR)
    llama_cpp.llama_backend_init()
    serve(f"llama.cpp in llama-cpp-python {llama_cpp.__version__}, {SETTINGS.threads} threads", ["llm"], answer)
