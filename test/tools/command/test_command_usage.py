"""How the `cleat` command answers mistakes."""

import numpy as np
import pytest

from programs import cleat

IN, OUT = "--in src=x.npy", "--out dst=y.npy"
QUANTIZE = f"run copy {IN} {OUT} --type dst=u8 --quant"

MISTAKES = {
    "": "subcommand is required",
    "rnu softmax": "did you mean 'run'?",
    "device": "did you mean 'devices'?",
    "frobnicate": "expected one of devices, ops, run, explain",
    "ops gemm extra": "unexpected argument 'extra'",
    "ops sofmax": "softmax",
    "run": "OP is required",
    f"run sofmax {IN} {OUT}": "softmax",
    f"run softmax axsi=1 {IN} {OUT}": "'axis'",
    f"run softmax axis {IN} {OUT}": "expected OPTION=VALUE, got 'axis'",
    f"run softmax axis=one {IN} {OUT}": "'one'",
    f"run softmax axis=2 {IN} {OUT}": "axis",
    f"run softmax {IN}": "--out is required",
    f"run softmax {OUT}": "src",
    f"run softmax {IN} --otu dst=y.npy": "did you mean '--out'?",
    f"run softmax --input src=x.npy {OUT}": "did you mean '--in'?",
    f"run softmax {IN} {OUT} --varient=cpu": "did you mean '--variant'?",
    f"run softmax --in x.npy {OUT}": "expected --in SLOT=FILE, got 'x.npy'",
    f"run softmax {IN} --out dst=": "expected --out SLOT=FILE, got 'dst='",
    f"run softmax {IN} {IN} {OUT}": "names the slot 'src' twice",
    f"run softmax --in scr=x.npy {OUT}": "src",
    f"run softmax --in a_very_long_slot_name=x.npy {OUT}": "a_very_long_slot_name",
    f"run softmax {IN} --out dts=y.npy": "did you mean 'dst'?",
    f"run softmax {IN} --in dst=x.npy {OUT}": "'dst' is an output of softmax",
    f"run softmax {IN} {OUT} --type dts=f16": "did you mean 'dst'?",
    f"run softmax {IN} {OUT} --type src=float": "float",
    f"run softmax {IN} {OUT} --type dst=s32": "s32",
    f"run gemm --in a=x.npy --in b=x.npy {OUT}": "[2,3]",
    f"run softmax --in src=2,3 {OUT}": "2,3: No such file",
    f"run fill shape=2 value=300 {OUT} --type dst=u8": "300",
    f"run fill shape=100000,100000 {OUT}": "elements",
    f"run pool2d --in src=image.npy {OUT} --out indices=./y.npy": "named for two outputs",
    f"run concatenate {IN} {OUT}": "src0",
    f"run concatenate --in src0=x.npy --in src2=x.npy {OUT}": "src1",
    f"run resize scales=1,big {IN} {OUT}": "'big'",
    f"run lstm activations=sigmoid,tnah,tanh {IN} {OUT}": "did you mean 'tanh'?",
    f"{QUANTIZE} 0.5,3": "expected --quant SLOT=SCALE,ZERO, got '0.5,3'",
    f"{QUANTIZE} dts=0.5": "did you mean 'dst'?",
    f"{QUANTIZE} dst=0.5 --quant dst=1": "--quant names the slot 'dst' twice",
    f"{QUANTIZE} dst=half": "--quant dst: 'half' is not a scale",
    f"{QUANTIZE} dst=0.5,": "'' is not a zero point",
    f"{QUANTIZE} dst=0.5,1.5": "'1.5' is not a zero point",
    f"{QUANTIZE} dst=0.5,4294967296": "'4294967296' is not a zero point",
    f"{QUANTIZE} dst=0.5,256": "256",
    f"{QUANTIZE} dst=0": "scale",
    f"{QUANTIZE} dst=nan": "scale",
    f"{QUANTIZE} dst=1:2": "a list needs its axis",
    f"{QUANTIZE} dst=1:2@x": "'x' is not an axis",
    f"{QUANTIZE} dst=1:2@1": "scale",
    f"{QUANTIZE} dst=1:2@5": "axis",
    f"{QUANTIZE} dst=absent.npy@0": "absent.npy: No such file",
    f"{QUANTIZE} dst=x.npy@0": "x.npy: expected a list of values, got f32[2,3]",
    f"{QUANTIZE} src=0.5": "f32",
    "explain softmax --in src=2,,3": "2,,3: neither a file nor a shape",
    "explain softmax --in src=2,-3": "-3",
    "explain softmax --in src=100000x100000": "elements",
    "explain softmax --in src=2,3 --constant dst": "--constant: this call has no input 'dst'",
    "explain softmax --in src=2,3 --channels-last scr": "did you mean 'src'?",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_mistake(line: str) -> None:
    np.save("x.npy", np.zeros((2, 3), np.float32))
    np.save("image.npy", np.zeros((1, 1, 2, 2), np.float32))
    cleat.fails(line, MISTAKES[line], small=True)


@pytest.mark.parametrize(
    ("subcommand", "mention"),
    [
        ("", "Exit status"),
        ("run", "--type SLOT=TYPE"),
        ("run", "[,ZEROS]@AXIS"),
        ("explain", "--channels-last"),
        ("devices", "CLEAT_DEVICE"),
    ],
)
def test_help(subcommand: str, mention: str) -> None:
    assert mention in cleat(f"{subcommand} --help")
