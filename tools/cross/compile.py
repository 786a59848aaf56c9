"""Compiles the default kernels of ResNet-50, MiniLM and the chat model for GPUs that are not here.

It takes their makers' own back ends, and fails if a kernel spills or lacks the instructions that it is written for.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

LIBRARIES = "usr/lib/x86_64-linux-gnu"
# By the define that asks for them. Intel's GPUs have no packed form, as a register holds twice as many halves. AMD's
# compiler does not find a dot product in portable code, so there it is in the variant that the tuner may pick.
INSTRUCTIONS = {
    "intel": {"-DBYTE_DOTS=1": r"\bdp4a\b", "-DPACKED_HALVES=1": r"\bmul\b.*:hf"},
    "amd": {"-DDOT_PRODUCT=AMD_SDOT4": r"\bv_dot4c?_i32_i8", "-DPACKED_HALVES=1": r"\bv_pk_mul_f16"},
}
GPUS = {"tgllp": "intel", "dg2": "intel", "gfx1030": "amd"}


@dataclass(frozen=True)
class Compiled:
    assembly: str
    spilled_bytes: int


def run(*command: str | Path, **environment: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False, env=os.environ | environment)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def for_intel(packages: Path, gpu: str, source: Path, options: list[str]) -> Compiled:
    dumps, prefix = source.with_suffix(""), packages / "intel-opencl-icd"
    dumps.mkdir()
    ocloc: list[str | Path] = [prefix / "usr/bin/ocloc", "-device", gpu, "-file", source, "-out_dir", dumps]
    environment = {
        "LD_LIBRARY_PATH": str(prefix / LIBRARIES),
        "IGC_ShaderDumpEnable": "1",
        "IGC_DumpToCustomDir": str(dumps),
    }
    run(*ocloc, "-options", " ".join(options), **environment)
    assembly = "".join(path.read_text() for path in dumps.glob("*.asm"))
    return Compiled(assembly, sum(map(int, re.findall(r"//\.spill size (\d+)", assembly))))


def for_amd(packages: Path, gpu: str, source: Path, options: list[str]) -> Compiled:
    bitcode = packages / "rocm-device-libs" / LIBRARIES / "amdgcn/bitcode"
    clang = ["clang-15", "-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", f"--rocm-device-lib-path={bitcode}"]
    assembly = run(*clang, "-O3", *options, "-S", "-o", "-", source)
    return Compiled(assembly, max(map(int, re.findall(r"; ScratchSize: (\d+)", assembly))))


def options_of(source: Path) -> list[str]:
    return source.read_text().partition("\n")[0].split()[1:]


def faults_of(packages: Path, gpu: str, source: Path) -> list[str]:
    maker, options = GPUS[gpu], options_of(source)
    compiled = (for_intel if maker == "intel" else for_amd)(packages, gpu, source, options)
    faults = [f"spills {compiled.spilled_bytes} bytes"] if compiled.spilled_bytes else []
    for define, pattern in INSTRUCTIONS[maker].items():
        if define in options and not re.search(pattern, compiled.assembly):
            faults.append(f"lacks the instructions for {define}")
    file = re.findall(r'#line 1 "(.+\.cl)"', source.read_text())[-1]
    return [f"{gpu}: {file} {fault}, with {' '.join(options)}" for fault in faults]


def main() -> None:
    parser = argparse.ArgumentParser("tools/dev cross", description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the program that writes them")
    parser.add_argument("--packages", type=Path, required=True, help="where ocloc and rocm-device-libs are unpacked")
    parser.add_argument("--quick", action="store_true", help="only the 8-bit and 4-bit products")
    arguments = parser.parse_args()
    faults = []
    for gpu, maker in GPUS.items():
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
            run(arguments.programs, gpu, folder)
            sources = list(Path(folder).iterdir())
            kinds = [[source for source in sources if define in options_of(source)] for define in INSTRUCTIONS[maker]]
            if not all(kinds):
                sys.exit(f"{gpu}: the models take no program with one of {', '.join(INSTRUCTIONS[maker])}")
            if arguments.quick:
                sources = [min(kind, key=options_of) for kind in kinds]
            jobs = [pool.submit(faults_of, arguments.packages, gpu, source) for source in sources]
            found = [fault for job in jobs for fault in job.result()]
        print(f"{gpu}: {len(sources)} programs, {len(found)} faults", flush=True)
        faults += found
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
