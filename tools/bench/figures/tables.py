"""The results as Markdown: every figure for the docs, and the headline for the README."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from results import TIMES, Results, Row, Series, duration

TITLES = {
    "gemm_q4": "gemm, 4-bit weights",
    "llm": "language models, on the device",
    "gemm_random": "gemm, random shapes",
    "memory_bound": "bound by memory",
    "operators": "scans, sorts, transforms and volumes",
    "model": "public models through ONNX Runtime, with transfers",
    "network": "ResNet-50, on the device",
    "llm_provider": "a language model through ONNX Runtime, with its cache on the device",
    "provider": "ResNet-50 and MiniLM through ONNX Runtime, with transfers",
}


def table(header: Sequence[str], alignments: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in (header, alignments, *lines))


def chart_link(folder: str) -> str:
    return f"![Each row's ratio to its fastest peer, on a logarithmic scale]({folder}performance.svg)\n"


def hardware(results: Results) -> str:
    peers = "; ".join(about for peer, about in results.peers.items() if peer not in ("copy", "plain"))
    failed = f" Failed, and so missing: {', '.join(results.failures)}." if results.failures else ""
    commits = ", ".join(sorted(results.commits))
    device = f"{results.device}, {results.cache_bytes >> 20} MiB of cache, driver {results.driver}"
    return f"- **{results.kind}:** {device}; cleat {commits}. {peers}.{failed}\n"


def row_cells(row: Row | None) -> list[str]:
    if not row:
        return ["", ""]
    beside = ", ".join(f"{ratio:.2f} {peer}" for peer, ratio in reversed(row.ratios.items()))
    launches = f"; launches: {row.launches}" if row.launches else ""
    memory = f"; memory: {row.memory:.2f}" if row.memory else ""
    return [duration(row.us), beside + launches + memory]


def error_cell(row: Row | None) -> str:
    names = ("cleat", "cuBLAS", "torch.compile")
    return " / ".join(f"{row.errors[name]:.1e}" for name in names if name in row.errors) if row else ""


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
    for row in sorted((gpu.rows | cpu.rows).values(), key=lambda row: row.place):
        groups.setdefault(row.group, []).append(row.name)

    lines = []
    for group, names in groups.items():
        for name in names:
            on_gpu = gpu.rows.get(name)
            lines.append([name, *row_cells(on_gpu), error_cell(on_gpu), *row_cells(cpu.rows.get(name))])
        if any(means := [*mean_cells(gpu, names), "", *mean_cells(cpu, names)]):
            lines.append([f"**{group}, mean**", *means])
    for name in sorted(gpu.others | cpu.others):
        lines.append([name, *gpu.others.get(name, ("", "")), "", *cpu.others.get(name, ("", ""))])

    header = ["Row", "GPU", "Beside", "GPU error: cleat / peer", "CPU", "Beside"]
    figures = table(header, ["---", "--:", "---", "---", "--:", "---"], lines)
    return "\n".join([hardware(gpu) + hardware(cpu), chart_link(""), figures])


def title_of(row: Row) -> str:
    return TITLES.get(row.family, row.family) + (", unaligned" if row.unaligned else "")


def losses_cell(kind: str, series: Series) -> str:
    """A GPU has too many rows to name each that is lost."""
    lost = sorted((ratio for ratio in series.ratios if ratio.value < 1), key=lambda ratio: ratio.value)
    count = f"{len(lost)} of {len(series.ratios)}"
    if not lost:
        return count
    named = [f"{ratio.value:.2f}{TIMES} {ratio.row.case}" for ratio in lost]
    return f"{count}, down to {named[0]}" if kind == "GPU" else f"{count}: {', '.join(named)}"


def headline_lines(results: Results) -> Iterator[list[str]]:
    beside_copy = Series.of((row for row in results.rows.values() if row.family == "memory_bound"), "copy")
    # A user of the provider pays for its transfers.
    shown = [ratio for ratio in results.beside_rivals().ratios if ratio.row.family != "provider_no_io"]
    families = [ratio.row.family for ratio in shown]
    shown.sort(key=lambda ratio: (families.index(ratio.row.family), ratio.row.unaligned))
    for title, beside_rivals in Series(shown).split(title_of).items():
        for series in filter(None, (beside_rivals, beside_copy.split(title_of).get(title))):
            by_type = series.split(lambda row: row.type)
            means = ", ".join(f"{part.mean:.2f}{TIMES} {name}".strip() for name, part in by_type.items())
            yield [results.kind, title, series.peers, means, losses_cell(results.kind, series)]


def model_lines(results: Results) -> Iterator[list[str]]:
    for row, peer, ratio in results.beside_rivals().ratios:
        if row.family in ("model", "llm", "provider"):
            yield [results.kind, row.name, duration(row.us), duration(row.us * ratio), peer, f"{ratio:.2f}{TIMES}"]


def headline(gpu: Results, cpu: Results) -> str:
    parts = [f"GPU: {gpu.device}. CPU: {cpu.device}.\n"]
    if models := [*model_lines(gpu), *model_lines(cpu)]:
        header = ["Device", "Model", "cleat", "Fastest peer", "Which is", "Speed over it"]
        parts.append(table(header, ["---", "---", "--:", "--:", "---", "--:"], models))
    header = ["Device", "Workload", "Peer", "Speed over the peer's", "Rows where cleat loses"]
    lines = [*headline_lines(gpu), *headline_lines(cpu)]
    return "\n".join([*parts, chart_link("docs/"), table(header, ["---"] * len(header), lines)])
