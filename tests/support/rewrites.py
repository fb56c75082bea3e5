"""Builds, profiles, rewrites and runs AArch64 programs."""

import collections
import functools
import json
import re
from dataclasses import dataclass
from pathlib import Path

from support.dwarfdump import llvm_entries, row_ranges
from support.tools import CLANG_AARCH64, CROSS, QEMU, ROOT, TEST_BUILD, elfvet_json, run

PROGRAMS = ROOT / "tests" / "rewrite" / "programs"
PLUGIN = TEST_BUILD / "tools" / "qemu-plugin" / "elfvet-qemu.so"
SYSROOT = "/usr/aarch64-linux-gnu"
GCC = [CROSS + "gcc"]
CLANG = [*CLANG_AARCH64, "-fuse-ld=lld"]
# With these, QEMU enforces BTI in the program.
WITH_BTI = ["-nostartfiles", PROGRAMS / "start.s", "-Wl,-z,force-bti"]


def build(folder, source, *flags, compiler=GCC, name="program"):
    extra = ["-std=c++14", "-lstdc++"] if str(source).endswith(".cc") else []
    run(
        compiler,
        "-O2",
        "-w",
        "-mbranch-protection=standard",
        "-Wl,--build-id",
        PROGRAMS / source,
        *flags,
        extra,
        "-o",
        folder / name,
    )
    return folder / name


def emulate(program, *arguments, options=(), check=True):
    return run(QEMU, "-L", SYSROOT, list(options), program, *arguments, check=check)


@functools.cache
def qemu_with_plugins():
    return run(ROOT / "tools" / "get-qemu").stdout.strip()


def emulate_watched(subject, output, *command, options=()):
    """Runs the command while the plugin watches the subject. `output` is profile=PATH or counts=PATH."""
    plugin = ["-plugin", f"{PLUGIN},of={subject},{output}"]
    return run(qemu_with_plugins(), QEMU[1:], "-L", SYSROOT, plugin, list(options), *command)


def train(subject, *command, options=()):
    """Runs the command (by default the subject), and gives the subject's profile."""
    profile = Path(f"{subject}.profile")
    emulate_watched(subject, f"profile={profile}", *(command or [subject]), options=options)
    return profile


def run_counted(program, *arguments):
    """What a program prints, and the plugin's counts."""
    path = Path(f"{program}.counts")
    printed = emulate_watched(program, f"counts={path}", program, *arguments).stdout
    counts = {name: int(value) for name, value in map(str.split, path.read_text().splitlines())}
    return printed, {**counts, "taken": counts["conditional"] + counts["jumps"]}


@dataclass
class Rewrite:
    old: Path
    new: Path
    profile: Path
    report: dict

    @property
    def moved(self):
        return {entry["function"]: entry for entry in self.report["moved"]}


def rewrite(program, profile=None, *options, output=None):
    profile = profile or train(program)
    output = output or Path(f"{program}.new")
    report = elfvet_json(
        "optimize", program, "--profile", profile, "-o", output, *options, schema="optimize", status=0
    )
    return Rewrite(program, output, profile, report)


def traces(profile):
    """The plugin's records as (from, to, end, count); None is outside the file."""

    def location(text):
        return None if text.startswith("X:") else int(text.split(":")[-1], 16)

    return [
        (*map(location, fields[1:4]), int(fields[4]))
        for fields in map(str.split, profile.read_text().splitlines())
    ]


def executed(profile):
    """How often each address ran."""
    counts = collections.Counter()
    for _, first, last, count in traces(profile):
        if first is not None and last is not None:
            counts.update(dict.fromkeys(range(first, last + 4, 4), count))
    return counts


Section = collections.namedtuple("Section", "address offset size")


@functools.cache
def sections(path):
    report = json.loads(run("llvm-readobj-22", "--elf-output-style=JSON", "-S", path).stdout)
    headers = [entry["Section"] for entry in report[0]["Sections"]]
    return {
        entry["Name"]["Name"]: Section(entry["Address"], entry["Offset"], entry["Size"]) for entry in headers
    }


def file_offset(path, address):
    return next(
        section.offset + address - section.address
        for section in sections(path).values()
        if section.address and 0 <= address - section.address < section.size
    )


def instructions(path, section):
    """The text of each instruction by address, according to LLVM."""
    listing = run("llvm-objdump-22", "-d", "--no-show-raw-insn", "-j", section, path).stdout
    return {
        int(address, 16): " ".join(text.split())
        for address, text in re.findall(r"(?m)^ *(\w+): +\t(.*)", listing)
    }


def unwind_rows(path, alignment=4):
    """LLVM's row for each place that has one."""
    rows = {}
    for entry in llvm_entries(path):
        for start, end, text in row_ranges(entry):
            row = re.sub(r"[:,] reg34=0", "", text).replace(":", ",")
            rows.update(dict.fromkeys(range(start, end, alignment), row))
    return rows


def audit_result(path):
    """Each check's verdict, and the functions in which each rule fires. A copy counts as its original."""
    [report] = elfvet_json("audit", path)["files"]
    return report["checks"], {
        (finding["rule"], (finding["function"] or "").removesuffix(".hot")) for finding in report["findings"]
    }


def patched_copy(path, changes, suffix="changed"):
    """A copy with bytes replaced at these file offsets."""
    data = bytearray(path.read_bytes())
    for offset, replacement in changes.items():
        data[offset:offset + len(replacement)] = replacement
    copy = Path(f"{path}.{suffix}")
    copy.write_bytes(data)
    copy.chmod(0o755)
    return copy
