"""Audits many hardened builds. Exits with 1 on a finding that is not a known fault, or on low coverage."""

import argparse
import fnmatch
import functools
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from . import debian, toolchain
from .beliefs import Elfvet, Json
from .builds import BUILDS
from .debian import AARCH64, MACHINES, Machine
from .known_faults import KNOWN_FAULTS, KnownFault
from .toolchain import Build

LEAST_COVERAGE = 99.9
# Assembly with no symbols, no unwind tables and jumps that no table bounds. It must not get worse.
LOWER_COVERAGE = {"dav1d-aarch64-debian": 99.7, "dav1d-x86-64-debian": 95.8, "openssl-x86-64-debian": 98.7}
SHOWN_FINDINGS = 5

FROM_DEBIAN = {
    "ripgrep": ("ripgrep", "usr/bin/rg"),
    "age": ("age", "usr/bin/age"),
    "dav1d": ("libdav1d7", "usr/lib/{triple}/libdav1d.so.7"),
    "openssl": ("libssl3t64", "usr/lib/{triple}/libcrypto.so.3"),
    "gmp": ("libgmp10", "usr/lib/{triple}/libgmp.so.10"),
}


@dataclass(frozen=True)
class Subject:
    name: str
    files: Callable[[], list[Path]]  # copies of the same code, the one with most symbols first
    required_checks: str = ""


def both_copies(build: Build) -> list[Path]:
    linked = toolchain.make(build)
    return [linked, toolchain.stripped(linked)]


def packaged(machine: Machine, package: str, path: str) -> list[Path]:
    return [debian.root_with(machine, package) / path.format(triple=machine.triple)]


def required_checks(build: Build) -> str:
    """Without this, a build that lost its mark would pass unread. Debian 13's x86-64 libc has no pads."""
    if build.machine == AARCH64:
        return "pac-ret,bti"
    return "" if "-fcf-protection=none" in build.options or "-static" in build.link_options else "ibt"


def subjects() -> list[Subject]:
    built = [Subject(build.name, functools.partial(both_copies, build), required_checks(build))
             for build in BUILDS]
    return built + [Subject(f"{name}-{machine.name}-debian", functools.partial(packaged, machine, *where))
                    for machine in MACHINES for name, where in FROM_DEBIAN.items()]


def coverage_of(audit: Json) -> float:
    return float(100 * audit["coverage"]["checked_bytes"] / audit["coverage"]["code_bytes"])


def explain(finding: Json, function: str, faults: list[KnownFault]) -> Optional[KnownFault]:
    return next((fault for fault in faults if fault.explains(finding, function)), None)


def judge_audit(label: str, audit: Json, names: dict[str, str], faults: list[KnownFault]) -> bool:
    """Prints the file's line and its problems. `names` has the symbols of a stripped file's functions."""
    tally: Counter[str] = Counter()
    problems = []
    for finding in audit["findings"]:
        function = names.get(finding["function_address"], "")
        if finding["severity"] == "note":
            tally["notes"] += 1
        elif fault := explain(finding, function, faults):
            tally[fault.name] += 1
        else:
            tally["unexplained"] += 1
            if tally["unexplained"] <= SHOWN_FINDINGS:
                problems.append(f"{finding['address']} {function}: {finding['message']} [{finding['rule']}]")
    problems += [f"the known fault {fault.name} is not found" for fault in faults if not tally[fault.name]]
    if coverage_of(audit) < LOWER_COVERAGE.get(label, LEAST_COVERAGE):
        hole = max(audit["unchecked"], key=lambda hole: int(hole["size"]))
        problems.append(f"coverage is low; the largest hole is {hole['size']} bytes at {hole['address']}: "
                        f"{hole['reason']}")

    found = ", ".join(f"{count} {name}" for name, count in sorted(tally.items())) or "no findings"
    print(f"{'FAIL' if problems else 'ok':4} {label:52} {coverage_of(audit):8.3f}%  {found}", flush=True)
    for problem in [audit["path"], *problems] if problems else []:
        print(f"       {problem}")
    return not problems


def judge_subject(subject: Subject, elfvet: Elfvet, known_faults: list[KnownFault]) -> bool:
    options = ["--show-code", *(["--require", subject.required_checks] if subject.required_checks else [])]
    audits = [elfvet.audit(path, *options) for path in subject.files()]
    names = {finding["function_address"]: finding["function"]
             for finding in audits[0]["findings"] if finding["function"]}
    faults = [fault for fault in known_faults if fault.is_expected_in(subject.name)]
    labels = [subject.name, f"{subject.name} stripped"]
    passed = [judge_audit(label, audit, names, faults) for label, audit in zip(labels, audits)]
    return all(passed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="oracle.matrix", description=__doc__)
    parser.add_argument("--elfvet", type=Path, default=debian.ROOT / "build" / "elfvet")
    parser.add_argument("--only", metavar="PATTERN", default="*", help="picks builds by name")
    arguments = parser.parse_args()
    chosen = [subject for subject in subjects() if fnmatch.fnmatch(subject.name, arguments.only)]
    if not chosen:
        parser.error(f"no build is named like '{arguments.only}'")
    passed = [judge_subject(subject, Elfvet(arguments.elfvet.resolve()), KNOWN_FAULTS) for subject in chosen]
    print(f"{sum(passed)} of {len(passed)} builds pass")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
