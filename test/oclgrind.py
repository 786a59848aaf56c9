"""Runs the tests under Oclgrind with race detection, and fails on any report, which Oclgrind itself never does."""

import os
import subprocess
import sys

OCLGRIND = ["oclgrind", "--data-races", "--check-api", "--max-errors", "20"]
# The optimizer emits intrinsics that the interpreter lacks. So does inlining a function with restrict pointers.
UNOPTIMIZED = ["--build-options", "-cl-opt-disable -Dalways_inline=noinline"]


def main(command: list[str]) -> int:
    environment = {**os.environ, "CLEAT_DEVICE": "Oclgrind"}
    try:
        run = subprocess.run(
            [*OCLGRIND, *UNOPTIMIZED, *command], env=environment, stderr=subprocess.PIPE, text=True, check=False
        )
    except FileNotFoundError:
        sys.exit("oclgrind is not installed")
    sys.stderr.write(run.stderr)
    return 1 if run.returncode or run.stderr else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
