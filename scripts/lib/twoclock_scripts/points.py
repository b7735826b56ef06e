"""The points of a sweep, and the command that launches each."""

import argparse
import glob
import itertools
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import Dict, List, NamedTuple, Optional

from . import INSTALLED_PREFIX, SCRIPTS, UsageError
from .machine import Machine, quoted

# In place of a count of ranks.
ALL_CORES = 0


class Point(NamedTuple):
    nodes: int
    ranks_per_node: int
    # None on the CPU.
    ranks_per_gpu: Optional[int]
    halo: Optional[str]
    mps: Optional[str]

    def name(self) -> str:
        placement = f"{self.ranks_per_gpu}-per-gpu" if self.ranks_per_gpu else f"cpu-{self.ranks_per_node}"
        parts = [f"{self.nodes}n", placement, self.halo, self.mps and f"mps-{self.mps}"]
        return "_".join(part for part in parts if part)


class Launch(NamedTuple):
    command: List[str]
    environment: Dict[str, str]


def _count_in_output(command: List[str], pattern: str) -> int:
    try:
        output = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=False).stdout
    except OSError:
        return 0
    return len(re.findall(pattern, output.decode(errors="replace"), re.MULTILINE))


def _local_gpus() -> Dict[str, int]:
    counts = {
        "cuda": _count_in_output(["nvidia-smi", "-L"], "^GPU "),
        "hip": _count_in_output(["rocminfo"], r"Device Type:\s+GPU"),
    }
    for backend in counts:
        visible = os.environ.get(f"{backend.upper()}_VISIBLE_DEVICES")
        if visible and counts[backend]:
            counts[backend] = len(visible.split(","))
    return {backend: count for backend, count in counts.items() if count}


