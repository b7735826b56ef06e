"""Launches twoclock at each point of a sweep, several times, and names the best."""

import argparse
import contextlib
import fcntl
import hashlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import uuid
from pathlib import Path
from typing import Callable, Iterator, List, Optional, Tuple

from . import INSTALLED_PREFIX, SCRIPTS, UsageError, files, new_parser
from .machine import Job, known_machines, quoted
from .points import ALL_CORES, Launch, Plan, Point

# Time for a launcher to end its ranks, and for those to stop their MPS daemon.
GRACE_S = 10
# Hidden files are no results: macOS adds a ._ file for each one in an archive.
RESULT_FILES = "[!.]*.json"
TRANSPORTS = ("staged", "gpu-aware", "mpi", "shared-memory")
SIGNATURE = b"# Written by twoclock:"


def _count(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number from 1 up")
    return int(word)


def _counts(words: str) -> List[int]:
    return list(dict.fromkeys(_count(word) for word in words.split(",")))


def _rank_counts(words: str) -> List[int]:
    return [ALL_CORES] if words.lower() == "all" else _counts(words)


def _some_of(*names: str) -> Callable[[str], List[str]]:
    def parse(words: str) -> List[str]:
        chosen = list(dict.fromkeys(words.lower().split(",")))
        if not set(chosen) <= set(names):
            raise argparse.ArgumentTypeError(f"choose from {', '.join(names)}")
        return chosen

    return parse


def _parser() -> argparse.ArgumentParser:
    parser = new_parser(
        "sweep",
        __doc__,
        "--ranks-per-gpu 1,2,4 --halo staged,gpu-aware --out sweep -- --matrix A.mtx",
        usage="%(prog)s [options] --out DIR [-- twoclock's options]",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="the folder for results; a second call resumes there")
    add("--ranks-per-gpu", type=_counts, default=[], metavar="LIST")
    add(
        "--ranks",
        type=_rank_counts,
        default=[],
        metavar="LIST",
        help="ranks per node on the CPU, or all: 1 to all cores",
    )
    add("--halo", type=_some_of(*TRANSPORTS), default=[None], metavar="LIST", help=", ".join(TRANSPORTS))
    add("--mps", type=_some_of("on", "off"), default=[None], metavar="LIST", help="on, off (default: as it is)")
    add("--nodes", type=_counts, default=[1], metavar="LIST")
    add("--repeat", type=_count, default=3, metavar="N", help="launches of each point (3)")
    add("--timeout", type=_count, default=900, metavar="SECONDS", help="for one launch (900)")
    add("--machine", default="local", help=f"a file, or one of {', '.join(known_machines())}")
    add("--backend", choices=["cuda", "hip"])
    add("--gpus-per-node", type=_count, metavar="N")
    add("--cores-per-node", type=_count, metavar="N")
    add("--program", help="the GPU build of twoclock (the installed one, or build/<backend>/bin/twoclock)")
    add("--cpu-program", help="its CPU build (the installed one, or build/openmp/bin/twoclock)")
    add("--account", help="for the batch script")
    add("--queue", help="its queue, partition or quality of service (the machine's usual one)")
    add("--minutes", type=_count, metavar="N", help="the batch script's time limit (60)")
    add("--dry-run", action="store_true", help="print the commands")
    add("--force", action="store_true", help="replace files in DIR that twoclock did not write")
    return parser


def _say(message: str) -> None:
    print(f"sweep: {message}", file=sys.stderr, flush=True)


def _launches(plan: Plan) -> Iterator[Tuple[Point, Path]]:
    """Interleaved, so that a slow quarter of an hour does not fall on one point."""
    for repeat in range(1, plan.options.repeat + 1):
        for point in plan.points:
            yield point, plan.options.out / f"{point.name()}_{repeat}.json"


def _shown(launch: Launch) -> str:
    return "".join(f"{name}={shlex.quote(value)} " for name, value in launch.environment.items()) + quoted(
        launch.command
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    for sent in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, sent)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_S)


