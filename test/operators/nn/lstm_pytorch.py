"""Writes lstm_pytorch.inc: tiny test cases whose known answers come from PyTorch's nn.LSTM.

Needs `pip install torch`. The tests read the file that it wrote, and do not.
"""

import re
from pathlib import Path

import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

STEPS, STREAMS, INPUTS, CELLS = 3, 2, 2, 3
TARGET = Path(__file__).with_suffix(".inc")


def draw(*shape: int) -> torch.Tensor:
    """Sixteenths, which are short in print and exact in f32."""
    return torch.randint(-12, 13, shape).double() / 16


def operand(slot: str, values: torch.Tensor, kind: str = "f32") -> str:
    shape = ",".join(map(str, values.shape))
    numbers = ",".join(f"{value:.9g}" for value in values.flatten().tolist())
    return f"{slot}={kind}[{shape}]:is[{numbers}]"


def case(bidirectional: bool, projected: int, lengths: list[int]) -> str:
    lstm = torch.nn.LSTM(INPUTS, CELLS, bidirectional=bidirectional, proj_size=projected).double()
    parameters = {name: draw(*value.shape) for name, value in lstm.state_dict().items()}
    lstm.load_state_dict(parameters)
    suffixes = ["_l0", "_l0_reverse"] if bidirectional else ["_l0"]

    def by_direction(name: str) -> torch.Tensor:
        return torch.stack([parameters[name + suffix] for suffix in suffixes])

    def gates(name: str) -> torch.Tensor:
        i, f, g, o = by_direction(name).chunk(4, dim=1)
        return torch.cat([i, o, f, g], dim=1)

    src = draw(STEPS, STREAMS, INPUTS)
    h0, c0 = draw(len(suffixes), STREAMS, projected or CELLS), draw(len(suffixes), STREAMS, CELLS)
    packed, (h, c) = lstm(pack_padded_sequence(src, lengths, enforce_sorted=False), (h0, c0))
    dst = pad_packed_sequence(packed, total_length=STEPS)[0].unflatten(2, (len(suffixes), -1)).transpose(1, 2)

    tensors = {"src": src, "weights": gates("weight_ih"), "recurrence": gates("weight_hh")}
    tensors |= {"bias": torch.cat([gates("bias_ih"), gates("bias_hh")], dim=1), "h0": h0, "c0": c0}
    if projected:
        tensors["projection"] = by_direction("weight_hr")
    tensors |= {"dst": dst, "h": h, "c": c}
    words = [operand(slot, values) for slot, values in tensors.items()]
    if min(lengths) < STEPS:
        words.append(operand("lengths", torch.tensor(lengths), "s32"))
    return " ".join([*words, "direction=bidirectional" if bidirectional else "direction=forward"])


def literal(text: str) -> str:
    """A C++ string over several lines."""
    lines = re.findall(r".{1,115}(?:[, ]|$)", text)
    return "\n".join(f'"{line}"' for line in lines)


def main() -> None:
    torch.manual_seed(1)
    cases = [
        case(bidirectional=False, projected=0, lengths=[STEPS, STEPS]),
        case(bidirectional=False, projected=2, lengths=[STEPS, STEPS]),
        case(bidirectional=True, projected=0, lengths=[2, STEPS]),
        case(bidirectional=True, projected=2, lengths=[STEPS, 1]),
    ]
    header = f"// Written by {Path(__file__).name} with PyTorch {torch.__version__}.\n"
    TARGET.write_text(header + "\n".join(f"{literal(text)},\n" for text in cases))


if __name__ == "__main__":
    main()
