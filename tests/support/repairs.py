"""Repairs files, and holds the results against the audit and against execution."""

from dataclasses import dataclass
from pathlib import Path

from support.cases import MACROS
from support.rewrites import emulate
from support.tools import ELFVET, ROOT, TEST_BUILD, elfvet_json, run

from oracle.beliefs import Elfvet, UnwindTable
from oracle.compare_rows import wrong_rows
from oracle.observations import read_traces
from oracle.tracing import Tracers

CASES = ROOT / "tests" / "rewrite" / "repair"


@dataclass
class Repair:
    old: Path
    new: Path
    report: dict

    @property
    def added(self):
        return self.report["additions"]

    @property
    def left(self):
        """The reason for each fix and function that was left alone."""
        return {(left["fix"], left["function"]): left["reason"] for left in self.report["left_alone"]}


def repair(old, *options, status=0):
    new = Path(f"{old}.repaired")
    return Repair(old, new, elfvet_json("repair", old, "-o", new, *options, schema="repair", status=status))


def assemble(machine, source, output, *flags, with_libc=False):
    """`source` is the name of a case, or lines of assembly. By default it becomes a static program."""
    name = machine.triple.split("-")[0]
    text = f'.include "macros.inc"\n{source}\n' if "\n" in source else (CASES / name / source).read_text()
    run(f"{machine.triple}-gcc", [] if with_libc else "-nostdlib", list(flags) or "-static",
        f"-Wa,-I{MACROS / name}", "-x", "assembler", "-", "-o", output, input=text)
    return output


def demand(path, check):
    """The audit by one check, with every gap listed."""
    return Elfvet(ELFVET).demand(path, check)


def observe(machine, program, *arguments):
    """What ran in the program's own file, and the addresses at which its rows were wrong."""
    trace = Path(f"{program}.trace")
    Tracers(TEST_BUILD).run(machine, [program, *arguments], trace)
    [seen] = [seen for seen in read_traces([trace]) if seen.path == program]
    return seen, wrong_rows(seen, UnwindTable(Elfvet(ELFVET), program))


def run_on(machine, program, *arguments, **options):
    return (emulate if machine.name == "aarch64" else run)(program, *arguments, **options)


def accepted_flips(result, offset, size, step=1):
    """The offset and bit of each single change to the new file that `verify` accepts."""
    printed = run(TEST_BUILD / "tests" / "rewrite" / "flip_bits", result.old, result.new, offset, size, step)
    return [tuple(map(int, line.split())) for line in printed.stdout.splitlines()]