def _run(launch: Launch, log: Path, timeout_s: int) -> Optional[str]:
    """Returns what went wrong."""
    with log.open("w", encoding="utf-8", errors="replace") as output:
        print(_shown(launch), file=output, flush=True)
        try:
            process = subprocess.Popen(
                launch.command,
                env={**os.environ, **launch.environment},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        except OSError as error:
            return str(error)
        try:
            status = process.wait(timeout_s)
        except subprocess.TimeoutExpired:
            return f"no end after {timeout_s} s"
        finally:
            if process.poll() is None:
                _end(process)
    messages = [
        line for line in log.read_text(encoding="utf-8", errors="replace").splitlines() if line.startswith("twoclock: ")
    ]
    return ", ".join([f"exit status {status}", *messages[:1]]) if status else None


def _stop_leftover_mps(folder: str) -> None:
    """For ranks that were killed outright. On other nodes the scheduler ends their processes."""
    if (Path(folder) / "started").exists():
        subprocess.run([str(SCRIPTS / "lib" / "with-mps"), folder, "true"], check=False)


def _fault_in(result: Path, point: Point, plan: Plan) -> Optional[str]:
    try:
        record = json.loads(result.read_text(encoding="utf-8"))
        context, cases = record["context"], record["results"]
    except (OSError, ValueError, KeyError, TypeError):
        return "it left no result"
    asked = {"nodes": point.nodes, "ranks": point.nodes * point.ranks_per_node, "ranks_per_gpu": point.ranks_per_gpu}
    if point.ranks_per_gpu:
        asked["gpus"] = point.nodes * plan.gpus_per_node
    if point.mps and context.get("mps") is not None:
        asked["mps"] = point.mps == "on"
    for key, value in asked.items():
        if (context.get(key) or 0) != (value or 0):
            return f"{key} was {context.get(key)}, not {value}"
    if not record.get("complete", True):
        return "its result is incomplete"
    if cases and all(case["status"] == "skipped" for case in cases):
        return f"every case was skipped: {cases[0]['reason']}"
    return None


def _measure(plan: Plan, point: Point, result: Path) -> Optional[str]:
    """Only a whole, right result gets the name that a later call and twoclock-results look for."""
    draft, failure = result.with_suffix(".partial"), result.with_suffix(".failed")
    for stale in (draft, failure):
        with contextlib.suppress(FileNotFoundError):
            stale.unlink()
    # A socket's path must be short, and local to the node.
    mps_folder = f"/tmp/twoclock-mps-{uuid.uuid4().hex[:12]}"
    try:
        fault = _run(plan.launch(point, draft, mps_folder), result.with_suffix(".log"), plan.options.timeout)
    finally:
        _stop_leftover_mps(mps_folder)
    fault = fault or _fault_in(draft, point, plan)
    if fault:
        failure.write_text(fault + "\n", encoding="utf-8", errors="replace")
    else:
        draft.rename(result)
    return fault


def _problem_of(plan: Plan) -> bytes:
    """The options, and a hash of each matrix file."""
    lines = [quoted(["--suite-devices", str(plan.suite_devices()), *plan.arguments])]
    for path in plan.matrix_files():
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while file.peek(1):
                digest.update(file.read(1 << 20))
        lines.append(f"{digest.hexdigest()}  {path}")
    return os.fsencode("\n".join([*lines, ""]))


def _claim_folder(plan: Plan) -> None:
    """Keeps one folder to one problem, and to one sweep at a time."""
    out, force = plan.options.out, plan.options.force
    marker = out / "problem.txt"
    files.claim(marker, lambda content: content.startswith(b"--suite-devices "), force)
    try:
        fcntl.flock(os.open(marker, os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise UsageError(f"another sweep is running in {out}") from error
    except OSError:
        _say("this file system has no locks, so run one sweep at a time in this folder")
    problem, earlier = _problem_of(plan), marker.read_bytes()
    if earlier != problem and any(out.glob(RESULT_FILES)):
        options = earlier.partition(b"\n")[0]
        what = "another content of the matrix" if problem.startswith(options + b"\n") else "other options"
        raise UsageError(f"{out} holds results for {what} ({os.fsdecode(options)}): choose another --out")
    for _, result in _launches(plan):
        # A launch begins with its log, which names the result.
        log = result.with_suffix(".log")
        was_launched = log.exists() and os.fsencode(result.with_suffix(".partial").name) in log.read_bytes()
        for ending in () if was_launched or result.exists() else (".log", ".partial", ".failed"):
            files.claim(result.with_suffix(ending), lambda content: False, force)
    # In place, since the lock is on this very file.
    marker.write_bytes(problem)


def _build_missing(plan: Plan) -> None:
    for point in plan.points:
        given = plan.options.program if point.ranks_per_gpu else plan.options.cpu_program
        if not given and not INSTALLED_PREFIX and not plan.program(point).exists():
            subprocess.run(
                [str(SCRIPTS / "run"), "--backend", plan.backend_of(point), "--build-only"],
                stdout=sys.stderr,
                check=False,
            )
        if not os.access(plan.program(point), os.X_OK):
            raise UsageError(f"{plan.program(point)} is missing: build it with scripts/run --build-only")


def _signed(script: bytes) -> bytes:
    """The hash shows whether the user has edited it since."""
    return script.replace(b"\n", b"\n%s %s\n" % (SIGNATURE, hashlib.sha256(script).hexdigest()[:16].encode()), 1)


def _write_batch_script(plan: Plan, argv: List[str], submit: str) -> None:
    options = plan.options
    keys = [
        "directives",
        *(["gpu_directives"] if options.ranks_per_gpu else []),
        *(["mps_directives"] if options.mps == ["on"] else []),
        *(["sharing_directives"] if options.mps != ["on"] and max(options.ranks_per_gpu, default=1) > 1 else []),
    ]
    job = Job(
        [sys.executable, str(SCRIPTS / "sweep"), *argv],
        keys,
        options.minutes or 60,
        options.account,
        options.queue,
        plan.build_environment(),
    )
    script = plan.machine.batch_script(job, {**plan.values(plan.points[0]), "nodes": max(options.nodes)})
    path = options.out / "job.sh"
    files.claim(path, lambda content: content == _signed(re.sub(SIGNATURE + rb" \w+\n", b"", content)), options.force)
    files.write(path, _signed(os.fsencode(script)), 0o777)
    print(f"This is not an allocation. Submit the sweep with: {quoted([*submit.split(), str(path)])}")


def _sweep(plan: Plan) -> int:
    _build_missing(plan)
    _claim_folder(plan)
    launches = list(_launches(plan))
    faults = []
    for number, (point, result) in enumerate(launches, 1):
        if result.exists():
            continue
        fault = _measure(plan, point, result)
        _say(f"[{number}/{len(launches)}] {result.stem}: {fault or 'ok'}")
        if fault:
            faults.append(f"Failed: {result.stem}: {fault} (see {result.with_suffix('.log')})")
    status = 1 if faults else 0
    if any(plan.options.out.glob(RESULT_FILES)):
        summary = plan.program(plan.points[-1]).resolve().with_name("twoclock-results")
        status = (
            subprocess.run([str(summary), "best", str(plan.options.out.absolute())], check=False).returncode or status
        )
    for line in faults:
        print(line)
    return status


def main(argv: List[str]) -> int:
    split = argv.index("--") if "--" in argv else len(argv)
    options = _parser().parse_args(argv[:split])
    # A scheduler's SIGTERM should end the running launch too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        plan = Plan(options, argv[split + 1 :])
        commands = [_shown(plan.launch(point, result, "/tmp/twoclock-mps")) for point, result in _launches(plan)]
        if options.dry_run:
            print("\n".join(commands))
            return 0
        options.out.mkdir(parents=True, exist_ok=True)
        if plan.machine.scheduler and plan.machine.needs_submitting():
            _write_batch_script(plan, argv, plan.machine.scheduler.submit)
            return 0
        return _sweep(plan)
    except (UsageError, OSError, UnicodeError) as error:
        _say(str(error))
        return 2
    except KeyboardInterrupt:
        _say("interrupted; the same command resumes")
        return 130
