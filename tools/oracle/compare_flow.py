"""Holds elfvet's functions and edges against the instructions and indirect branches that ran."""

import re

from .beliefs import Functions, Holder, Ranges, address_of
from .observations import Branch, Observations
from .segments import file_offset
from .verdicts import Verdicts

# AArch64's nop, and x86-64's of any length.
NOP = re.compile(rb"\x1f\x20\x03\xd5|[\x66\x2e]*(\x90|\x0f\x1f)")


def is_padding(elf: bytes, address: int) -> bool:
    """Unchecked ranges leave out padding, though unchecked code may lead into it."""
    return NOP.match(elf, file_offset(elf, address)) is not None


def explains(holder: Holder, jump: Branch, functions: Functions, unchecked: Ranges) -> bool:
    """Whether the block has an edge for the jump, or ends in a tail call that could be it."""
    stays_in_file = jump.target_file == jump.source_file
    if stays_in_file and any(address_of(edge, "to") == jump.target for edge in holder.block["edges"]):
        return True
    may_be_function = not stays_in_file or jump.target in functions.starts or jump.target in unchecked
    return holder.block["exit"] is not None and may_be_function


def compare_flow(seen: Observations, functions: Functions, unchecked: Ranges, verdicts: Verdicts) -> None:
    elf = seen.path.read_bytes()
    for address in seen.ran:
        if address in unchecked:
            verdicts.counts["unchecked"] += 1
        elif not functions.holders[address] and not is_padding(elf, address):
            verdicts.disagree("missed-code", address, "it ran, but is not listed as unchecked")

    for jump in seen.branches_out:
        holders = functions.holders[jump.source]
        if jump.kind != "jump" or not holders or jump.source in unchecked:
            continue
        verdicts.counts["branches"] += 1
        if not any(explains(holder, jump, functions, unchecked) for holder in holders):
            verdicts.disagree("missed-edge", jump.source, f"it jumped to {jump.target:#x}")

    for branch in seen.branches_in:
        is_call = branch.kind == "call" or (branch.kind == "jump" and branch.source_file != seen.path)
        if not is_call or branch.target in unchecked:
            continue
        verdicts.counts["branches"] += 1
        if branch.target not in functions.starts:
            verdicts.disagree("missed-start", branch.target,
                              f"it was called from {branch.source_file.name}:{branch.source:#x}")
