"""`optimize` beside llvm-bolt-22, and on Debian 13's own binaries, under QEMU with PAuth and BTI enforced.

Each program is trained on one input and measured on another. Every output must print what the
original prints, and `audit` must find nothing new in it; otherwise the run fails.
"""

import collections
import json
import random
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Union

from bench.measure import ELFVET, ROOT, WORK, corpus, cpu_ratio, in_turns, print_table

SOURCES = ROOT / "bench" / "workloads" / "optimize"
FOLDER = WORK / "optimize"
PLUGIN = ROOT / "build" / "tools" / "qemu-plugin" / "elfvet-qemu.so"
BOLT_OPTIONS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions", "-split-all-cold"]
SAMPLES = 20000
COST_ROUNDS = 5

Words = list[Union[str, Path]]


@dataclass
class Workload:
    name: str
    sysroot: Path
    subject: Path  # the file to rewrite
    training: Words
    held_out: Words
    host: Words = field(default_factory=list)  # the program that loads the subject, if that is a library

    def path(self, variant: str) -> Path:
        """Where a rewritten subject goes. It keeps its name, so that the loader finds a library."""
        folder = FOLDER / self.name.replace(" ", "-") / variant
        folder.mkdir(parents=True, exist_ok=True)
        return folder / self.subject.name


@dataclass
class Outcome:
    printed: bytes
    taken: int  # conditional branches and b
    instructions: int
    pages: int  # of 4 KiB, in which it ran code


def output_of(command: Words) -> bytes:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def emulate(workload: Workload, subject: Path, arguments: Words, plugin_option: str) -> bytes:
    environment = [
        "PYTHONHASHSEED=0",
        "PYTHONDONTWRITEBYTECODE=1",
        "PERL_HASH_SEED=0",
        f"PYTHONHOME={workload.sysroot}/usr",
        f"LD_LIBRARY_PATH={subject.parent}",
    ]
    return output_of(
        [
            output_of([ROOT / "tools" / "get-qemu"]).decode().strip(),
            "-cpu",
            "max,pauth-impdef=on",
            "-L",
            workload.sysroot,
            *[word for setting in environment for word in ("-E", setting)],
            "-plugin",
            f"{PLUGIN},of={subject},{plugin_option}",
            *(workload.host or [subject]),
            *arguments,
        ]
    )


def train(workload: Workload) -> Path:
    profile = workload.path("profile").with_name("branches.txt")
    emulate(workload, workload.subject, workload.training, f"profile={profile}")
    return profile


def straight_runs(profile: Path) -> list[tuple[range, int]]:
    """The addresses that ran one after another, and how often."""
    runs = []
    records = [line.split() for line in profile.read_text().splitlines() if not line.startswith("#")]
    for _, _, first, last, count in records:
        if not first.startswith("X:") and not last.startswith("X:"):
            runs.append(
                (range(int(first.split(":")[-1], 16), int(last.split(":")[-1], 16) + 4, 4), int(count))
            )
    return runs


def draw_samples(profile: Path) -> Path:
    """Plain samples such as a timer would give, drawn evenly from the executed instructions."""
    runs = straight_runs(profile)
    generator = random.Random(1)
    drawn = generator.choices([run for run, _ in runs], [len(run) * count for run, count in runs], k=SAMPLES)
    counts = collections.Counter(generator.choice(run) for run in drawn)
    samples = profile.with_name("samples.txt")
    samples.write_text("".join(f"S {address:x} {count}\n" for address, count in counts.items()))
    return samples


def try_out(workload: Workload, subject: Path) -> Outcome:
    path = workload.path("profile").with_name("counts.txt")
    trace = path.with_name("held-out.txt")
    printed = emulate(workload, subject, workload.held_out, f"counts={path},profile={trace}")
    counts = {name: int(value) for name, value in map(str.split, path.read_text().splitlines())}
    if not counts["instructions"]:
        raise RuntimeError(f"{subject} did not run")
    pages = {address >> 12 for run, _ in straight_runs(trace) for address in run}
    return Outcome(printed, counts["conditional"] + counts["jumps"], counts["instructions"], len(pages))


def findings(path: Path) -> collections.Counter[str]:
    """How often each rule fires."""
    audit = subprocess.run([ELFVET, "audit", "--format", "json", path], check=False, stdout=subprocess.PIPE)
    [report] = json.loads(audit.stdout)["files"]
    return collections.Counter(finding["rule"] for finding in report["findings"])


def change(before: int, after: int) -> str:
    return f"{100 * (after - before) / before:+.1f}%"


def optimize_command(workload: Workload, source: Path, profile: Path, variant: str) -> Words:
    return [ELFVET, "optimize", source, "--profile", profile, "-o", workload.path(variant)]


def check(workload: Workload, variant: str, original: Outcome) -> Outcome:
    outcome = try_out(workload, workload.path(variant))
    if outcome.printed != original.printed:
        raise RuntimeError(f"{workload.path(variant)} behaves differently")
    if variant != "bolt" and findings(workload.path(variant)) != findings(workload.subject):
        raise RuntimeError(f"audit finds something new in {workload.path(variant)}")
    return outcome