def _local_cores() -> int:
    """Those that this process may use, whatever their hardware threads."""
    files = [Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") for cpu in os.sched_getaffinity(0)]
    return len({file.read_text(encoding="ascii") if file.exists() else file for file in files})


def counts_up_to(most: int) -> List[int]:
    """1, 2, 3, 4, 6, 8, 12 and so on: enough to see where the memory's bandwidth runs out."""
    counts = {factor << power for factor in (1, 3) for power in range(most.bit_length())}
    return sorted({count for count in counts if count < most} | {most})


def _build_fact(prefix: Optional[Path], name: str) -> str:
    """What CMake noted in a build folder or an installed tree; empty if nothing."""
    facts = prefix and prefix / "share/twoclock/build.txt"
    found = facts and facts.is_file() and re.search(f"^{name}=(.*)", facts.read_text(encoding="utf-8"), re.MULTILINE)
    return found.group(1) if found else ""


class Plan:
    def __init__(self, options: argparse.Namespace, arguments: List[str]) -> None:
        self.options = options
        self.arguments = arguments
        self.machine = machine = Machine(options.machine)
        found = _local_gpus() if options.ranks_per_gpu and machine.scheduler is None else {}
        self.installed_backend = _build_fact(INSTALLED_PREFIX, "backend")
        likely = next(iter(found), "hip" if self.installed_backend == "hip" else "cuda")
        self.backend: str = options.backend or machine.text("backend") or likely
        self.gpus_per_node: int = options.gpus_per_node or machine.count("gpus_per_node") or found.get(self.backend, 0)
        self.cores_per_node: Optional[int] = options.cores_per_node or machine.count("cores_per_node")
        if options.ranks == [ALL_CORES]:
            self._take_all_cores()
        self._refuse_contradictions()

        on_gpus = itertools.product(options.nodes, options.ranks_per_gpu, options.halo, options.mps)
        on_cpus = itertools.product(options.nodes, options.ranks, options.halo)
        self.points = [Point(nodes, k * self.gpus_per_node, k, halo, mps) for nodes, k, halo, mps in on_gpus]
        self.points += [Point(nodes, ranks, None, halo, None) for nodes, ranks, halo in on_cpus]

    def _take_all_cores(self) -> None:
        """As in PETSc, a rank is one thread, so that more ranks use more of the node."""
        if self.machine.scheduler and not self.cores_per_node:
            raise UsageError("--ranks all needs --cores-per-node here")
        self.options.ranks = counts_up_to(self.cores_per_node or _local_cores())
        if not any(word.partition("=")[0] == "--threads" for word in self.arguments):
            self.arguments = ["--threads", "1", *self.arguments]

    def _refuse_contradictions(self) -> None:
        options, machine = self.options, self.machine
        if not options.ranks_per_gpu and not options.ranks:
            raise UsageError("give --ranks-per-gpu, or --ranks for a CPU")
        if options.ranks_per_gpu and not self.gpus_per_node:
            raise UsageError("no GPU is known here: give --gpus-per-node or --machine, or sweep --ranks on the CPU")
        if options.mps != [None] and (self.backend != "cuda" or not options.ranks_per_gpu):
            raise UsageError("--mps is for --ranks-per-gpu on NVIDIA GPUs")
        if len(options.mps) > 1 and machine.text("mps_directives"):
            raise UsageError("here MPS is on or off for a whole job: sweep each into the same --out")
        if options.nodes != [1] and "{launcher}" in machine.text("launch"):
            raise UsageError("--nodes needs a --machine with a scheduler")
        most_ranks = max([*options.ranks, *(count * self.gpus_per_node for count in options.ranks_per_gpu)])
        if self.cores_per_node and most_ranks > self.cores_per_node:
            raise UsageError(f"{most_ranks} ranks on a node are more than its {self.cores_per_node} cores")
        for name, is_idle in [
            ("queue", not machine.scheduler),
            ("account", not machine.scheduler),
            ("minutes", not machine.scheduler),
            ("program", not options.ranks_per_gpu),
            ("cpu_program", not options.ranks),
        ]:
            if is_idle and getattr(options, name):
                raise UsageError(f"--{name.replace('_', '-')} has no effect on this sweep")
        for own in ["--json", "--list", *(["--halo"] if options.halo != [None] else [])]:
            if any(word.partition("=")[0] == own for word in self.arguments):
                raise UsageError(f"{own} is not for the options after --")

    def matrix_files(self) -> List[Path]:
        """Any word may be one, since --matrix takes several."""
        words = [re.sub("^--(matrix|rhs|near-null-space)=", "", word) for word in self.arguments]
        outputs = {after for word, after in zip(words, words[1:]) if word == "--benchmark_out"}
        # hypre writes a matrix as numbered files, and any of them or their prefix names it.
        parts = [
            part
            for word in words
            for part in sorted(glob.glob(glob.escape(re.sub(r"\.\d{5}$", "", word)) + "." + "[0-9]" * 5))
        ]
        return [Path(word) for word in dict.fromkeys(words + parts) if word not in outputs and os.path.isfile(word)]

    def backend_of(self, point: Point) -> str:
        return self.backend if point.ranks_per_gpu else "openmp"

    def program(self, point: Point) -> Path:
        given = self.options.program if point.ranks_per_gpu else self.options.cpu_program
        if given:
            return Path(given).absolute()
        backend = self.backend_of(point)
        if INSTALLED_PREFIX and self.installed_backend != backend:
            option = "--program" if point.ranks_per_gpu else "--cpu-program"
            raise UsageError(
                f"the installed twoclock is for {self.installed_backend}: name one for {backend} with {option}"
            )
        builds = Path(os.environ.get("TWOCLOCK_BUILD_DIR", SCRIPTS.parent / "build"))
        return ((INSTALLED_PREFIX or builds / backend) / "bin" / "twoclock").absolute()

    def suite_devices(self) -> int:
        """The default suite grows with the machine; a sweep holds it at its smallest point's size."""
        per_node = self.gpus_per_node if self.options.ranks_per_gpu else 1
        return int(min(self.options.nodes)) * per_node

    def _mpiexec(self, point: Point) -> str:
        """A package may be unpacked where the launcher of its build has another path."""
        built_with = _build_fact(self.program(point).resolve().parent.parent, "mpiexec")
        return built_with if os.path.isfile(built_with) else "mpiexec"

    def build_environment(self) -> List[str]:
        """Shell lines that give a job the modules and libraries that its program was built with."""
        prefix = self.program(self.points[0]).resolve().parent.parent
        modules, library_path = _build_fact(prefix, "modules"), _build_fact(prefix, "library_path")
        lines = [quoted(["module", "load", *modules.split(":")])] if modules else []
        if library_path:
            lines.append(f'export LD_LIBRARY_PATH={shlex.quote(library_path)}"${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}"')
        return lines

    def values(self, point: Point) -> Dict[str, object]:
        values: Dict[str, object] = {
            "nodes": point.nodes,
            "ranks": point.nodes * point.ranks_per_node,
            "ranks_per_node": point.ranks_per_node,
            "ranks_per_gpu": point.ranks_per_gpu,
            "gpus": point.nodes * self.gpus_per_node,
            "gpus_per_node": self.gpus_per_node,
            "launcher": SCRIPTS / "lib" / "launch",
            "mpiexec": self._mpiexec(point),
        }
        if self.cores_per_node:
            cores = max(self.cores_per_node // point.ranks_per_node, 1)
            values.update(cores_per_rank=cores, cpus_per_rank=cores * (self.machine.count("threads_per_core") or 1))
        return values

    def launch(self, point: Point, result: Path, mps_folder: str) -> Launch:
        machine, values = self.machine, self.values(point)
        key = "launch" if point.ranks_per_gpu else "cpu_launch"
        command = machine.words(key, values)
        if not command:
            raise UsageError(f"{machine.path} has no {key}")
        environment = machine.variables("environment")
        arguments = ["--in-sweep", "--json", str(result), *(["--halo", point.halo] if point.halo else [])]
        given = {word.partition("=")[0] for word in self.arguments}
        if "--suite-devices" not in given:
            arguments += ["--suite-devices", str(self.suite_devices())]
        if "--machine" not in given and self.options.machine not in ("local", "slurm"):
            arguments += ["--machine", machine.path.stem]
        # The user's shell may have it on, and Cray's MPI then wants a GPU library in every program.
        if "MPICH_GPU_SUPPORT_ENABLED" in {**os.environ, **machine.variables("gpu_aware_environment")}:
            environment["MPICH_GPU_SUPPORT_ENABLED"] = "0"
        if point.ranks_per_gpu and "gpu-aware" in (point.halo or " ".join(self.arguments)):
            if "MPICH_GPU_SUPPORT_ENABLED" in os.environ:
                environment["MPICH_GPU_SUPPORT_ENABLED"] = os.environ["MPICH_GPU_SUPPORT_ENABLED"]
            command += machine.words("gpu_aware_launch", values)
            environment.update(machine.variables("gpu_aware_environment"))
            arguments += machine.words("gpu_aware_options", values)
        if point.mps == "on" and not machine.text("mps_directives"):
            command += [str(SCRIPTS / "lib" / "with-mps"), mps_folder]
        if point.mps == "off":
            # No daemon listens there, so one that is running anyway is bypassed.
            environment["CUDA_MPS_PIPE_DIRECTORY"] = mps_folder
        return Launch([*command, str(self.program(point)), *arguments, *self.arguments], environment)
