"""The time to a verdict, beside that of release 0.1."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from measurement import BASELINE, CORES, ROOT, Cost, Targets, measure_cost

FIRST_RELEASE = "a2eceae"


def build_first_release(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", FIRST_RELEASE])
    subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
    configure = ["cmake", "-S", directory, "-B", directory / "build", "-G", "Ninja", "-DCLVET_TESTS=OFF"]
    subprocess.run([*map(str, configure), "--log-level=WARNING"], check=True)
    subprocess.run(["cmake", "--build", directory / "build", "--target", "clvet", "-j", str(CORES)], check=True)


class VerdictBenchmark:
    def __init__(self, targets: Targets, clvet: Path, release: Path, upstream: Path, gpu: str | None) -> None:
        self.targets = targets
        self.clvet = clvet
        self.release = release
        self.upstream = upstream
        self.gpu = gpu

    def compare_releases(
        self, name: str, target: float, measure: Callable[[Path, Path], Cost], round_count: int = 1
    ) -> None:
        """`measure` gets a program, and the baseline of the same release. Rounds even out a machine's varying speed."""
        released_program = self.release / "build/bin/clvet"
        if not released_program.exists():
            build_first_release(self.release)
        rounds = [
            (measure(released_program, self.release / BASELINE), measure(self.clvet, ROOT / BASELINE))
            for _ in range(round_count)
        ]
        old_seconds, new_seconds = (fmean(cost.seconds for cost in costs) for costs in zip(*rounds, strict=True))
        detail = "; ".join(
            f"{new.seconds:.1f} and {old.seconds:.1f} s, CPU {new.cpu_seconds:.0f} and {old.cpu_seconds:.0f} s"
            for old, new in rounds
        )
        self.targets.report_value(f"{name}: to release 0.1", old_seconds / new_seconds, detail, minimum=target)

    def measure_run(self) -> None:
        self.compare_releases(
            "run, cold", 2, lambda clvet, _: measure_cost(clvet, "run", "--seed", 1, cold=True), round_count=3
        )

    def measure_upstream(self) -> None:
        arguments = ("run", "--kernels", self.upstream, "--seed", 1)
        self.compare_releases(
            "upstream, cold, with shrinking", 3, lambda clvet, _: measure_cost(clvet, *arguments, cold=True, status=1)
        )

    def measure_edit(self) -> None:
        def run_after_edit(clvet: Path, baseline: Path) -> Cost:
            with tempfile.TemporaryDirectory() as name:
                kernels = shutil.copytree(self.upstream, Path(name, "kernels"), copy_function=shutil.copyfile)
                command = (clvet, "run", "--kernels", kernels, "--baseline", baseline, "--seed")
                measure_cost(*command, 1, cache=Path(name))
                edited = kernels / "mnn/depthwise_conv2d_buf.cl"
                edited.write_text(edited.read_text().replace("get_global_id(0)", "(get_global_id(0) + 0)", 1))
                return measure_cost(*command, 2, cache=Path(name))

        self.compare_releases("upstream, with the baseline, after an edit", 5, run_after_edit)

    def measure_mutate(self) -> None:
        self.compare_releases("mutate, cold", 5, lambda clvet, _: measure_cost(clvet, "mutate", "--seed", 6, cold=True))

    def measure_gpu(self) -> None:
        if self.gpu is None:
            print("       run on a GPU: not measured; give --gpu")
            return
        cost = measure_cost(self.clvet, "run", "--device", self.gpu, "--no-oclgrind", "--seed", 1, cold=True)
        detail = f"CPU {cost.cpu_seconds:.0f} s; {cost.output.splitlines()[-1]}"
        self.targets.report_value(f"run on {self.gpu}, cold: seconds", cost.seconds, detail, maximum=15)

    def measure_verify(self) -> None:
        def verify_clone(revision: str) -> Cost:
            with tempfile.TemporaryDirectory() as directory:
                subprocess.run(["git", "clone", "--quiet", ROOT, directory], check=True)
                subprocess.run(["git", "-C", directory, "checkout", "--quiet", revision], check=True)
                return measure_cost(Path(directory, "ci/verify"), "--tier", "smoke", cold=True)

        new = verify_clone("HEAD")
        detail = f"CPU {new.cpu_seconds:.0f} s; the packages are installed"
        self.targets.report_value("ci/verify --tier smoke in a new clone: seconds", new.seconds, detail, maximum=360)
        # The limit was set on a machine where release 0.1 takes 197 s, and this may be a slower one.
        old = verify_clone(FIRST_RELEASE)
        detail = f"{new.seconds:.0f} and {old.seconds:.0f} s"
        self.targets.report_value("the same: to release 0.1's time", new.seconds / old.seconds, detail, maximum=1.83)
