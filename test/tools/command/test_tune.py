"""`cleat tune`, and the file that it writes. Which variant is fastest is never asserted."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from programs import cleat, compute

ROOT = Path(__file__).parents[3]
SAMPLE = ROOT / "test/helpers/select/tuning_v1.json"
BENCHMARK = ROOT / "tools/bench/workloads.json"
PAGE = (ROOT / "docs/tuning.md").read_text()
SOFTMAX = "softmax --in src=3x37"
SOFTMAX_CALL = "softmax dst=f32[3,37] src=f32[3,37]"


def entries(path: str | Path = "t.json") -> list[dict[str, str]]:
    return list(json.loads(Path(path).read_text())["entries"])


def write_tuning(*chosen: dict[str, str]) -> None:
    Path("t.json").write_text(json.dumps({"format": "cleat-tuning", "version": 1, "entries": chosen}))


def device_name() -> str:
    return cleat(f"explain {SOFTMAX}").splitlines()[0].removeprefix("softmax on ")


def test_the_commands_of_the_page() -> None:
    Path("build").mkdir()
    Path("build/cleat").symlink_to(os.environ["CLEAT_COMMAND"])
    Path("tools").symlink_to(ROOT / "tools")
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL))
    output = subprocess.run(["bash", "-euc", script], check=True, stdout=subprocess.PIPE, text=True).stdout

    assert "[2/2] softmax --in src=8x100" in output
    assert "conv2d/3x3-56/f16/b64" in output
    assert "WRONG" not in output
    assert output.count("(default)") == 3
    assert re.search(r"gpu-64x64 +[\d.]+ [um]s", output)
    assert re.search(r"mma-64x64 +skipped", output)
    assert len(entries("tuning.json")) == output.count("  chose ")
    assert re.search(": tuned|no entry for softmax", output)


def test_the_file_of_the_page_names_the_call_of_the_page() -> None:
    Path("t.json").write_text(re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)[0])
    write_tuning(entries()[0] | {"device": device_name()})
    line = re.findall("^gemm .*", PAGE, re.MULTILINE)[0]
    assert "gpu-64x64: tuned" in cleat(f"explain {line} --tuning t.json")


@pytest.mark.parametrize(
    "call",
    [
        "softmax dst=f32[3,37]:strides[40,1]:alignment[4] src=f16[3,37]:strides[0,1] beta=2",
        "gemm_lowp a=u8[1,8]:quantized:zero-point b=s8[8,5]:per-axis:constant dst=s8[1,5]:quantized",
        "gemm_lowp a=u8[1,8]:quantized b=s8[8,5]:quantized bias=s32[5]:quantized dst=s8[1,5]:quantized",
        "softmax dst=f32[1,3,2,2]:channels-last src=f32[1,3,2,2]",
    ],
)
def test_a_recorded_call_is_tuned_once_and_under_its_own_name(call: str) -> None:
    Path("calls.txt").write_text(f"{call}\n{call}\n")
    write_tuning({"device": device_name(), "call": call, "variant": "retired"})
    output = cleat("tune --workloads calls.txt --tuning t.json")
    assert f"[1/1] {call}" in output
    assert "WRONG" not in output
    assert all(entry["call"] == call and entry["variant"] != "retired" for entry in entries())


def test_merging_replaces_only_the_entry_of_this_call_and_device() -> None:
    stale = {"device": device_name(), "call": SOFTMAX_CALL, "variant": "retired"}
    write_tuning(*entries(SAMPLE), stale)
    chosen = re.findall(r"  chose (\S+):", cleat(f"tune {SOFTMAX} --tuning t.json"))
    expected = entries(SAMPLE) + [stale | {"variant": variant} for variant in chosen]
    assert sorted(entries(), key=str) == sorted(expected, key=str)
    assert os.listdir() == ["t.json"]


def test_run_and_explain_take_the_tuned_variant() -> None:
    write_tuning({"device": device_name(), "call": SOFTMAX_CALL, "variant": "gpu-split"})
    assert "gpu-split: tuned" in cleat(f"explain {SOFTMAX} --tuning t.json")
    assert "cpu: forced" in cleat(f"explain {SOFTMAX} --tuning t.json --variant cpu")

    # The order of a sum shows in the last bit of only some rows.
    sources = np.random.default_rng(0).normal(size=(4, 3, 37)).astype(np.float32)
    tuned, split, cpu = (
        [compute(f"softmax {flag}", src=src) for src in sources]
        for flag in ("--tuning t.json", "--variant gpu-split", "--variant cpu")
    )
    assert np.array_equal(tuned, split)
    assert not np.array_equal(tuned, cpu)


def test_rows_of_the_benchmark_format_are_tuned() -> None:
    case = {"name": "short", "op": "softmax", "shape": [3, 37], "axis": 1}
    Path("w.json").write_text("\ufeff" + json.dumps({"memory_bound": {"types": ["f16", "f32"], "cases": [case]}}))
    write_tuning({"device": device_name(), "call": f"{SOFTMAX_CALL} axis=1", "variant": "retired"})
    output = cleat("tune --workloads w.json --filter f32 --tuning t.json")
    assert "[1/1] memory_bound/short/f32" in output
    assert "retired" not in Path("t.json").read_text()


def test_a_workload_too_large_for_the_device_does_not_stop_the_others(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")
    if "Portable Computing Language" not in cleat("devices").partition("*")[2].splitlines()[1]:
        pytest.skip("only PoCL can be told to have little memory")
    Path("w.txt").write_text(f"softmax --in src=50000000x37\n{SOFTMAX}\n")
    result = cleat.start("tune --workloads w.txt --tuning t.json")
    assert result.returncode == 1
    assert "1 of 2 workloads could not be run" in result.stderr
    assert "(default)" in result.stdout.partition("[2/2]")[2]


def test_every_operator_row_of_the_benchmark_is_a_valid_call() -> None:
    families = json.loads(BENCHMARK.read_text())
    expected = {
        f"{name}/{case['name']}"
        for name, family in families.items()
        if name not in ("about", "vision", "network", "model", "llm", "llm_provider", "provider", "provider_no_io")
        for case in family["cases"]
    }
    names = cleat(f"tune --workloads '{BENCHMARK}' --list").splitlines()
    assert {"/".join(name.split("/")[:2]) for name in names} == expected


def test_a_list_as_people_save_it() -> None:
    np.save("my input.npy", np.zeros((2, 3), np.float32))
    lines = [f"cleat explain {SOFTMAX}", 'softmax\taxis=0 --in "src=my input.npy" # columns']
    Path("w.txt").write_bytes(f"\ufeff# Two calls\r\n\r\n  {lines[0]} \r\n{lines[1]}".encode())
    assert cleat("tune --workloads w.txt --list").splitlines() == lines


@pytest.mark.parametrize("name", ["-a b=c,d.JSON", os.fsdecode(b"\xff")])
def test_a_tuning_as_people_save_it(name: str) -> None:
    write_tuning({"device": device_name(), "call": SOFTMAX_CALL, "variant": "gpu-split"})
    text = json.dumps(json.loads(Path("t.json").read_text()), indent="\t")
    Path(name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert "gpu-split: tuned" in cleat(f"explain {SOFTMAX} '--tuning={name}'")


def test_a_tuning_is_left_alone_on_a_full_disk() -> None:
    Path("t.json").write_text(SAMPLE.read_text())
    cleat.fails(f"tune {SOFTMAX} --tuning t.json", "t.json: writing failed", status=1, file_size=100)
    assert Path("t.json").read_text() == SAMPLE.read_text()


DAMAGED_TUNINGS = {
    "": "not valid JSON",
    SAMPLE.read_text()[:200]: "line 5",
    SAMPLE.read_text().replace('"version": 1', '"version": 3'): "version 3 is from a later release",
    '{"gemm": {}}': "not a tuning file",
    "[" * (4 << 20): "not valid JSON",
    " " * (5 << 20): "at most",
}


@pytest.mark.parametrize(("text", "cause"), DAMAGED_TUNINGS.items(), ids=range(len(DAMAGED_TUNINGS)))
def test_a_damaged_tuning_is_refused_and_left_alone(text: str, cause: str) -> None:
    Path("t.json").write_text(text)
    np.save("x.npy", np.zeros(3, np.float32))
    for line in (f"tune {SOFTMAX}", f"explain {SOFTMAX}", "run softmax --in src=x.npy --out dst=y.npy"):
        cleat.fails(f"{line} --tuning t.json", "t.json: ", cause, small=True)
    assert Path("t.json").read_text() == text


def gemm_row(**sizes: object) -> str:
    return json.dumps({"gemm": {"types": ["f32"], "cases": [{"name": "x", "m": 8, "n": 8} | sizes]}})


DAMAGED_WORKLOADS = {
    "# nothing\n": "no workload",
    f"{SOFTMAX}\n\nsofmax --in src=3\n": "line 3: unknown operator 'sofmax'",
    f"{SOFTMAX} --constnat src": "did you mean '--constant'?",
    "gemm --in a=2x3 --in b=2x3": "line 1: gemm",
    "gemm a=f32[2,3] b=f32[2,3] dst=f32[2,3]": "line 1: gemm",
    "softmax src=f32[3]:constnat": "line 1: expected TYPE[SHAPE] and its marks, got 'f32[3]:constnat'",
    "s\0o\0": "UTF-8",
    "#" * (2 << 20): "at most",
    '{"gemm": ': "parse error",
    '{"gemm": {"x": ' + "[" * 400_000 + "]" * 400_000 + "}}": "nested",
    json.dumps({"gemm": {"types": ["f32"] * 999, "batches": [1] * 999, "cases": [{}] * 999}}): "at most 10000 rows",
    json.dumps({"gemm": {"x": [0] * 200_000, "batches": [1] * 9999, "cases": [{"name": "x"}]}}): "bytes in all",
    gemm_row(op="softmax", axis=0, shape=[1] * 9): '"shape" has 9 axes',
    gemm_row(): 'gemm/x/f32: "k" is missing',
    gemm_row(k=1.5): '"k" takes whole numbers',
    gemm_row(k=2**40): '"k" takes whole numbers',
    gemm_row(k=8, op="unary"): "no rows for 'unary'",
}


@pytest.mark.parametrize(("text", "cause"), DAMAGED_WORKLOADS.items(), ids=range(len(DAMAGED_WORKLOADS)))
def test_damaged_workloads_are_refused_before_any_search(text: str, cause: str) -> None:
    Path("w").write_text(text)
    cleat.fails("tune --workloads w --tuning t.json", "w: ", cause, small=True)


MISTAKES = {
    "tune --tuning t.json": "OP or --workloads is required",
    f"tune {SOFTMAX}": "--tuning FILE is required",
    f"tune {SOFTMAX} --tuning absent/t.json": "absent/t.json: cannot write",
    f"tune {SOFTMAX} --tuning .": "Is a directory",
    f"tune {SOFTMAX} --workloads w.txt --tuning t.json": "excludes",
    "tune w.txt --tuning t.json": "write --workloads w.txt",
    "tune --workloads absent.txt --tuning t.json": "absent.txt: No such file",
    "tune --workloads w.txt --filter gemm --tuning t.json": "no workload's name holds 'gemm'",
    f"explain {SOFTMAX} --tuning absent.json": "absent.json: No such file",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_mistake(line: str) -> None:
    Path("w.txt").write_text(SOFTMAX)
    cleat.fails(line, MISTAKES[line], small=True)
