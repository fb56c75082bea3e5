"""What the traces show of each file.

A trace has these lines. A PLACE is a module's number and a hexadecimal link-time address.

    module NUMBER PATH
    ran PLACE compared|no-row|no-caller|unsupported [signed] [plain]
    fault PLACE ENTRY|- WHAT...         WHAT is `cfa`, `ra` or a register
    branch PLACE PLACE call|jump|leave pad|no-pad

ENTRY is given if the row was right for the next frame out. It is where the innermost call went.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, Optional


@dataclass(frozen=True)
class Fault:
    wrong: tuple[str, ...]
    skipped_call_target: Optional[int]


@dataclass(frozen=True)
class Branch:
    source_file: Path
    source: int
    target_file: Path
    target: int
    kind: str
    needs_pad: bool


@dataclass
class Observations:
    """Of one file. Sets hold the addresses of instructions."""

    path: Path
    ran: set[int] = field(default_factory=set)
    compared: set[int] = field(default_factory=set)
    without_row: set[int] = field(default_factory=set)
    saw_signed: set[int] = field(default_factory=set)
    saw_plain: set[int] = field(default_factory=set)
    faults: dict[int, set[Fault]] = field(default_factory=dict)
    branches_out: set[Branch] = field(default_factory=set)
    branches_in: set[Branch] = field(default_factory=set)

    def add_instruction(self, address: int, words: list[str]) -> None:
        self.ran.add(address)
        sets = {"compared": self.compared, "no-row": self.without_row, "signed": self.saw_signed,
                "plain": self.saw_plain}
        for word in words:
            if word in sets:
                sets[word].add(address)


def read_trace(trace: Path, files: dict[Path, Observations]) -> None:
    modules: dict[str, Observations] = {}
    for line in trace.read_text().splitlines():
        record, number, rest = line.split(" ", 2)
        if record == "module":
            modules[number] = files.setdefault(Path(rest), Observations(Path(rest)))
            continue
        seen = modules[number]
        address_text, *words = rest.split()
        address = int(address_text, 16)
        if record == "ran":
            seen.add_instruction(address, words)
        elif record == "fault":
            entry, *wrong = words
            fault = Fault(tuple(wrong), None if entry == "-" else int(entry, 16))
            seen.faults.setdefault(address, set()).add(fault)
        else:
            target_number, target, kind, pad = words
            reached = modules[target_number]
            branch = Branch(seen.path, address, reached.path, int(target, 16), kind, pad == "pad")
            seen.branches_out.add(branch)
            reached.branches_in.add(branch)


def read_traces(traces: Iterable[Path]) -> list[Observations]:
    """An instruction that several programs ran counts once."""
    files: dict[Path, Observations] = {}
    for trace in traces:
        read_trace(trace, files)
    return [files[path] for path in sorted(files) if files[path].ran]
