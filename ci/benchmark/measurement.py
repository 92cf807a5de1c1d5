"""Times commands, and compares figures with their targets."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BASELINE = Path("golden/baselines/upstream.toml")
CORES = len(os.sched_getaffinity(0))


@dataclass
class Cost:
    seconds: float
    megabytes: float  # Of the largest process.
    output: str
    cpu_seconds: float


def measure_cost(*command: object, cold: bool = False, cache: Path | None = None, status: int | None = 0) -> Cost:
    """With `cold`, every compile cache is empty, and with `cache` all lie there. A `status` of None accepts any."""
    with tempfile.TemporaryDirectory() as scratch:
        names = ("CLVET_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
        directory = scratch if cold else cache
        caches = {name: str(Path(directory, name)) for name in names} if directory else {}
        # A child of this process would count Python's memory as its own.
        peak = Path(scratch, "peak")
        words = [str(word) for word in ("time", "--quiet", "--format=%M %U %S", "--output", peak, *command)]
        start = time.perf_counter()
        process = subprocess.run(words, capture_output=True, text=True, env=os.environ | caches)
        seconds = time.perf_counter() - start
        if status not in (None, process.returncode):
            sys.exit(f"{command} exited with {process.returncode}:\n{process.stdout}{process.stderr}")
        kilobytes, user_seconds, system_seconds = map(float, peak.read_text().split())
        return Cost(seconds, kilobytes / 1024, process.stdout, user_seconds + system_seconds)


class Targets:
    def __init__(self) -> None:
        self.missed_count = 0

    def report_value(
        self, name: str, value: float, detail: str, minimum: float = 0, maximum: float = float("inf")
    ) -> None:
        met = minimum <= value <= maximum
        self.missed_count += not met
        target = f"at least {minimum:g}" if minimum else f"at most {maximum:g}"
        print(f"{'met   ' if met else 'MISSED'} {name:58} {value:7.2f}  ({target}; {detail})", flush=True)
