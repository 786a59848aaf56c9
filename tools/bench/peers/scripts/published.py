"""Runs published ONNX models through the provider, beside the CPU provider, and writes their table into the docs."""

import argparse
import os
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from cleat.check_model import Report, _open, check, error_of
from numpy.typing import NDArray
from onnx_models import Arrays, tensor
from published_files import MODELS, Published, sentence

PAGE = Path(__file__).parents[4] / "docs/onnxruntime.md"
BEGIN, END = "<!-- Written by tools/dev models -->\n", "<!-- End of the models -->\n"


def fetch(name: str, folder: Path) -> Path:
    path = folder / f"{name}.onnx"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        MODELS[name].write(partial := folder / f"partial-{name}.onnx")
        partial.rename(path)
    return path


def with_pinned_values(path: Path, model: Published, inputs: Arrays) -> tuple[Path, Arrays]:
    """A copy that takes the CPU provider's values as inputs, where the model pins them or quantizes them dynamically.

    What it computes for the latter becomes outputs, so that it is compared layer by layer.
    """
    copy = onnx.load(path)
    graph = copy.graph
    computed = {name for node in graph.node for name in node.output}
    layers = {node.input[0] for node in graph.node if node.op_type.startswith("DynamicQuantize")} & computed
    names, outputs = sorted(layers | set(model.pinned)), len(graph.output)
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    values = dict(zip(names, ort.InferenceSession(copy.SerializeToString()).run(names, inputs), strict=True))
    del graph.output[outputs:]
    for node in graph.node:
        node.output[:] = [f"own {name}" if name in values else name for name in node.output]
    graph.input.extend(tensor(name, value.dtype.name, value.shape) for name, value in values.items())
    graph.output.extend(onnx.ValueInfoProto(name=f"own {name}") for name in sorted(layers - set(model.pinned)))
    onnx.save(copy, path := path.with_stem(f"{path.stem}-pinned"))
    return path, inputs | values


def measure(model: Published, path: Path, *, compares: bool) -> tuple[Report, float | None]:
    inputs = model.inputs(np.random.default_rng(0))
    report = check(path, inputs)
    if not compares:
        return report, None
    compared = check(*with_pinned_values(path, model, inputs)) if model.pinned else report
    ours, theirs = (model.compared(list(outputs.values())) for outputs in (compared.outputs, compared.cpu_outputs))
    is_finite = all(np.isfinite(output).all() for output in report.outputs.values())
    return report, error_of(ours, theirs) if is_finite else np.inf


def time_lengths(path: Path) -> NDArray[np.float64]:
    """For each length, the milliseconds of its first three runs. The process must be new, so that nothing is cached."""
    os.environ.update(CLEAT_CACHE_DIR="", CUDA_CACHE_DISABLE="1", POCL_KERNEL_CACHE="0")
    session, random = _open(path, {}), np.random.default_rng(0)

    def milliseconds(inputs: Arrays) -> float:
        start = time.perf_counter()
        session.run(None, inputs)
        return (time.perf_counter() - start) * 1e3

    sentences = [sentence(random, length) for length in random.permutation(range(5, 505, 5))]
    return np.array([[milliseconds(one) for _ in range(3)] for one in sentences])


def report_new_lengths(path: Path) -> None:
    """Prints how much longer the first run of each length takes than the second.

    Each length has its median over several processes, so that a hiccup of the machine is not taken for its cost.
    """
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        times = np.array(list(processes.map(time_lengths, [path] * 5)))
    for title, run in ("A new length", 0), ("The noise: a third run", 2):
        extras = times[..., run] - times[..., 1]
        typical = np.sort(np.median(extras, axis=0))
        longest = ", ".join(f"{one:,.1f}" for one in typical[-6:])
        print(f"{title} takes {np.median(typical):.1f} ms more than the second in the median. The longest: {longest}")
        print(f"  Past 10 ms in each process: {', '.join(map(str, (extras > 10).sum(axis=1)))}")


def write_table(device: str, table: str) -> None:
    """Those of other devices stay."""
    before, written, after = re.split(f"{BEGIN}|{END}", PAGE.read_text())
    tables = dict(re.findall(r"^On (.+):\n\n((?:\|.*\n)+)", written, re.MULTILINE)) | {device: table + "\n"}
    written = "".join(f"\nOn {name}:\n\n{rows}" for name, rows in tables.items())
    PAGE.write_text(f"{before}{BEGIN}{written}\n{END}{after}")


def main() -> None:
    parser = argparse.ArgumentParser("tools/dev models", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only print these, of {', '.join(MODELS)}")
    parser.add_argument("--folder", type=Path, required=True, help="where the files are kept")
    parser.add_argument("--seeded-weights", action="store_true", help="the folder's files have such, so give no errors")
    parser.add_argument("--lengths", action="store_true", help="only time new lengths of MiniLM, with empty caches")
    arguments = parser.parse_args()
    if arguments.lengths:
        report_new_lengths(fetch("minilm", arguments.folder))
        return
    if unknown := set(arguments.names) - MODELS.keys():
        parser.error(f"no model is named {', '.join(sorted(unknown))}")

    lines = [
        "| Model | Subgraphs | Nodes on the CPU | Launches | Error | cleat | CPU provider |",
        "|---" + "|--:" * 6 + "|",
    ]
    print(*lines, sep="\n")
    failed = []
    for name in arguments.names or MODELS:
        model = MODELS[name]
        report, error = measure(model, fetch(name, arguments.folder), compares=not arguments.seeded_weights)
        times = (f"{seconds * 1e3:,.2f} ms" for seconds in (report.seconds, report.cpu_seconds))
        cells = (
            name,
            report.subgraphs,
            report.nodes_on_cpu,
            f"{report.launches:,}",
            "" if error is None else f"{error:.0e}",
            *times,
        )
        lines.append(f"| {' | '.join(map(str, cells))} |")
        print(lines[-1], flush=True)
        if (report.subgraphs, report.nodes_on_cpu) != (1, 0) or (error or 0) > model.tolerance:
            failed.append(name)
    if failed:
        sys.exit(f"Not whole, or not in agreement: {', '.join(failed)}")
    if not arguments.names:
        (device,) = re.findall(r"^on (.+): subgraphs", report.summary[0])
        write_table(device, "\n".join(lines))


if __name__ == "__main__":
    main()
