"""A machine's data file, and the batch script for its scheduler."""

import configparser
import os
import re
import shlex
from pathlib import Path
from typing import Dict, List, Mapping, NamedTuple, Optional

from . import SCRIPTS, UsageError


class Scheduler(NamedTuple):
    job_variable: str
    submit: str
    prefix: str
    nodes: str
    time: str
    account: str
    queue: str


SCHEDULERS = {
    "slurm": Scheduler(
        "SLURM_JOB_ID", "sbatch", "#SBATCH", "--nodes={}", "--time={}:{:02}:00", "--account={}", "--partition={}"
    ),
    "lsf": Scheduler("LSB_JOBID", "bsub", "#BSUB", "-nnodes {}", "-W {}:{:02}", "-P {}", "-q {}"),
    "pbs": Scheduler("PBS_JOBID", "qsub", "#PBS", "-l select={}", "-l walltime={}:{:02}:00", "-A {}", "-q {}"),
    "flux": Scheduler(
        "FLUX_URI", "flux batch", "# flux:", "--nodes={}", "--time-limit={2}m", "--setattr=system.bank={}", "--queue={}"
    ),
}

KEYS = set(
    "scheduler backend gpus_per_node cores_per_node threads_per_core launch cpu_launch environment queue "
    "queue_directive gpu_aware_launch gpu_aware_environment gpu_aware_options directives gpu_directives "
    "mps_directives sharing_directives setup".split()
)


class Job(NamedTuple):
    command: List[str]
    # The settings that hold further directives.
    keys: List[str]
    minutes: int
    account: Optional[str]
    queue: Optional[str]
    # Shell lines that follow the machine's own.
    setup: List[str]


def known_machines() -> List[str]:
    return sorted(path.stem for path in (SCRIPTS / "machines").glob("*.ini"))


class Machine:
    def __init__(self, name_or_path: str) -> None:
        is_known = name_or_path in known_machines()
        self.path = SCRIPTS / "machines" / f"{name_or_path}.ini" if is_known else Path(name_or_path)
        if not self.path.is_file():
            raise UsageError(f"--machine {name_or_path}: not a file, nor one of {', '.join(known_machines())}")
        parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#",))
        try:
            # Lines pasted from a user guide can hold no-break spaces.
            parser.read_string(self.path.read_text(encoding="utf-8-sig").replace("\u00a0", " "), str(self.path))
            self.settings = dict(parser.items("machine"))
        except (configparser.Error, UnicodeError) as error:
            raise UsageError(f"{self.path}: {error}") from error
        for key in sorted(set(self.settings) - KEYS):
            raise UsageError(f"{self.path}: unknown key {key}")
        if self.text("scheduler") not in ["", *SCHEDULERS]:
            raise UsageError(f"{self.path}: the scheduler must be one of {', '.join(SCHEDULERS)}")
        self.scheduler = SCHEDULERS.get(self.text("scheduler"))

    def text(self, key: str) -> str:
        return self.settings.get(key, "")

    def count(self, key: str) -> Optional[int]:
        if not re.fullmatch(r"([1-9][0-9]*)?", self.text(key)):
            raise UsageError(f"{self.path}: {key} must be a whole number from 1 up")
        return int(self.text(key)) if self.text(key) else None

    def _filled(self, template: str, values: Mapping[str, object]) -> str:
        try:
            return template.format(**values)
        except KeyError as error:
            name = error.args[0]
            hint = "give --cores-per-node" if name.endswith("_per_rank") else "it is not known"
            raise UsageError(f"{self.path} uses {{{name}}}: {hint}") from error
        except (ValueError, IndexError) as error:
            raise UsageError(f"{self.path}: {error} in {template}") from error

    def words(self, key: str, values: Mapping[str, object]) -> List[str]:
        """Splits before it fills in, so that a value stays one word."""
        try:
            return [self._filled(word, values) for word in shlex.split(self.text(key))]
        except ValueError as error:
            raise UsageError(f"{self.path}: {error} in {key}") from error

    def variables(self, key: str) -> Dict[str, str]:
        return {name: value for name, _, value in (word.partition("=") for word in self.words(key, {}))}

    def needs_submitting(self) -> bool:
        return self.scheduler is not None and self.scheduler.job_variable not in os.environ

    def batch_script(self, job: Job, values: Mapping[str, object]) -> str:
        scheduler = SCHEDULERS[self.text("scheduler")]
        directives = [
            scheduler.nodes.format(values["nodes"]),
            scheduler.time.format(*divmod(job.minutes, 60), job.minutes),
        ]
        for option, template, name in [
            ("--account", scheduler.account, job.account),
            ("--queue", self.text("queue_directive") or scheduler.queue, job.queue or self.text("queue") or None),
        ]:
            if name is None:
                continue
            # A directive knows no quoting.
            if not re.fullmatch(r"\w[\w.-]*", name):
                raise UsageError(f"{option} may hold only letters, digits and _ . -")
            directives.append(template.replace("{}", name))
        directives += [self._filled(line, values) for key in job.keys for line in self.text(key).splitlines()]
        lines = ["#!/bin/bash -l", *(f"{scheduler.prefix} {line}" for line in directives), ""]
        lines += [*self.text("setup").splitlines(), *job.setup, f"cd {shlex.quote(os.getcwd())} || exit"]
        return "\n".join([*lines, "exec " + quoted(job.command), ""])


def quoted(command: List[str]) -> str:
    return " ".join(shlex.quote(word) for word in command)
