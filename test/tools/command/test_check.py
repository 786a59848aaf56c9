"""`cleat check`. What it does about a wrong kernel is in device_check.cpp."""

import re
from pathlib import Path

import pytest

from programs import cleat

QUICK = "--filter 'softmax beta=4 --in src=37x1000' --filter reverse"


def test_every_operator_has_a_call() -> None:
    operators = set(re.findall(r"^  (\w+)  ", cleat("ops"), re.MULTILINE))
    calls = cleat("check --list").splitlines()
    assert {call.split()[0] for call in calls} == operators

    in_f16 = {call.split()[0] for call in calls if "=f16" in call}
    assert in_f16 >= {"gemm", "gemm_blockwise", "conv2d", "deconv2d", "attention", "softmax", "layer_norm", "rms_norm"}
    assert {call.split()[0] for call in calls if "--quant" in call} >= {"gemm_lowp", "conv2d", "deconv2d", "softmax"}
    assert not list(Path().iterdir())


def test_the_report_names_the_device_and_each_call_with_its_witness() -> None:
    output = cleat(f"check {QUICK}")
    report = Path("cleat-report.txt").read_text()
    assert output == report + "The report is in cleat-report.txt\n"
    assert report.startswith(cleat("--version").strip())
    assert re.findall(r"\* \d+  (.*)", cleat("devices"))[0] in report
    for title in ("Platform", "Driver", "Extensions", "Compute", "Memory"):
        assert re.search(rf"^{title}: +\w", report, re.MULTILINE)

    call, variant = re.findall(r"\[2/3\] (.*)\n  (\S+): right: against the host\n", report)[0]
    assert f"{variant}: chosen" in cleat(f"explain {call}")
    assert re.search(r"\[3/3\] reverse .*\n  \S+: (right: against variant|not checked: .* declines)", report)
    assert "0 wrong, 0 disputed" in report
    assert not Path("cleat-tuning.json").exists()


def test_a_time_is_a_share_of_a_measured_peak() -> None:
    cleat("check --filter 'kind=sum axes=1 --in src=4096x4096' --report r.txt")
    report = Path("r.txt").read_text()
    peak, multiply_adds = map(float, re.findall(r"Peaks: +([\d.]+) GB/s in a copy; ([\d.]+) GFLOP/s", report)[0])
    time, rate, share = map(float, re.findall(r"([\d.]+) ms, ([\d.]+) GB/s, (\d+)% of the peak of a copy", report)[0])
    assert multiply_adds > 0
    assert rate == pytest.approx(4 * 4096 * 4097 / time / 1e6, rel=0.05, abs=0.06)
    assert share == pytest.approx(100 * rate / peak, rel=0.15, abs=1)


def test_a_broken_kernel_gives_status_1_and_a_tuning_that_avoids_it(monkeypatch: pytest.MonkeyPatch) -> None:
    if "Portable Computing Language" not in re.findall(r"\* .*\n(.*)", cleat("devices"))[0]:
        pytest.skip("only PoCL takes build options from the environment")
    other_call = "softmax --in src=5x77"
    variant, kernel = re.findall(r"(\S+): chosen.*run kernels:\s+(\w+)", cleat(f"explain {other_call}"), re.DOTALL)[0]
    monkeypatch.setenv("POCL_EXTRA_BUILD_FLAGS", f"-D{kernel}=misnamed")

    assert cleat.start("check --filter 'softmax axis=1'").returncode == 1
    assert f"excludes {variant} for softmax" in Path("cleat-report.txt").read_text()
    assert f"{variant}: declined: the tuning excludes it" in cleat(f"explain {other_call} --tuning cleat-tuning.json")


@pytest.mark.parametrize(
    ("flags", "mention"),
    [
        ("--filter nonsense", "no call holds 'nonsense'"),
        ("--report absent/r.txt", "absent/r.txt: cannot write"),
        ("--tuning absent/t.json", "absent/t.json: cannot write"),
        ("--tuning damaged.json", "damaged.json: not valid JSON"),
        ("--report same --tuning ./same", "both the report and the tuning"),
        ("--report ''", "name of a file"),
        ("--device abacus", "no device matches"),
        ("gemm", "unexpected argument"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(flags: str, mention: str) -> None:
    Path("damaged.json").write_text("{")
    cleat.fails(f"check {flags}", mention)
