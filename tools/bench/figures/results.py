"""The benchmark's results for one device, read from its JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

TIMES = "\N{MULTIPLICATION SIGN}"
PEER_NAMES = {
    "clblast": "CLBlast",
    "onnxruntime": "ONNX Runtime",
    "openblas": "OpenBLAS",
    "opencv": "OpenCV",
    "pytorch": "PyTorch",
    "sequence": "Sequence",
}
# What PyTorch calls on a GPU, by family.
CUDA_LIBRARIES = {"gemm": "cuBLAS", "gemm_random": "cuBLAS", "conv2d": "cuDNN", "deconv2d": "cuDNN", "lstm": "cuDNN"}
# A row is judged by the fastest of these that ran it. The others are bounds, or ours, or on other hardware.
RIVALS = ("cuBLAS", "cuDNN", "CLBlast", "llama.cpp", "ONNX Runtime", "OpenBLAS", "OpenCV", "PyTorch", "torch.compile")
# People run models, so these families come first.
WHOLE_MODELS = ("model", "llm", "llm_provider", "provider", "network")


class InputError(Exception):
    pass


def duration(us: float) -> str:
    value, unit = (us, "µs") if us < 1e4 else (us / 1e3, "ms")
    return f"{value:,.{1 if value < 100 else 0}f} {unit}"


@dataclass(frozen=True)
class Row:
    name: str  # Such as `conv2d/3x3-56/f16/b64`.
    us: float
    ratios: dict[str, float]  # By peer: its time over ours.
    errors: dict[str, float]  # Ours, under "cleat", and the peers'.
    launches: int  # Of a model; otherwise 0.
    memory: float  # What a language model holds, over its weights, caches and arena; otherwise 0.
    unaligned: bool  # A product that cuBLAS cannot align, which would lift the mean of the others.

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    @property
    def place(self) -> int:
        return WHOLE_MODELS.index(self.family) if self.family in WHOLE_MODELS else len(WHOLE_MODELS)

    @property
    def case(self) -> str:
        """The name without the family."""
        return self.name.partition("/")[2]

    @property
    def type(self) -> str:
        return "".join(self.name.split("/")[2:3])

    @property
    def group(self) -> str:
        """The mean that it counts in, such as `conv2d/f16` or `gemm/f16, unaligned`."""
        return f"{self.family}/{self.type}".rstrip("/") + (", unaligned" if self.unaligned else "")


class Ratio(NamedTuple):
    row: Row
    peer: str
    value: float


@dataclass(frozen=True)
class Series:
    """One ratio for each of some rows."""

    ratios: list[Ratio]

    @staticmethod
    def of(rows: Iterable[Row], *peers: str) -> Series:
        """Each row beside the fastest of these peers. A row that none of them ran is left out."""
        by_row = ([Ratio(row, peer, row.ratios[peer]) for peer in peers if peer in row.ratios] for row in rows)
        return Series([min(ratios, key=lambda ratio: ratio.value) for ratios in by_row if ratios])

    @property
    def peers(self) -> str:
        return ", ".join(dict.fromkeys(ratio.peer for ratio in self.ratios))

    @property
    def mean(self) -> float:
        return geometric_mean(ratio.value for ratio in self.ratios)

    @property
    def lowest(self) -> Ratio:
        return min(self.ratios, key=lambda ratio: ratio.value)

    def split(self, key: Callable[[Row], str]) -> dict[str, Series]:
        parts: dict[str, Series] = {}
        for ratio in self.ratios:
            parts.setdefault(key(ratio.row), Series([])).ratios.append(ratio)
        return parts


@dataclass
class Results:
    kind: str  # "GPU" or "CPU".
    device: str = ""
    driver: str = ""
    cache_bytes: int = 0
    commits: set[str] = field(default_factory=set)
    peers: dict[str, str] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)
    # Figures that are no time beside a peer's: each is a value and what it compares with.
    others: dict[str, tuple[str, str]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def beside_rivals(self) -> Series:
        return Series.of(self.rows.values(), *RIVALS)

    def add_run(self, run: dict[str, Any]) -> None:
        """Its rows replace those of earlier runs. Forced variants are left out."""
        if self.device and (self.device, self.driver) != (run["device"], run["driver"]):
            raise ValueError(f"it is from {run['device']} with driver {run['driver']}, unlike the files before it")
        if run.get("kind", self.kind) != self.kind:
            raise ValueError(f"it is from a {run['kind']}, not a {self.kind}")
        if run.get("tuned"):
            raise ValueError("it is from a run with a tuning file, and the docs give the built-in choices")
        if run["cache_bytes"] == 0:
            raise ValueError("it is from a run that let operands stay in the cache")
        self.device, self.driver, self.cache_bytes = run["device"], run["driver"], run["cache_bytes"]
        self.commits.add(run["commit"])
        self.peers |= {peer: about for peer, about in run["peers"].items() if not about.startswith("absent")}

        rows = {row["name"]: self._read_row(row) for row in run["rows"] if "variant" not in row}
        self.rows = dict(sorted((self.rows | rows).items(), key=lambda item: item[1].place))
        self.failures = [failure for failure in self.failures if failure.split(" ")[0] not in rows]
        self.failures += [failure["name"] for failure in run["failures"]]
        self.others |= {probe["name"]: (probe["value"], probe["detail"]) for probe in run["probes"]}

    def _read_row(self, row: dict[str, Any]) -> Row:
        names = PEER_NAMES.copy()
        if self.kind == "GPU":
            names["pytorch"] = CUDA_LIBRARIES.get(row["name"].partition("/")[0], names["pytorch"])
            if row.get("paths", {}).get("pytorch", "").startswith("compiled"):
                names["pytorch"] = "torch.compile"
            names["onnxruntime"] = "CPU provider"  # On other hardware, and so no rival.
        errors = {"cleat": row["error"], **row.get("peer_errors", {})} if "error" in row else {}
        return Row(
            row["name"],
            row["us"],
            {names.get(peer, peer): us / row["us"] for peer, us in row["peers"].items()},
            {names.get(peer, peer): error for peer, error in errors.items()},
            row.get("launches", 0),
            row.get("memory", 0),
            row.get("unaligned", False),
        )


def read_results(kind: str, files: Iterable[Path]) -> Results:
    results = Results(kind)
    for file in files:
        try:
            results.add_run(json.loads(file.read_bytes()))
        except ValueError as error:
            raise InputError(f"{file}: {error}") from error
        except (LookupError, TypeError, AttributeError, ZeroDivisionError) as error:
            raise InputError(f"{file}: not the benchmark's JSON ({error!r})") from error
    if not results.beside_rivals().ratios:
        raise InputError(f"the {kind} files have no row beside a peer")
    return results
