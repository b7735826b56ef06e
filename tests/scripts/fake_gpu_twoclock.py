"""Stands in for a GPU build under a launcher. Its first argument is the ranks per GPU."""

import json
import os
import sys
import time
from pathlib import Path

ranks_per_gpu = int(sys.argv[1])
fault = os.environ.get(f"FAULT_AT_{ranks_per_gpu}")
if fault == "hang":
    time.sleep(60)
if fault == "crash":
    sys.exit("twoclock: out of luck")
if fault == "misplace":
    ranks_per_gpu = 1
mps = Path(os.environ.get("CUDA_MPS_PIPE_DIRECTORY", "none"), "control").exists()
context = {
    "machine": "fake",
    "backend": "cuda",
    "nodes": 1,
    "gpus": 2,
    "ranks": 2 * int(sys.argv[1]),
    "ranks_per_gpu": ranks_per_gpu,
    "mps": mps,
}
seconds = 1e-3 / ranks_per_gpu if mps else 1e-3 * ranks_per_gpu
result = {"op": "MatMult", "impl": "tuned", "status": "ok", "problem": {"name": "a"}, "host_time_s": {"mean": seconds}}
Path(sys.argv[sys.argv.index("--json") + 1]).write_text(
    json.dumps({"schema": 1, "context": context, "results": [result]})
)
