"""What elfvet believes about a file, through its command line alone."""

import bisect
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterable, Optional, Union

Json = dict[str, Any]


@dataclass(frozen=True)
class Elfvet:
    program: Path

    def report(self, *arguments: Union[str, Path]) -> Json:
        done = subprocess.run([self.program, *arguments, "--format", "json"], stdout=subprocess.PIPE)
        if done.returncode not in (0, 1):
            raise subprocess.CalledProcessError(done.returncode, done.args)
        report: Json = json.loads(done.stdout)
        return report

    def audit(self, path: Path, *options: str) -> Json:
        record: Json = self.report("audit", *options, path)["files"][0]
        return record

    def demand(self, path: Path, check: str) -> Json:
        """The audit by one check, with every gap listed."""
        return self.audit(path, "--checks", check, "--require", check)


def address_of(place: Json, member: str = "address") -> int:
    return int(place[member], 16)


class Ranges:
    """Finds the one range that holds an address."""

    def __init__(self, ranges: Iterable[tuple[int, int]]) -> None:
        self.ranges = sorted(ranges)

    def find(self, address: int) -> Optional[tuple[int, int]]:
        index = bisect.bisect_right(self.ranges, address, key=lambda bounds: bounds[0]) - 1
        return self.ranges[index] if index >= 0 and address < self.ranges[index][1] else None

    def __contains__(self, address: int) -> bool:
        return self.find(address) is not None


def unchecked_ranges(audit: Json) -> Ranges:
    return Ranges((address_of(hole), address_of(hole) + hole["size"]) for hole in audit["unchecked"])


@dataclass(frozen=True)
class Holder:
    """A function's block that holds some instruction. Functions can share code."""

    function: Json
    block: Json


class Functions:
    """The functions of `elfvet inspect`, indexed by the addresses that will be asked about."""

    def __init__(self, elfvet: Elfvet, path: Path, addresses: Iterable[int]) -> None:
        functions = elfvet.report("inspect", "--all", path)["functions"]
        ordered = sorted(addresses)
        self.starts = {address_of(function) for function in functions}
        self.holders: dict[int, list[Holder]] = {address: [] for address in ordered}
        for function in functions:
            for block in function["blocks"]:
                first = bisect.bisect_left(ordered, address_of(block))
                end = bisect.bisect_left(ordered, address_of(block, "end"))
                holder = Holder(function, block)
                for address in ordered[first:end]:
                    self.holders[address].append(holder)

    def name_at(self, address: int) -> str:
        holders = self.holders.get(address)
        if not holders:
            return "no function"
        return str(holders[0].function["name"] or holders[0].function["address"])


class UnwindTable:
    """The entries and signing states of `elfvet unwind dump`. libdw gives the tracers neither."""

    def __init__(self, elfvet: Elfvet, path: Path) -> None:
        entries = elfvet.report("unwind", "dump", path)["functions"]
        self.entries = Ranges((address_of(entry, "start"), address_of(entry, "end")) for entry in entries)
        signed = []
        for entry in entries:
            starts = [address_of(row) for row in entry["rows"]]
            ends = [*starts[1:], address_of(entry, "end")]
            signed += [(start, end) for start, end, row in zip(starts, ends, entry["rows"])
                       if row["ra_signed"]]
        self.signed = Ranges(signed)
