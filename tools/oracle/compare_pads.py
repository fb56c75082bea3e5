"""Takes the landing pad from each target that an indirect branch reached. The audit must miss them all."""

import tempfile
from pathlib import Path
from typing import Iterable

from .beliefs import Elfvet, address_of, unchecked_ranges
from .debian import AARCH64, X86_64, Machine
from .observations import Observations
from .segments import file_offset
from .verdicts import Verdicts

PAD_SIZE = 4
# bti c, bti j, bti jc, paciasp and pacibsp; endbr64.
PADS = {AARCH64: {0xD503245F, 0xD503249F, 0xD50324DF, 0xD503233F, 0xD503237F}, X86_64: {0xFA1E0FF3}}
# mov x9, x9; lea 0(%r11), %r11. They change nothing, but unlike a nop they are not taken for padding.
FILLER = {AARCH64: 0xAA0903E9, X86_64: 0x005B8D4D}


def without_pads(elf: bytes, machine: Machine, addresses: Iterable[int]) -> bytes:
    copy = bytearray(elf)
    for address in addresses:
        offset = file_offset(elf, address)
        if int.from_bytes(elf[offset:offset + PAD_SIZE], "little") in PADS[machine]:
            copy[offset:offset + PAD_SIZE] = FILLER[machine].to_bytes(PAD_SIZE, "little")
    return copy


def compare_pads(seen: Observations, machine: Machine, elfvet: Elfvet, verdicts: Verdicts) -> None:
    branches = [branch for branch in seen.branches_in if branch.needs_pad]
    targets = {branch.target for branch in branches}
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, seen.path.name)
        copy.write_bytes(without_pads(seen.path.read_bytes(), machine, targets))
        audit = elfvet.demand(copy, machine.pad_check)

    unchecked = unchecked_ranges(audit)
    reported = {address_of(finding) for finding in audit["findings"] if finding["address"]}
    checked = {
        branch.target: branch
        for branch in sorted(branches, key=lambda branch: (branch.source_file, branch.source))
        if branch.target not in unchecked
        and not (branch.source_file == seen.path and branch.source in unchecked)
    }
    verdicts.counts["pads"] += len(checked)
    for target, branch in checked.items():
        if target not in reported:
            verdicts.disagree("missed-pad", target,
                              f"reached by the {branch.kind} at {branch.source_file.name}:{branch.source:#x}")
