"""Measures clvet and its yardsticks side by side, and prints the ratios. ci/bench builds what this needs."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measurement import BASELINE, CORES, ROOT, Cost, Targets, measure_cost
from verdicts import VerdictBenchmark

OCLGRIND_LIBRARY = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
PEER_ELEMENTS = 4096  # About the peer's largest tensor.
FAMILIES = {
    "depthwise_conv2d_c4*": ("mnn/depthwise_conv2d_buf.cl", 120_000),
    "conv_transe_*": ("mnn/input_transe_buf.cl", 300_000),
    "gemv_conv_c8_buf": ("mnn/gemv_conv1x1_buf.cl", 200_000),
    "gemm_conv*": ("mnn/gemm_int.cl", 200_000),
    "copy2buffer_cyclic_shift_in": ("caffe/fft.cl", 400_000),
    "complex_multiplication_1d": ("caffe/fft.cl", 150_000),
    "batchedCdotc": ("caffe/fft.cl", 100_000),
}


def format_gemv_case(inputs: int, outputs: int) -> str:
    return (
        f"gemv_conv_c8_buf precision=fp32 act=none bits=4 m=1 ic={inputs} oc={outputs} block=64 asymmetric=1 batch=0 "
        "wgs=64 weights=buffer input=buffer lx=0 ly=0 data=exact.1:1"
    )


def time_numpy_gemv(size: int, block: int = 64) -> float:
    """The same steps as clvet's: fill, pack in tiles of 8 outputs by 4 inputs, a reference in double, compare."""
    start = time.perf_counter()
    random = np.random.default_rng(1)
    codes = random.integers(-8, 8, (size, size), dtype=np.int8)
    x, bias = random.integers(-3, 4, (2, size)).astype(np.float64)
    scale, offset = random.integers(1, 9, (2, size, size // block, 1)) / 64
    stored = (codes + 8).view(np.uint8).reshape(size // 8, 8, size).transpose(0, 2, 1).ravel()
    packed = stored[::2] << 4 | stored[1::2]
    table = np.concatenate([scale, offset - 8 * scale], 2).transpose(1, 0, 2).astype(np.float32, order="C")
    weights = codes.reshape(size, -1, block) * scale
    weights += offset
    expected = weights.reshape(size, size) @ x + bias
    wrong = np.count_nonzero(expected.astype(np.float32) != np.zeros(size, np.float32))
    if not (wrong and packed.size and table.size):
        sys.exit("NumPy's case is empty")
    return time.perf_counter() - start


def write_suite(directory: Path, count: int) -> None:
    """Copies of the examples, each with a kernel name of its own, so that no two share a build."""
    examples = ("row_sum", "transpose", "matmul", "quantised_gemv")
    for index in range(count):
        example = examples[index % len(examples)]
        for path in shutil.copytree(ROOT / "examples" / example, directory / str(index)).iterdir():
            path.write_text(re.sub(rf'(void |kernel = "){example}\b', rf"\g<0>_{index}", path.read_text()))


class Benchmark:
    def __init__(self, targets: Targets, programs: Path, upstream: Path, peer: Path, llama: Path | None) -> None:
        self.clvet = programs / "clvet"
        self.yardsticks = programs / "clvet_yardsticks"
        self.upstream = upstream
        self.peer = peer
        self.llama = llama
        self.report_ratio = targets.report_value

    def run(self, glob: str, cases: int, *more: object, cold: bool = False) -> Cost:
        sources = ["--kernels", self.upstream, "--baseline", ROOT / BASELINE]
        small = ["--precision", "fp32", "--no-oclgrind", "--max-elements", PEER_ELEMENTS]
        return measure_cost(self.clvet, "run", glob, *sources, *small, "--seed", 1, "--cases", cases, *more, cold=cold)

    def measure_throughput(self) -> None:
        for glob, (file, cases) in FAMILIES.items():
            self.run(glob, 500)
            ours = self.run(glob, cases)
            rate = int(re.findall(r"(\d+) cases in", ours.output)[0]) / ours.seconds
            # The first run fills the driver's cache. The second is long enough to outweigh loading programs from it.
            counts = (1500, 8000) if "gemv" in glob else (50, 1000)
            outputs = [measure_cost(sys.executable, self.peer, self.upstream / file, glob, n).output for n in counts]
            peer = max(int(found) for found in re.findall(r"(\d+)/s", outputs[-1]))
            self.report_ratio(f"{glob}: to NumPy", rate / peer, f"{rate:.0f} and {peer} cases/s", minimum=10)

    def measure_variants(self) -> None:
        sources = ("--kernels", self.upstream, "--baseline", ROOT / BASELINE, "--max-elements", PEER_ELEMENTS)
        plan = ("--tier", "full", "--precision", "fp32", "--cases", 400, "--seed", 1)
        ours = measure_cost(self.clvet, "run", "gemv_conv_c8_buf", *sources, *plan, cold=True)
        rate = int(re.findall(r"cases, (\d+) of \d+ variants", ours.output)[0]) / ours.seconds
        builds = ("builds", "gemv_conv_c8_buf", self.upstream, ROOT / BASELINE, 96, PEER_ELEMENTS, CORES)
        bare_rate = 96 / float(measure_cost(self.yardsticks, *builds, cold=True).output)
        rates = f"{rate:.1f} and {bare_rate:.1f} variants/s"
        self.report_ratio("variants, cold: to a build each", rate / bare_rate, rates, minimum=4)

    def measure_manifest(self) -> None:
        def time_matmul(*command: object) -> float:
            measure_cost(*command, "--no-oclgrind", "--cases", 100)
            return measure_cost(*command, "--no-oclgrind", "--cases", 40_000, "--seed", 1).seconds

        manifest = time_matmul(self.clvet, "run", "--manifest", ROOT / "examples/matmul")
        contract = time_matmul(self.clvet.with_name("clvet_matmul"), "run")
        seconds = f"{manifest:.1f} and {contract:.1f} s"
        self.report_ratio("matrix product: time as a manifest, to that in C++", manifest / contract, seconds, maximum=2)

    def measure_model(self) -> None:
        ours = float(measure_cost(self.yardsticks, "host", format_gemv_case(4096, 4096)).output)
        theirs = min(time_numpy_gemv(4096) for _ in range(5))
        self.report_ratio("4096 x 4096 GEMV: to NumPy", theirs / ours, f"{ours:.3f} and {theirs:.3f} s", minimum=3)

    def measure_growth(self) -> None:
        def compare(name: str, small: Cost, large: Cost, max_memory: float) -> None:
            seconds = f"{small.seconds:.2f} and {large.seconds:.2f} s"
            self.report_ratio(f"time at ten times the {name}", large.seconds / small.seconds, seconds, maximum=10)
            memory = f"{small.megabytes:.0f} and {large.megabytes:.0f} MB"
            self.report_ratio(
                f"memory at ten times the {name}", large.megabytes / small.megabytes, memory, maximum=max_memory
            )

        _, few, many = (self.run("depthwise_conv2d_c4h1w4", cases) for cases in (100, 50_000, 500_000))
        compare("cases", few, many, 1.1)
        replays = [
            measure_cost(self.clvet, "replay", format_gemv_case(4096, n), "--no-oclgrind") for n in (8, 2048, 20480)
        ]
        compare("tensor size", replays[1], replays[2], 10)

    def measure_cores(self) -> None:
        self.run("depthwise_conv2d_[cs]*", 100)
        one, many = (self.run("depthwise_conv2d_[cs]*", 40_000 * CORES, "--jobs", n).seconds for n in (1, CORES))
        self.report_ratio(f"{CORES} cores: to one", one / many, f"{many:.1f} and {one:.1f} s", minimum=CORES * 10 / 16)

    def measure_simulator(self) -> None:
        def run_kernels(library: Path, cache_directory: str) -> dict[str, dict[str, float]]:
            settings = {"OCL_ICD_VENDORS": str(library), "CLVET_CACHE_DIR": cache_directory}
            settings |= {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_NUM_THREADS": "1"}
            output = subprocess.check_output([self.clvet.with_name("simulator_benchmark")], env=os.environ | settings)
            return {kernel.pop("name"): kernel for kernel in json.loads(output)["kernels"]}

        with tempfile.TemporaryDirectory() as cache_directory:
            library = self.clvet.parents[1] / "lib/libclvet-simulator.so"
            cold, cached = (run_kernels(library, cache_directory) for _ in range(2))
            oclgrind = run_kernels(OCLGRIND_LIBRARY, cache_directory)
        if any(cold[name]["checksum"] != oclgrind[name]["checksum"] for name in cold):
            sys.exit("the simulator and Oclgrind compute different values")
        for title, results, key, target in (
            ("launches", cold, "launch_seconds", 50),
            ("build and first launch, cold", cold, "build_and_first_launch_seconds", 0.5),
            ("build and first launch, cached", cached, "build_and_first_launch_seconds", 5),
        ):
            speedups = {name: oclgrind[name][key] / results[name][key] for name in results}
            detail = ", ".join(f"{name} {speedup:.3g}" for name, speedup in speedups.items())
            self.report_ratio(
                f"simulator, {title}: to Oclgrind", statistics.geometric_mean(speedups.values()), detail, target
            )

    def measure_exec(self) -> None:
        """Oclgrind cannot run CLBlast's tests in half precision, so these are routines that have none."""
        for routine in ("xdotc", "xgerc", "xherk"):
            program = f"clblast_test_{routine}"
            ours = measure_cost(self.clvet, "exec", "--", program, cold=True)
            # Oclgrind 21.10 can abort while the program exits, after its last test.
            theirs = measure_cost("oclgrind", "--data-races", program, status=None)
            if len({tuple(re.findall(r"(\d+) test\(s\)", cost.output)) for cost in (ours, theirs)}) != 1:
                sys.exit(f"{program} ran different tests on the simulator and on Oclgrind")
            seconds = f"{ours.seconds:.2f} and {theirs.seconds:.1f} s"
            seconds += f"; CPU {ours.cpu_seconds:.2f} and {theirs.cpu_seconds:.1f} s"
            self.report_ratio(f"exec {program}, cold: to Oclgrind", theirs.seconds / ours.seconds, seconds, minimum=20)
        if self.llama:
            # The first test case loads all programs. llama.cpp's own cache of binaries is off.
            case = "ABS(type=f32,ne_a=[128,2,2,2],v=0,inplace=0)"
            command = ["env", "GGML_OPENCL_KERNEL_CACHE_DIR=0", self.llama, "-o", case]
            cost = measure_cost(self.clvet, "exec", "--profile", "adreno", "--", *command, cold=True)
            detail = f"CPU {cost.cpu_seconds:.1f} s"
            self.report_ratio("exec test-backend-ops, cold: seconds", cost.seconds, detail, maximum=10)

    def measure_launches(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            source = Path(directory, "mix.cl")
            source.write_text(
                "kernel void mix(global uint* y, int n) { while (n--) y[get_global_id(0)] *= y[get_global_id(0)] + n; }"
            )

            def run_host(jobs: int, *steps: str) -> Cost:
                host = [self.clvet.with_name("scripted_host"), f"build:{source}", "kernel:mix", *steps]
                return measure_cost(self.clvet, "exec", "--jobs", jobs, "--", *host)

            few, many = (run_host(CORES, "buffer:8", "int:1", f"launch:8:4:{n}") for n in (100_000, 1_000_000))
            one, every = (run_host(n, "buffer:65536", "int:200", f"launch:65536:64:{2 * CORES}") for n in (1, CORES))
        memory = f"{few.megabytes:.0f} and {many.megabytes:.0f} MB; {few.seconds:.1f} and {many.seconds:.1f} s"
        self.report_ratio("exec: memory at ten times the launches", many.megabytes / few.megabytes, memory, 0, 1.1)
        seconds = f"{every.seconds:.1f} and {one.seconds:.1f} s"
        self.report_ratio(f"exec: {CORES} threads, to one", one.seconds / every.seconds, seconds, CORES * 10 / 16)

    def measure_commands(self) -> None:
        def time_command(name: str, *arguments: object, cache: Path | None = None) -> None:
            cost = measure_cost(self.clvet, *arguments, cache=cache)
            print(f"       {name:58} {cost.seconds:7.2f} s, {cost.megabytes:.0f} MB", flush=True)

        def time_cold_and_warm(name: str, *arguments: object) -> None:
            with tempfile.TemporaryDirectory() as cache:
                time_command(f"{name}, cold", *arguments, cache=Path(cache))
                time_command(f"{name}, warm", *arguments, cache=Path(cache))

        smoke = ("--tier", "smoke", "--seed", 1)
        time_command("start-up", "--version")
        time_cold_and_warm("replay of a small case", "replay", format_gemv_case(128, 8))
        time_cold_and_warm("golden check", "golden", "check")
        time_cold_and_warm("tier smoke", "run", *smoke)
        clblast = ("--host", "clblast", "--baseline", ROOT / "golden/baselines/clblast.toml")
        for count in (150, 1500):
            conform = ("conform", "conv_transe*", "--device", "pthread", "--cases", count, "--seed", 1)
            time_cold_and_warm(f"conform of one file, {count} cases", *conform)
        for count in (200, 2000):
            time_cold_and_warm(f"run --host clblast, {count} cases", "run", *clblast, "--cases", count, "--seed", 1)
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            for count in (20, 200):
                suite = directory / str(count)
                write_suite(suite, count)
                cache = directory / f"cache-{count}"
                run = ("run", "--manifest", suite, *smoke)
                for state in ("cold", "warm"):
                    time_command(f"tier smoke of {count} manifests, {state}", *run, cache=cache)
                golden = ("--manifest", suite, "--dir", directory / f"golden-{count}")
                time_command(f"golden record of {count} manifests", "golden", "record", *golden, cache=cache)
                time_command(f"golden check of {count} manifests, warm", "golden", "check", *golden, cache=cache)
            measure_cost(self.clvet, "run", *smoke, "--json", directory / "whole")
            report = json.loads((directory / "whole").read_text())
            for count in (100, 1000):
                for shard in range(1, count + 1):
                    report["parts"][0] |= {"shard": shard, "shards": count}
                    (directory / f"{shard}.json").write_text(json.dumps(report))
                time_command(f"report of {count} shards, each with every kernel", "report", *directory.glob("*.json"))


def main() -> int:
    verdict_parts = ("run", "upstream", "edit", "mutate", "gpu", "verify")
    other_parts = ("variants", "manifest", "throughput", "model", "growth", "cores", "simulator", "exec", "launches")
    parts = (*verdict_parts, *other_parts, "commands")
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} [all]")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--release", type=Path, default=ROOT / "build/release-0.1", help="where release 0.1 is built")
    parser.add_argument("--upstream", type=Path, default=ROOT.parent / "shared/upstream", help="with mnn/ and caffe/")
    parser.add_argument("--peer", type=Path, default=ROOT.parent / "shared/numpy_check.py")
    parser.add_argument("--llama", type=Path, help="llama.cpp's test-backend-ops, built for Adreno, to time its start")
    parser.add_argument("--gpu", metavar="TEXT", help="a GPU to time, as clvet's --device names it")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part is called {unknown.pop()}")
    targets = Targets()
    bench = Benchmark(targets, arguments.programs, arguments.upstream, arguments.peer, arguments.llama)
    verdicts = VerdictBenchmark(targets, bench.clvet, arguments.release, arguments.upstream, arguments.gpu)
    print(f"{CORES} cores")
    for name in arguments.parts or parts:
        getattr(verdicts if name in verdict_parts else bench, f"measure_{name}")()
    return 1 if targets.missed_count else 0


if __name__ == "__main__":
    sys.exit(main())
