"""How well a baseline follows stripped functions into a new version.

The same files with symbols are the oracle. The libraries are conda-forge's, which keep their symbols,
so this needs micromamba.
"""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.measure import ELFVET, WORK, Command, print_table

FOLDER = WORK / "upgrade"
# Nearly every function lacks these protections, so nearly every one has to be followed.
CHECKS = {"linux-aarch64": "pac-ret", "linux-64": "ibt,stack-protector"}


@dataclass
class Upgrade:
    platform: str
    package: str
    library: str
    old: str
    new: str
    chose_weights: bool = False


UPGRADES = [
    Upgrade("linux-aarch64", "libsqlite", "libsqlite3", "3.51.2", "3.52.0", chose_weights=True),
    Upgrade("linux-aarch64", "libxml2-16", "libxml2", "2.15.1", "2.15.4", chose_weights=True),
    Upgrade("linux-aarch64", "openssl", "libssl", "3.6.1", "3.6.5", chose_weights=True),
    Upgrade("linux-aarch64", "libcurl", "libcurl", "8.18.0", "8.23.0", chose_weights=True),
    Upgrade("linux-64", "libsqlite", "libsqlite3", "3.53.4", "3.54.1", chose_weights=True),
    Upgrade("linux-64", "libprotobuf", "libprotobuf-lite", "7.34.1", "7.35.1", chose_weights=True),
    Upgrade("linux-aarch64", "openssl", "libcrypto", "3.6.1", "3.6.5"),
    Upgrade("linux-aarch64", "libglib", "libglib-2.0", "2.86.4", "2.90.1"),
    Upgrade("linux-aarch64", "libglib", "libgio-2.0", "2.86.4", "2.90.1"),
    Upgrade("linux-64", "libglib", "libgio-2.0", "2.88.2", "2.90.0"),
    Upgrade("linux-64", "libprotobuf", "libprotoc", "7.34.1", "7.35.1", chose_weights=True),
]


def fetch(upgrade: Upgrade, version: str) -> Path:
    prefix = FOLDER / f"{upgrade.package}-{version}-{upgrade.platform}"
    if not prefix.exists():
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--no-deps", "--prefix", prefix,
                        "--platform", upgrade.platform, "-c", "conda-forge", f"{upgrade.package}={version}"],
                       check=True)
    return next(prefix.glob(f"lib/{upgrade.library}.so.*")).resolve()


def stripped(library: Path, name: str) -> Path:
    subprocess.run(["llvm-strip-22", library, "-o", FOLDER / name], check=True)
    return FOLDER / name


def audit(upgrade: Upgrade, arguments: Command) -> Any:
    checks = CHECKS[upgrade.platform]
    command: Command = [ELFVET, "audit", "--checks", checks, "--require", checks, "--format", "json"]
    return json.loads(subprocess.run([*command, *arguments], stdout=subprocess.PIPE).stdout)


def compare(upgrade: Upgrade, old: Path, new: Path, with_traits: bool) -> tuple[set[str], set[str]]:
    """The addresses of the functions with findings, and of those with new ones."""
    baseline = audit(upgrade, [old])
    for finding in [] if with_traits else baseline["files"][0]["findings"]:
        finding.pop("function_traits", None)
    (FOLDER / "baseline.json").write_text(json.dumps(baseline))
    report = audit(upgrade, [new, "--baseline", FOLDER / "baseline.json"])
    findings = [finding for finding in report["files"][0]["findings"] if finding["address"]]
    return ({finding["function_address"] for finding in findings},
            {finding["function_address"] for finding in findings if "suppressed" not in finding})


def redated(upgrade: Upgrade, old: Path, new: Path) -> set[str]:
    """The addresses of the functions whose names are new only in a date, as in absl::lts_20260107."""
    def names(library: Path) -> dict[str, str]:
        findings = audit(upgrade, [library])["files"][0]["findings"]
        return {each["function_address"]: each["function"] for each in findings if each["function"]}

    gone = set(names(old).values())
    present = names(new)
    stems = {re.sub(r"\d{6,}", "", name) for name in gone - set(present.values())}
    return {address for address, name in present.items() if re.sub(r"\d{6,}", "", name) in stems}


def share(part: set[str], whole: set[str]) -> str:
    return f"{len(part):,} ({100 * len(part) / max(len(whole), 1):.1f}%)"


def measure_upgrade(upgrade: Upgrade) -> list[str]:
    named = fetch(upgrade, upgrade.old), fetch(upgrade, upgrade.new)
    nameless = stripped(named[0], "old.so"), stripped(named[1], "new.so")
    functions, seem_new = compare(upgrade, *nameless, with_traits=True)
    new_by_hash = compare(upgrade, *nameless, with_traits=False)[1]
    truly_new = compare(upgrade, *named, with_traits=False)[1] & functions
    hidden = truly_new - seem_new
    machine = "AArch64" if upgrade.platform == "linux-aarch64" else "x86-64"
    return [f"{upgrade.library} {upgrade.old} to {upgrade.new}, {machine}" + " †" * upgrade.chose_weights,
            f"{len(functions):,}", share(new_by_hash - truly_new, functions),
            share(seem_new - truly_new, functions), f"{len(truly_new):,}",
            share(hidden, truly_new), f"{len(hidden & redated(upgrade, *named)):,}"]


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    print_table("Functions with findings. † marks the libraries on which the weights were chosen.",
                ["Upgrade", "Functions", "Wrongly new without traits", "Wrongly new", "Truly new", "Hidden",
                 "Of those, only the name's date is new"],
                [measure_upgrade(upgrade) for upgrade in UPGRADES])
