"""The `model` rows: public architectures from timm and transformers, with seeded weights and inputs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import torch
from torch import nn

Fields = dict[str, Any]

TYPES = {"f32": torch.float32, "f16": torch.float16}
# The root mean square of the differences from float64, over that of the results, as for every peer.
MOST_ERROR = {torch.float32: 1e-4, torch.float16: 2e-2}
# A model type, and what differs from its defaults. Any other name is a model type itself.
CONFIGURATIONS: dict[str, tuple[str, Fields]] = {
    "minilm": ("bert", {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}),
    "distilgpt2": ("gpt2", {"n_layer": 6, "use_cache": False}),
}


class LastHiddenState(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        return self.model(x, attention_mask=mask).last_hidden_state


def from_timm(name: str) -> nn.Module:
    import timm

    model = timm.create_model(name)
    # Untrained, a scale of 0 would hide a whole branch, and batch norms without statistics would let the values fade.
    for parameter in model.parameters():
        if parameter.dim() == 1 and parameter.abs().max() < 1e-4:
            parameter.uniform_(0.1, 0.2)
    norms = [module for module in model.modules() if isinstance(module, nn.BatchNorm2d)]
    model.eval()
    for norm in norms:
        norm.train().momentum = None
    if norms:
        model(torch.randn(4, *model.default_cfg["input_size"]))
    return model


def from_transformers(name: str) -> nn.Module:
    import transformers

    kind, changes = CONFIGURATIONS.get(name, (name, {}))
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **changes))
    for module in list(model.modules()):
        if nn.utils.parametrize.is_parametrized(module, "weight"):  # Or each run would compute it anew.
            nn.utils.parametrize.remove_parametrizations(module, "weight")
    for parameter in model.parameters():  # Or an exporter would drop the biases of 0 and the scales of 1.
        if parameter.dim() == 1:
            parameter += 0.02 * torch.randn_like(parameter)
    return LastHiddenState(model)


class Model:
    """On the host, in the row's type. A row's `size` is the side of its pictures."""

    def __init__(self, fields: Fields, type_name: str) -> None:
        torch.manual_seed(1)
        torch.set_grad_enabled(False)
        self.type, batch = TYPES[type_name], fields["batch"]
        make = {"timm": from_timm, "transformers": from_transformers}[fields["from"]]
        self.module = make(fields["name"]).eval().requires_grad_(False).to(self.type)
        if tokens := fields.get("tokens"):
            lengths = torch.randint(tokens // 2, tokens, (batch, 1))
            self.inputs = [torch.randint(1000, 30000, (batch, tokens)), (torch.arange(tokens) < lengths).long()]
        else:
            side = fields.get("size", 224)
            shape = [fields["samples"]] if "samples" in fields else [3, side, side]
            self.inputs = [torch.randn(batch, *shape).to(self.type)]

    def weight_bytes(self) -> int:
        """Those that a run reads, which leaves out tables of embeddings."""
        layers = (module for module in self.module.modules() if not isinstance(module, nn.Embedding))
        return sum(x.nbytes for layer in layers for x in layer.parameters(recurse=False))

    def reference(self, device: torch.device) -> torch.Tensor:
        """For the first and the last of the batch, in float64. It leaves the module on that device."""
        ends = [x[[0, -1]].to(device, torch.float64 if x.is_floating_point() else x.dtype) for x in self.inputs]
        result: torch.Tensor = self.module.to(device, torch.float64)(*ends).cpu()
        self.module.to(self.type)
        return result


def sets_needed(cache_bytes: int, weight_bytes: int) -> int:
    """As in rotation.hpp."""
    return 3 * cache_bytes // weight_bytes + 1


def checked_error(result: torch.Tensor, reference: torch.Tensor) -> float:
    error = float((result.cpu()[[0, -1]].double() - reference).norm() / reference.norm())
    if not (error <= MOST_ERROR[result.dtype] and result.isfinite().all()):
        raise RuntimeError(f"wrong result: relative error {error:.2g}, over {MOST_ERROR[result.dtype]}, or not finite")
    return error


def export(fields: Fields, type_name: str, path: Path) -> tuple[list[Any], Any, int]:
    """Returns the inputs and the reference as arrays, and the bytes of the weights."""
    torch.set_num_threads(1)  # Others export beside it.
    model = Model(fields, type_name)
    torch.onnx.export(model.module, tuple(model.inputs), path, external_data=False, verbose=False)
    return [x.numpy() for x in model.inputs], model.reference(torch.device("cpu")).numpy(), model.weight_bytes()
