"""`elfvet audit` beside BOLT's pac-ret scanner, and on the largest libraries."""

import json
import subprocess
from operator import attrgetter
from pathlib import Path
from statistics import median

from bench.measure import (ELFVET, Command, Cost, corpus, measure, measure_once, on_one_core, print_table,
                           run_timed)

BOLT = ["llvm-bolt-binary-analysis-22", "--allow-stripped", "--scanners=pacret"]
ROUNDS = 15
RUNS_PER_ROUND = 7
SCALING_ROUNDS = 9
SELECTIONS: dict[str, list[str]] = {
    "pac-ret": ["--checks", "pac-ret"],
    "pac-ret, bti": ["--checks", "pac-ret,bti"],
    "all default checks": [],
}


def code_bytes(path: Path) -> int:
    report = subprocess.run([ELFVET, "audit", "--checks", "pac-ret", "--format", "json", path],
                            stdout=subprocess.PIPE, check=False)
    return int(json.loads(report.stdout)["files"][0]["coverage"]["code_bytes"])


def time_in_turns(peer: Command, commands: dict[str, Command]) -> tuple[float, dict[str, float]]:
    """Median CPU seconds. Taking turns spreads a shared machine's slow spells over both tools."""
    peer_seconds = []
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    with on_one_core():
        for _ in range(ROUNDS):
            peer_seconds.append(run_timed(peer, (0,))[0])
            for _ in range(RUNS_PER_ROUND):
                for name, command in commands.items():
                    seconds[name].append(run_timed(command, (0, 1))[0])
    return median(peer_seconds), {name: median(values) for name, values in seconds.items()}


def compare_with_bolt(libcrypto: Path) -> None:
    commands: dict[str, Command] = {name: [ELFVET, "audit", "-j1", *options, libcrypto]
                                    for name, options in SELECTIONS.items()}
    bolt_seconds, seconds = time_in_turns([*BOLT, libcrypto], commands)
    bolt_megabytes = measure([*BOLT, libcrypto], runs=1).peak_megabytes
    rows = [["BOLT 22, pac-ret", f"{bolt_seconds:.3f}", "1", f"{bolt_megabytes:.0f}", "1"]]
    for name, command in commands.items():
        megabytes = measure(command, statuses=(0, 1)).peak_megabytes
        rows.append([f"elfvet, {name}", f"{seconds[name]:.3f}", f"1/{bolt_seconds / seconds[name]:.0f}",
                     f"{megabytes:.0f}", f"1/{bolt_megabytes / megabytes:.0f}"])
    print_table("Audit of arm64 libcrypto", ["Tool", "CPU s", "Of BOLT's", "Peak MB", "Of BOLT's"], rows)


def on_one_and_two_threads(path: Path) -> tuple[Cost, Cost]:
    """The fastest run of each. A median would mostly show how often the host slows one of the two cores."""
    costs: dict[str, list[Cost]] = {"-j1": [], "-j2": []}
    for _ in range(SCALING_ROUNDS):
        for jobs, runs in costs.items():
            runs.append(measure_once([ELFVET, "audit", jobs, path], (0, 1)))
    one, two = (min(runs, key=attrgetter("wall_seconds")) for runs in costs.values())
    return one, two


def show_scaling(files: dict[str, Path]) -> None:
    rows = []
    for name, path in files.items():
        one, two = on_one_and_two_threads(path)
        size = code_bytes(path)
        rows.append([name, f"{size / 1e6:.1f}", f"{one.cpu_seconds:.2f}",
                     f"{one.cpu_seconds / size * 1e9:.0f}", f"{two.peak_megabytes:.0f}",
                     f"{one.wall_seconds / two.wall_seconds:.2f}"])
    header = ["File", "Code MB", "CPU s", "ns per byte", "Peak MB, 2 threads", "Speed-up, 2 threads"]
    print_table("All default checks", header, rows)


def main() -> None:
    root = corpus("cpu", "large")
    arm64 = root / "arm64/usr/lib/aarch64-linux-gnu"
    amd64 = root / "amd64/usr/lib/x86_64-linux-gnu"
    compare_with_bolt(arm64 / "libcrypto.so.3")
    show_scaling({
        "arm64 libcrypto": arm64 / "libcrypto.so.3",
        "arm64 libLLVM": arm64 / "libLLVM.so.19.1",
        "amd64 libLLVM": amd64 / "libLLVM.so.19.1",
    })
