"""Holds elfvet's functions and edges against the instructions and indirect branches that ran."""

from .beliefs import Functions, Holder, Ranges, address_of
from .observations import Branch, Observations
from .verdicts import Verdicts

LONGEST_PADDING = 15


def closely_follows_hole(address: int, unchecked: Ranges) -> bool:
    """Unchecked ranges leave out padding, though unchecked code may run on through it."""
    return any(address - distance in unchecked for distance in range(1, LONGEST_PADDING + 1))


def explains(holder: Holder, jump: Branch, functions: Functions) -> bool:
    """Whether the block has an edge for the jump, or ends in a tail call that could be it."""
    stays_in_file = jump.target_file == jump.source_file
    if stays_in_file and any(address_of(edge, "to") == jump.target for edge in holder.block["edges"]):
        return True
    return holder.block["exit"] is not None and (not stays_in_file or jump.target in functions.starts)


def compare_flow(seen: Observations, functions: Functions, unchecked: Ranges, verdicts: Verdicts) -> None:
    for address in seen.ran:
        if address in unchecked:
            verdicts.counts["unchecked"] += 1
        elif not functions.holders[address] and not closely_follows_hole(address, unchecked):
            verdicts.disagree("missed-code", address, "it ran, but is not listed as unchecked")

    for jump in seen.branches_out:
        holders = functions.holders[jump.source]
        if jump.kind != "jump" or not holders or jump.source in unchecked:
            continue
        verdicts.counts["branches"] += 1
        if not any(explains(holder, jump, functions) for holder in holders):
            verdicts.disagree("missed-edge", jump.source, f"it jumped to {jump.target:#x}")

    for branch in seen.branches_in:
        is_call = branch.kind == "call" or (branch.kind == "jump" and branch.source_file != seen.path)
        if not is_call or branch.target in unchecked:
            continue
        verdicts.counts["branches"] += 1
        if branch.target not in functions.starts:
            verdicts.disagree("missed-start", branch.target,
                              f"it was called from {branch.source_file.name}:{branch.source:#x}")
