"""The gpu commands on Debian's ROCm libraries: their answers, and their cost beside LLVM's tools."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from bench.measure import (ELFVET, WORK, Command, corpus, cpu_ratio, describe, in_turns, measure_once,
                           print_table, with_range)

SCRATCH = WORK / "gpu"
ROCBLAS_TARGETS = "gfx803 gfx900 gfx906 gfx908 gfx90a gfx1010 gfx1030 gfx1100 gfx1101 gfx1102".split()

# llvm-objdump writes beside the file that it is given, so it gets a link in the scratch folder.
EXTRACT_AND_READ = """
    set -e
    cd "$1"
    ln -sf "$2" library.so
    llvm-objdump-22 --offloading library.so
    llvm-readelf-22 --notes library.so.*amdgcn*
    rm library.so.*
"""


def records(command: str, library: Path, key: str, *options: str) -> list[dict[str, Any]]:
    output = subprocess.check_output([ELFVET, "gpu", command, library, "--format", "json", *options])
    return list(json.loads(output)["files"][0][key])


def answers(library: Path) -> list[str]:
    entries = records("list", library, "entries")
    kernels = records("kernels", library, "kernels")
    extracted = records("extract", library, "entries", "--arch", "gfx90a", "-o", str(SCRATCH / "extracted"))
    counts = [
        len({entry["bundle"] for entry in entries}),
        len(entries),
        len({entry["target"] for entry in entries} - {None}),
        len(kernels),
        sum(1 for kernel in kernels if kernel["vgpr_spills"] or kernel["sgpr_spills"]),
    ]
    digest = hashlib.sha256(Path(extracted[0]["output"]).read_bytes()).hexdigest()
    return [library.name, *(f"{count:,}" for count in counts), digest[:16]]


def comparison(task: str, ours: Command, theirs: Command, rounds: int) -> list[str]:
    our_costs, their_costs = in_turns([ours, theirs], rounds)
    return [task, describe(our_costs), describe(their_costs), cpu_ratio(their_costs, our_costs, "{:.0f}")]


def slim_rocblas() -> None:
    """Slims the unpacked package for each GPU, and asks `supports` about the copy."""
    root, copy = SCRATCH / "rocblas", SCRATCH / "copy"
    package = corpus("librocblas0:amd64") / "debs/librocblas0_amd64.deb"
    subprocess.run(["dpkg-deb", "-x", package, root], check=True)
    rows = []
    for target in ROCBLAS_TARGETS:
        command: list[str | Path] = [ELFVET, "gpu", "slim", root, "--arch", target, "-o", copy]
        report = json.loads(subprocess.check_output([*command, "--format", "json"]))
        status = subprocess.call([ELFVET, "gpu", "supports", copy, "--arch", target],
                                 stdout=subprocess.DEVNULL)
        seconds = []
        for _ in range(3):
            shutil.rmtree(copy)
            seconds.append(measure_once(command, (0,)).cpu_seconds)
        shutil.rmtree(copy)
        rows.append([target, f"{report['new_size'] / 1e6:,.0f} MB",
                     f"{report['new_size'] / report['old_size']:.1%}", "passes" if status == 0 else "fails",
                     with_range(seconds)])
    print_table("rocBLAS slimmed to one GPU",
                ["GPU", "Size", "Of the whole", "supports", "CPU seconds"], rows)


def main() -> None:
    folder = corpus("gpu") / "amd64/usr/lib/x86_64-linux-gnu"
    rand, sparse = folder / "librocrand.so.1", folder / "librocsparse.so.0"
    SCRATCH.mkdir(exist_ok=True)
    slimmed = SCRATCH / "slimmed.so"

    print_table("What the libraries hold",
                ["Library", "Bundles", "Entries", "Targets", "Kernels", "With spills", "First gfx90a object"],
                [answers(rand), answers(sparse)])
    listing = comparison("List the entries", [ELFVET, "gpu", "list", sparse],
                         ["llvm-readobj-22", "--offloading", sparse], 5)
    table = comparison("Kernel table", [ELFVET, "gpu", "kernels", sparse],
                       ["sh", "-c", EXTRACT_AND_READ, "sh", SCRATCH, sparse], 3)
    [slimming] = in_turns([[ELFVET, "gpu", "slim", sparse, "--arch", "gfx90a", "-o", slimmed]], 3)
    sizes = f"{sparse.stat().st_size / 1e6:,.0f} MB to {slimmed.stat().st_size / 1e6:,.0f} MB"
    print_table("rocSPARSE: CPU time and peak memory", ["Task", "elfvet", "LLVM 22", "Ratio"],
                [listing, table, [f"Slim to gfx90a: {sizes}", describe(slimming), "", ""]])
    slim_rocblas()
    shutil.rmtree(SCRATCH)
