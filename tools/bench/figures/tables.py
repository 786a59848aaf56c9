"""The results as Markdown: every figure for the docs, and the headline for the README."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from results import TIMES, Results, Row, Series, duration, family_of, group_of

HEADLINE_CPU_FAMILIES = ("gemm", "conv2d", "network")
TITLES = {
    "gemm_random": "gemm, random shapes",
    "memory_bound": "bound by memory",
    "network": "ResNet-50",
    "provider": "ResNet-50 and MiniLM through ONNX Runtime, with transfers",
    "provider_no_io": "the same, transfers aside",
}


def table(header: Sequence[str], alignments: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, alignments, *lines))


def hardware(results: Results) -> str:
    peers = "; ".join(about for peer, about in results.peers.items() if peer != "copy")
    failed = f" Failed, and so missing: {', '.join(results.failures)}." if results.failures else ""
    commits = ", ".join(sorted(results.commits))
    return f"- **{results.kind}:** {results.device}, driver {results.driver}; cleat {commits}. {peers}.{failed}\n"


def row_cells(row: Row | None) -> list[str]:
    if not row:
        return ["", ""]
    return [duration(row.us), ", ".join(f"{ratio:.2f} {peer}" for peer, ratio in reversed(row.ratios.items()))]


def error_cell(row: Row | None) -> str:
    return " / ".join(f"{row.errors[name]:.1e}" for name in ("cleat", "cuBLAS") if name in row.errors) if row else ""


def mean_cells(results: Results, names: Sequence[str]) -> list[str]:
    rows = [results.rows[name] for name in names if name in results.rows]
    means = []
    for peer in dict.fromkeys(peer for row in rows for peer in reversed(row.ratios)):
        series = Series.of(rows, peer)
        if len(series.ratios) > 1:
            part = f" ({len(series.ratios)} rows)" if len(series.ratios) < len(names) else ""
            means.append(f"**{series.mean:.2f}** {peer}{part}")
    return ["", ", ".join(means)]


def all_figures(gpu: Results, cpu: Results) -> str:
    groups: dict[str, list[str]] = {}
    for name in gpu.rows | cpu.rows:
        groups.setdefault("network" if family_of(name) == "network" else group_of(name), []).append(name)

    lines = []
    for group, names in groups.items():
        for name in names:
            on_gpu = gpu.rows.get(name)
            lines.append([name, *row_cells(on_gpu), error_cell(on_gpu), *row_cells(cpu.rows.get(name))])
        if any(means := [*mean_cells(gpu, names), "", *mean_cells(cpu, names)]):
            lines.append([f"**{group}, mean**", *means])
    for name in sorted(gpu.others | cpu.others):
        lines.append([name, *gpu.others.get(name, ("", "")), "", *cpu.others.get(name, ("", ""))])

    header = ["Row", "GPU", "Beside", "GPU error: cleat / cuBLAS", "CPU", "Beside"]
    chart = "![Each row's ratio to its peer, on a logarithmic scale](performance.svg)\n"
    figures = table(header, ["---", "--:", "---", "---", "--:", "---"], lines)
    return "\n".join([hardware(gpu) + hardware(cpu), chart, figures])


def headline_cells(kind: str, family: str, series: Series) -> list[str]:
    means = [
        f"{part.mean:.2f}{TIMES} {group.partition('/')[2]}".strip() for group, part in series.split(group_of).items()
    ]
    name, lowest = series.lowest
    losses = sum(ratio < 1 for ratio in series.ratios.values())
    worst = f", down to {lowest:.2f}{TIMES} ({name.partition('/')[2]})" if losses else ""
    title = TITLES.get(family, family)
    return [kind, title, series.peer, ", ".join(means), f"{losses} of {len(series.ratios)}{worst}"]


def headline(gpu: Results, cpu: Results) -> str:
    lines = [headline_cells("GPU", *entry) for entry in gpu.beside_rivals().items()]
    lines += [
        headline_cells("CPU", *entry) for entry in cpu.beside_rivals().items() if entry[0] in HEADLINE_CPU_FAMILIES
    ]
    header = ["Device", "Workload", "Peer", "Speed over the peer's", "Rows where cleat loses"]
    return f"GPU: {gpu.device}. CPU: {cpu.device}.\n\n" + table(header, ["---"] * len(header), lines)
