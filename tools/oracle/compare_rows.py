"""Holds the unwind check's verdicts against the rows that execution showed to be right or wrong."""

from .beliefs import Functions, Json, UnwindTable, address_of
from .observations import Fault, Observations
from .verdicts import Verdicts


def skips_inner_call(fault: Fault, address: int, table: UnwindTable) -> bool:
    """A call into the middle of its own entry, as in a retpoline, need not count as a frame."""
    entry = table.entries.find(address)
    target = fault.skipped_call_target
    return entry is not None and target is not None and entry[0] < target < entry[1]


def wrong_rows(seen: Observations, table: UnwindTable) -> dict[int, set[str]]:
    """What is wrong at each address."""
    wrong: dict[int, set[str]] = {}
    for address, faults in seen.faults.items():
        for fault in faults:
            if not skips_inner_call(fault, address, table):
                wrong.setdefault(address, set()).update(fault.wrong)
    for address in seen.saw_signed | seen.saw_plain:
        if address in (seen.saw_plain if address in table.signed else seen.saw_signed):
            wrong.setdefault(address, set()).add("ra-state")
    return wrong


def is_judged(function: Json) -> bool:
    return bool(function["checks"].get("unwind", {}).get("outcome") == "judged")


def compare_wrong_rows(wrong: dict[int, set[str]], functions: Functions, findings: list[Json],
                       verdicts: Verdicts) -> None:
    # A finding in shared code is given once, under one of the functions that hold it.
    flagged = {finding["function_address"] for finding in findings}
    flagged |= {holder.function["address"]
                for finding in findings for holder in functions.holders[address_of(finding)]}
    for address, what in wrong.items():
        owners = [holder.function for holder in functions.holders[address]]
        verdicts.counts["wrong"] += 1
        if any(owner["address"] in flagged for owner in owners):
            verdicts.counts["wrong-reported"] += 1
        elif owners and all(map(is_judged, owners)):
            verdicts.disagree("missed-row", address, " ".join(sorted(what)))
        else:
            verdicts.counts["wrong-not-judged"] += 1


def compare_findings(seen: Observations, wrong: dict[int, set[str]], findings: list[Json],
                     verdicts: Verdicts) -> None:
    for finding in findings:
        address = address_of(finding)
        if not finding["rule"].startswith("unwind/wrong-") or address not in seen.compared:
            continue
        if address in wrong:
            verdicts.counts["findings-confirmed"] += 1
        else:
            verdicts.disagree("suspect-finding", address, f"{finding['message']} [{finding['rule']}]")


def compare_rows(seen: Observations, table: UnwindTable, functions: Functions, findings: list[Json],
                 verdicts: Verdicts) -> None:
    wrong = wrong_rows(seen, table)
    verdicts.counts["compared"] += len(seen.compared)
    compare_wrong_rows(wrong, functions, findings, verdicts)
    compare_findings(seen, wrong, findings, verdicts)
