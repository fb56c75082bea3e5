"""`elfvet audit` beside BOLT's pac-ret scanner, and on the largest libraries beside the last release."""

import json
import subprocess
from pathlib import Path
from statistics import median

from bench.areas.release import RELEASE, released_program
from bench.measure import (ELFVET, Command, corpus, measure_once, on_one_core, print_table,
                           run_timed, with_range)

BOLT = ["llvm-bolt-binary-analysis-22", "--allow-stripped", "--scanners=pacret"]
BOLT_RUNS = 3
ROUNDS = 5
AUDITS_PER_ROUND = 7
SELECTIONS: dict[str, list[str]] = {
    "pac-ret": ["--checks", "pac-ret"],
    "all default checks": [],
}
RELEASED_CHECKS = "ibt,stack-clash,stack-protector,unwind"


def audit_seconds(program: Path, *arguments: str | Path) -> float:
    return run_timed([program, "audit", "-j1", *arguments], (0, 1))[0]


def bolt_round(libcrypto: Path) -> list[float]:
    """The CPU seconds of BOLT, and then of each selection. Short turns share a machine's slow spells."""
    return [run_timed([*BOLT, libcrypto], (0,))[0],
            *(median(audit_seconds(ELFVET, *options, libcrypto) for _ in range(AUDITS_PER_ROUND))
              for options in SELECTIONS.values())]


def compare_with_bolt(libcrypto: Path) -> None:
    with on_one_core():
        runs = [[bolt_round(libcrypto) for _ in range(ROUNDS)] for _ in range(BOLT_RUNS)]
    commands: dict[str, Command] = {"BOLT 22, pac-ret": [*BOLT, libcrypto]}
    commands |= {f"elfvet, {name}": [ELFVET, "audit", "-j1", *options, libcrypto]
                 for name, options in SELECTIONS.items()}
    rows = [[name, f"{median(seconds[tool] for run in runs for seconds in run):.3f}",
             *(with_range([seconds[0] / seconds[tool] for seconds in run], "1/{:.0f}") if tool else "1"
               for run in runs),
             f"{measure_once(command, (0, 1)).peak_megabytes:.0f}"]
            for tool, (name, command) in enumerate(commands.items())]
    header = ["Tool", "CPU s", *(f"Of BOLT's, run {run + 1}" for run in range(BOLT_RUNS)), "Peak MB"]
    print_table("Audit of arm64 libcrypto", header, rows)


def code_bytes(path: Path) -> int:
    report = subprocess.run([ELFVET, "audit", "--checks", "stack-protector", "--format", "json", path],
                            stdout=subprocess.PIPE, check=False)
    return int(json.loads(report.stdout)["files"][0]["coverage"]["code_bytes"])


def scaling_row(name: str, path: Path) -> list[str]:
    rounds = [[measure_once([ELFVET, "audit", jobs, path], (0, 1)) for jobs in ("-j1", "-j2")]
              for _ in range(ROUNDS)]
    size, seconds = code_bytes(path), median(one.cpu_seconds for one, _ in rounds)
    return [name, f"{size / 1e6:.1f}", f"{seconds:.2f}", f"{seconds / size * 1e9:.0f}",
            f"{max(cost.peak_megabytes for costs in rounds for cost in costs):.0f}",
            with_range([one.wall_seconds / two.wall_seconds for one, two in rounds])]


def compare_with_release(library: Path) -> None:
    programs = [ELFVET, released_program()]
    with on_one_core():
        rounds = [[audit_seconds(program, "--checks", RELEASED_CHECKS, library) for program in programs]
                  for _ in range(ROUNDS)]
    row = [*(f"{median(seconds):.2f}" for seconds in zip(*rounds)),
           with_range([ours / released for ours, released in rounds])]
    print_table("amd64 libLLVM with the released checks, in CPU seconds", ["elfvet", RELEASE, "Ratio"], [row])


def main() -> None:
    root = corpus("cpu", "large")
    arm64 = root / "arm64/usr/lib/aarch64-linux-gnu"
    amd64 = root / "amd64/usr/lib/x86_64-linux-gnu"
    compare_with_bolt(arm64 / "libcrypto.so.3")
    print_table("All default checks",
                ["File", "Code MB", "CPU s", "ns per byte", "Highest peak MB", "Speed-up, 2 threads"],
                [scaling_row("arm64 libLLVM", arm64 / "libLLVM.so.19.1"),
                 scaling_row("amd64 libLLVM", amd64 / "libLLVM.so.19.1")])
    compare_with_release(amd64 / "libLLVM.so.19.1")
