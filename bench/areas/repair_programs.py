"""Repairs every file in a root of Debian 12's programs. Each must then behave as before, or the run fails.

AArch64 runs under QEMU twice: with PAuth and BTI enforced, and on a processor that has neither.
"""

from collections import Counter
from pathlib import Path

from bench.areas._repairs import (ENFORCING_CPU, FOLDER, PROGRAMS, command_in, debian_12_root, emulator,
                                  inputs, outcome_of, repair)
from bench.measure import print_table
from oracle.debian import AARCH64, MACHINES, Machine

FIXES = "unwind,nx,pac-ret,bti"
OLD_CPU = "cortex-a57"
LINKED_TYPES = (b"\x02\x00", b"\x03\x00")


def is_linked_file(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with open(path, "rb") as file:
        header = file.read(18)
    return header.startswith(b"\x7fELF") and header[16:] in LINKED_TYPES


def repair_root(root: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in sorted(filter(is_linked_file, root.rglob("*"))):
        report = repair(path, FOLDER / "repaired", FIXES)
        counts["repaired" if report else "refused"] += 1
        if report:
            (FOLDER / "repaired").replace(path)
            counts["marked"] += "bti" in report["additions"]["marks"]
            counts["signed"] += report["additions"]["functions_signed"]
            counts["unsigned"] += sum(left["fix"] == "pac-ret" for left in report["left_alone"])
    return counts


def try_machine(machine: Machine) -> list[str]:
    root, folder = debian_12_root(machine), inputs()
    prefixes = [emulator(ENFORCING_CPU), emulator(OLD_CPU)] if machine == AARCH64 else [()]
    runs = [(program, command_in(root, machine, program.command, prefix))
            for program in PROGRAMS for prefix in prefixes]
    before = [outcome_of(command, folder) for _, command in runs]
    for (program, _), (status, printed, errors) in zip(runs, before):
        if status != program.status or not printed + errors:
            raise RuntimeError(f"{program.package} exits with {status} before any repair: {errors!r}")
    counts = repair_root(root)
    changed = [program.package for (program, command), outcome in zip(runs, before)
               if outcome_of(command, folder) != outcome]
    if changed:
        raise RuntimeError(f"these behave differently on {machine.name}: {' '.join(changed)}")
    columns = ("repaired", "refused", "marked", "signed", "unsigned")
    return [machine.name, str(len(PROGRAMS)), *(str(counts[column]) for column in columns)]


def main() -> None:
    print_table("Debian 12's programs, with all of their libraries repaired",
                ["Machine", "Programs that behave as before", "Files repaired", "Refused", "Marked for BTI",
                 "Functions signed", "Left unsigned"],
                [try_machine(machine) for machine in MACHINES])
