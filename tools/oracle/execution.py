"""Holds elfvet against the execution of real programs. Exits with 1 if it missed anything."""

import argparse
import fnmatch
import sys
import tempfile
from collections import Counter
from pathlib import Path

from . import debian, workloads
from .beliefs import Elfvet, Functions, UnwindTable, address_of, unchecked_ranges
from .compare_flow import compare_flow
from .compare_pads import compare_pads
from .compare_rows import compare_rows
from .debian import MACHINES, Machine
from .observations import Observations, read_traces
from .tracing import Tracers
from .verdicts import Disagreement, Verdicts

LEAST_COMPARED = 200_000
LONGEST_INSTRUCTION = 15


def runs_of(disagreements: list[Disagreement]) -> list[list[Disagreement]]:
    """Joins the neighbours that say the same."""
    runs: list[list[Disagreement]] = []
    for item in sorted(disagreements):
        last = runs[-1][-1] if runs else None
        if (last and (last.kind, last.detail) == (item.kind, item.detail)
                and item.kind in ("missed-row", "missed-code")
                and item.address - last.address <= LONGEST_INSTRUCTION):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def judge_file(seen: Observations, machine: Machine, elfvet: Elfvet) -> Verdicts:
    """Prints the disagreements too."""
    unwind = elfvet.demand(seen.path, "unwind")
    findings = [finding for finding in unwind["findings"] if finding["address"]]
    functions = Functions(elfvet, seen.path, seen.ran | set(map(address_of, findings)))
    verdicts = Verdicts(Counter({"ran": len(seen.ran), "no-row": len(seen.without_row)}))
    if seen.compared:
        compare_rows(seen, UnwindTable(elfvet, seen.path), functions, findings, verdicts)
    compare_flow(seen, functions, unchecked_ranges(elfvet.audit(seen.path)), verdicts)
    compare_pads(seen, machine, elfvet, verdicts)
    for first, *rest in runs_of(verdicts.disagreements):
        extent = f" up to {rest[-1].address:#x}" if rest else ""
        print(f"{seen.path}:{first.address:#x}: {first.kind} in {functions.name_at(first.address)}{extent}: "
              f"{first.detail}")
    return verdicts


def describe(counts: Counter[str]) -> str:
    return " ".join(f"{name}={count}" for name, count in counts.items() if count)


def judge(traces: list[Path], machine: Machine, elfvet: Elfvet, least_compared: int) -> bool:
    totals: Counter[str] = Counter()
    misses = 0
    for seen in read_traces(traces):
        verdicts = judge_file(seen, machine, elfvet)
        print(f"{seen.path}: {describe(verdicts.counts)}", flush=True)
        totals += verdicts.counts
        misses += sum(item.is_miss for item in verdicts.disagreements)
    print(f"total for {machine.name}: {describe(totals)}")
    if totals["compared"] < least_compared:
        print(f"too little ran on {machine.name}: at least {least_compared} rows must be compared")
        return False
    return misses == 0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="oracle.execution", description=__doc__)
    parser.add_argument("--build", type=Path, default=debian.ROOT / "build", help="holds the tracers")
    parser.add_argument("--elfvet", type=Path, help="default: the one in the build folder")
    parser.add_argument("--machine", choices=[machine.name for machine in MACHINES])
    parser.add_argument("--only", metavar="PATTERN", help="runs only the workloads with such a name")
    parser.add_argument("command", nargs="*", help="a program to trace instead, with --machine")
    arguments = parser.parse_args()
    if arguments.command and not arguments.machine:
        parser.error("a command needs --machine")
    return arguments


def judge_machine(machine: Machine, arguments: argparse.Namespace) -> bool:
    elfvet = Elfvet((arguments.elfvet or arguments.build / "elfvet").resolve())
    tracers = Tracers(arguments.build)
    if arguments.command:
        program, *words = arguments.command
        with tempfile.TemporaryDirectory() as folder:
            trace = Path(folder, "trace")
            tracers.run(machine, [Path(program).resolve(), *words], trace)
            return judge([trace], machine, elfvet, 1)
    chosen = [workload for workload in workloads.for_machine(machine)
              if fnmatch.fnmatch(workload.name, arguments.only or "*")]
    traces = [workload.trace(tracers) for workload in chosen]
    return judge(traces, machine, elfvet, 1 if arguments.only else LEAST_COMPARED)


def main() -> int:
    arguments = parse_arguments()
    passed = [judge_machine(machine, arguments)
              for machine in MACHINES if arguments.machine in (None, machine.name)]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
