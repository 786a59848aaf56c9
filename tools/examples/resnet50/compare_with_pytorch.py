"""Checks the resnet50 example's logits against PyTorch's on the same input.

Needs `pip install torch transformers`. For instance:

    tools/dev demo --save-input input.npy --save-logits logits.npy
    python tools/examples/resnet50/compare_with_pytorch.py input.npy logits.npy
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import ResNetForImageClassification

TOLERANCE = 1e-3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("input", type=Path, help="from --save-input")
    parser.add_argument("logits", type=Path, help="from --save-logits, in f32")
    parser.add_argument("--model", default="microsoft/resnet-50", help="a name or a folder; default: %(default)s")
    arguments = parser.parse_args()

    pictures, ours = np.load(arguments.input), np.load(arguments.logits)
    model = ResNetForImageClassification.from_pretrained(arguments.model).eval()
    with torch.no_grad():
        theirs = model(torch.from_numpy(pictures)).logits.numpy()
    if ours.shape != theirs.shape:
        sys.exit(f"{arguments.logits} has shape {ours.shape}; PyTorch's logits have {theirs.shape}")

    difference = np.abs(ours - theirs).max()
    print(f"The logits, up to {np.abs(theirs).max():.1f} in size, differ from PyTorch's by at most {difference:.1e}.")
    if not difference <= TOLERANCE:
        sys.exit(f"That is more than {TOLERANCE:.0e}.")


if __name__ == "__main__":
    main()