def beside_bolt(workload: Workload) -> list[str]:
    """BOLT gets symbols and relocations; elfvet gets the stripped file."""
    profile = train(workload)
    stripped = workload.path("stripped")
    output_of(["llvm-strip-22", workload.subject, "-o", stripped])
    commands: list[Words] = [
        optimize_command(workload, stripped, profile, "elfvet"),
        ["llvm-bolt-22", workload.subject, "-o", workload.path("bolt"), "-pa", "-p", profile, *BOLT_OPTIONS],
    ]
    our_costs, bolt_costs = in_turns(commands, COST_ROUNDS)
    original = try_out(workload, workload.subject)
    ours, bolt = check(workload, "elfvet", original), check(workload, "bolt", original)
    return [
        workload.name,
        change(original.taken, ours.taken),
        change(original.taken, bolt.taken),
        f"{100 * (original.taken - ours.taken) / (original.taken - bolt.taken):.0f}%",
        f"{original.pages}, {ours.pages}, {bolt.pages}",
        cpu_ratio(bolt_costs, our_costs, "1/{:.0f}"),
    ]


def alone(workload: Workload) -> list[str]:
    profile = train(workload)
    output_of(optimize_command(workload, workload.subject, profile, "elfvet"))
    output_of(optimize_command(workload, workload.subject, draw_samples(profile), "sampled"))
    original = try_out(workload, workload.subject)
    ours, sampled = check(workload, "elfvet", original), check(workload, "sampled", original)
    return [
        workload.name,
        change(original.taken, ours.taken),
        change(original.taken, sampled.taken),
        change(original.instructions, ours.instructions),
        change(workload.subject.stat().st_size, workload.path("elfvet").stat().st_size),
    ]


def link(sysroot: Path, name: str, source: str, *libraries: str) -> Path:
    program = FOLDER / f"{name}.program"
    output_of(
        [
            "clang++-22" if source.endswith(".cc") else "clang-22",
            "--target=aarch64-linux-gnu",
            "-O2",
            f"--sysroot={sysroot}",
            f"--gcc-install-dir={sysroot}/usr/lib/gcc/aarch64-linux-gnu/14",
            "-fuse-ld=lld",
            "-mbranch-protection=standard",
            "-Wl,--emit-relocs,--build-id",
            SOURCES / source,
            *libraries,
            "-o",
            program,
        ]
    )
    return program


def main() -> None:
    interpreters = [
        "python3.13-minimal",
        "libpython3.13-minimal",
        "zlib1g",
        "libexpat1",
        "liblua5.4-dev",
        "libperl-dev",
        "libperl5.40",
        "libcrypt-dev",
        "libcrypt1",
    ]
    sysroot = corpus("sysroot", *[f"{name}:arm64" for name in interpreters]) / "arm64"
    libraries = sysroot / "usr" / "lib" / "aarch64-linux-gnu"
    FOLDER.mkdir(parents=True, exist_ok=True)
    sqlite = link(sysroot, "sqlite", "sqlite.c", "-l:libsqlite3.a", "-lm")
    sqlite_host = link(sysroot, "sqlite-shared", "sqlite.c", "-lsqlite3")
    yaml = link(sysroot, "yaml", "yaml.cc", "-l:libyaml-cpp.a")
    lua = link(sysroot, "lua", "lua.c", "-l:liblua5.4.a", "-lm")
    perl = link(
        sysroot,
        "perl",
        "perl.c",
        f"-I{next(libraries.glob('perl/*/CORE'))}",
        "-l:libperl.a",
        "-lm",
        "-lcrypt",
    )
    script: Words = ["-S", SOURCES / "script.py"]

    compared = [
        Workload("SQLite", sysroot, sqlite, ["1", "3000"], ["2", "4000"]),
        Workload("yaml-cpp", sysroot, yaml, ["1", "20"], ["2", "30"]),
        Workload(
            "lua", sysroot, lua, [SOURCES / "script.lua", "1", "60"], [SOURCES / "script.lua", "2", "90"]
        ),
        Workload(
            "perl", sysroot, perl, [SOURCES / "script.pl", "1", "60"], [SOURCES / "script.pl", "2", "90"]
        ),
    ]
    print_table(
        "Taken branches on held-out input, and the cost of rewriting",
        [
            "Program",
            "elfvet",
            "BOLT",
            "Share of BOLT's gain",
            "Pages: before, elfvet, BOLT",
            "CPU to rewrite, of BOLT's",
        ],
        [beside_bolt(workload) for workload in compared],
    )

    debian = [
        Workload(
            "libsqlite3", sysroot, libraries / "libsqlite3.so.0", ["1", "3000"], ["2", "4000"], [sqlite_host]
        ),
        Workload("libstdc++", sysroot, libraries / "libstdc++.so.6", ["1", "20"], ["2", "30"], [yaml]),
        Workload("libgcc_s", sysroot, libraries / "libgcc_s.so.1", ["4", "20"], ["2", "30"], [yaml]),
        Workload("libc", sysroot, libraries / "libc.so.6", ["1", "20"], ["2", "30"], [yaml]),
        Workload(
            "python3.13",
            sysroot,
            sysroot / "usr" / "bin" / "python3.13",
            [*script, "1", "60"],
            [*script, "2", "90"],
        ),
    ]
    print_table(
        "Debian 13's stripped binaries",
        ["File", "Taken branches", f"From {SAMPLES} samples", "Instructions", "File size"],
        [alone(workload) for workload in debian],
    )
