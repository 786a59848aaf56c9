"""Runs a command under Oclgrind with race detection, and fails on any report, which Oclgrind itself never does."""

import subprocess
import sys
import tempfile
from pathlib import Path


def main(command: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "oclgrind.log"
        options = ["--data-races", "--check-api", "--max-errors", "20", "--log", str(log)]
        try:
            status = subprocess.run(["oclgrind", *options, *command], check=False).returncode
        except FileNotFoundError:
            sys.exit("oclgrind is not installed")
        if not log.exists():
            sys.exit("the command made no OpenCL context under Oclgrind")
        reports = log.read_text(errors="replace")
    sys.stderr.write(reports)
    return 1 if status or reports else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
