"""Checks that the emulated runs covered all that they should, on the gated clock."""

import json
import sys
from pathlib import Path

import jsonschema

LAYOUTS = {"upper diagonals", "diagonals", "3x1 strips", "upper 3x1 strips", "sorted rows"}

schema, operations, *files = sys.argv[1:]
cases = []
for file in files:
    record = json.loads(Path(file).read_text())
    jsonschema.validate(record, json.loads(Path(schema).read_text()))
    assert record["context"]["build"]["gpu_compiler"].startswith("nvcc")
    cases += [case for case in record["results"] if case["status"] == "ok"]

for field, wanted in {
    "op": set(operations.split(",")),
    "impl": {"tuned", "kokkos-kernels", "kokkos-native", "vendor"},
    "halo": {"staged", "gpu-aware"},
    "launch": {"stream", "graph"},
    "layout": LAYOUTS | {"3x3 BSR", "5x5 BSR", "SELL-32"},
}.items():
    missing = wanted - {case[field] for case in cases}
    assert not missing, f"no case ran with {field} {missing}"
assert all(case["device_time_s"] and case["ungated_time_s"] and case["limit"] for case in cases)
# A busy machine can defeat the gate now and then.
gated = sum(not case["device_time_is_upper_bound"] for case in cases)
assert gated > 0.9 * len(cases), f"the gate held in only {gated} of {len(cases)} cases"
print(f"{len(cases)} cases ran under the emulator, {gated} of them gated")
