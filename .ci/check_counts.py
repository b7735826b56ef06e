"""Holds the GPU kernels of `tuned` to their counts of sectors, lanes and launches, which the emulator gives exactly.

usage: check_counts.py EMULATOR TWOCLOCK FOLDER
"""

import csv
import json
import random
import subprocess
import sys
from pathlib import Path

SECTOR_BYTES = 32
WARP = 32
emulator, twoclock, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])


def run(*arguments):
    """The last case's result, and the counts of each kernel."""
    report, result = folder / "counts.tsv", folder / "counts.result"
    report.unlink(missing_ok=True)
    command = [emulator, "--sms", "132", "--report", report, twoclock, "--max-time", "0.001", "--json", result]
    subprocess.run([*command, *arguments], check=True, capture_output=True)
    with report.open() as table:
        return json.loads(result.read_text())["results"][-1], list(csv.DictReader(table, delimiter="\t"))


def only(kernels, *words):
    (found,) = [kernel for kernel in kernels if any(word in kernel["name"] for word in words)]
    return found


def sector_bytes(kernel):
    return SECTOR_BYTES * int(kernel["load_sectors"]) / int(kernel["count"])


def product(matrix):
    result, kernels = run("--op", "MatMult", "--impl", "kokkos-kernels,tuned", "--matrix", matrix)
    return result, only(kernels, "diagonals_kernel", "strips_kernel"), only(kernels, "SPMV")


def stored_bytes(result):
    return result["moved_bytes"] - 8 * (result["problem"]["rows"] + result["problem"]["columns"])


# With the least that a layout of its kind could store for each nonzero.
for matrix, least_bytes in [
    ("poisson27:32:symmetric", 8 * 14 / 27),
    ("poisson27:32:unsymmetric", 8),
    ("elasticity:16:unsymmetric", 8 + 2 / 3),
    ("mesh:50000", 10),
    ("powerlaw:100000", 12),
]:
    result, ours, theirs = product(matrix)
    nonzeros = result["problem"]["nonzeros"]
    print(
        f"{matrix}: {result['layout']}, {stored_bytes(result) / nonzeros:.1f} bytes stored and "
        f"{sector_bytes(ours) / nonzeros:.1f} in sectors for each nonzero "
        f"(Kokkos Kernels {sector_bytes(theirs) / nonzeros:.1f}), "
        f"{ours['active_lanes']} of the lanes ({theirs['active_lanes']})"
    )
    assert stored_bytes(result) <= 1.1 * least_bytes * nonzeros
    assert sector_bytes(ours) < sector_bytes(theirs)
    assert float(ours["active_lanes"]) >= 0.95
    if "diagonals" in result["layout"]:
        assert sector_bytes(ours) <= 1.1 * int(ours["load_bytes"]) / int(ours["count"])

# With four columns x is one sector, so all other sectors are those of the layout.
chance = random.Random(1)
for share, layout in [(1, "x1 strips"), (0.6, "sorted rows")]:
    entries = [f"{row} {column} 1" for row in range(1, 20001) for column in range(1, 5) if chance.random() < share]
    path = folder / "narrow.mtx"
    path.write_text("\n".join(["%%MatrixMarket matrix coordinate real general", f"20000 4 {len(entries)}", *entries]))
    result, ours, _ = product(path)
    assert result["layout"].endswith(layout), result["layout"]
    assert sector_bytes(ours) - SECTOR_BYTES * len(entries) / WARP <= 1.1 * stored_bytes(result)

for operation in ["VecDot", "VecNorm", "VecAXPY", "VecMDot"]:
    for precision in ["double", "single"]:
        _, kernels = run("--op", operation, "--impl", "tuned", "--n", "100000", "--precision", precision)
        kernel = only(kernels, "twoclock::tuned")
        assert int(kernel["load_bytes"]) >= 0.95 * 16 * WARP * int(kernel["load_requests"]), kernel
print("Each vector operation is one kernel, with 16-byte loads")
