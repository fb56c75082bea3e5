"""CPU time that `optimize` saves on x86-64: a compiler beside llvm-bolt-22, and the system's own files.

Each is trained on one input and timed on another. Ratios are taken within a round.
"""

import statistics
from pathlib import Path
from typing import Sequence

from bench.areas._native import (
    FOLDER,
    SOURCES,
    Subject,
    Words,
    bitcode,
    library_of,
    link_compiler,
    output_of,
    own_sources,
    time_in_turns,
    translate,
    with_library,
    words_of,
)
from bench.areas.optimize import BOLT_OPTIONS
from bench.measure import ELFVET, cpu_ratio, describe, in_turns, print_table, with_range

ROUNDS = 21
COST_ROUNDS = 3
SAMPLED_RUNS = 5
TRAINING_FOLDERS = ["checks", "checks/stack", "gpu"]
HELD_OUT_FOLDERS = ["discover", "cfi"]


def gains(before: Sequence[float], after: Sequence[float]) -> list[float]:
    return [100 * (1 - new / old) for old, new in zip(before, after)]


def percent(figures: Sequence[float]) -> str:
    return with_range(figures, "{:.1f}%")


def compare_costs(ours: Words, theirs: Words) -> list[str]:
    our_costs, their_costs = in_turns([ours, theirs], COST_ROUNDS)
    peaks = [their.peak_megabytes / our.peak_megabytes for our, their in zip(our_costs, their_costs)]
    return [describe(our_costs), cpu_ratio(their_costs, our_costs, "1/{:.1f}"), with_range(peaks, "1/{:.1f}")]


def beside_bolt(training: Words, held_out: Words) -> None:
    libraries = words_of(["llvm-config-22", "--link-static", "--libs", "x86", "passes", "bitreader"])
    with_relocations = link_compiler("compile.relocs", *libraries, "-lz", "-lzstd")
    output_of(["llvm-strip-22", with_relocations, "-o", FOLDER / "compile.stripped"])
    subject = Subject("compile", FOLDER / "compile.stripped", lambda program: [program], training, held_out)
    subject.copy("original")

    profile = subject.train()
    bolt_profile = subject.path("bolt").with_name("profile.fdata")
    bolt: Words = ["llvm-bolt-22", with_relocations, "-o"]
    output_of([*bolt, subject.path("bolt-counting"), "-instrument", f"-instrumentation-file={bolt_profile}"])
    counting = time_in_turns(
        {
            "original": [subject.path("original"), *training],
            "elfvet": subject.counting_command(profile),
            "bolt": [subject.path("bolt-counting"), *training],
        },
        2 * COST_ROUNDS + 1,
    )
    costs = compare_costs(
        subject.optimize_command(profile, "elfvet"),
        [*bolt, subject.path("bolt"), "-data", bolt_profile, *BOLT_OPTIONS],
    )
    output_of(subject.optimize_command(subject.sample(SAMPLED_RUNS), "sampled"))

    seconds = subject.time_variants(["original", "elfvet", "bolt", "sampled"], ROUNDS)
    ours, theirs, sampled = (
        gains(seconds["original"], seconds[name]) for name in ("elfvet", "bolt", "sampled")
    )
    print_table(
        f"CPU time saved on the compiler, in {ROUNDS} rounds",
        ["elfvet", "BOLT", "Share of BOLT's gain", "elfvet, from timer samples"],
        [
            [
                percent(ours),
                percent(theirs),
                f"{100 * statistics.median(ours) / statistics.median(theirs):.0f}%",
                percent(sampled),
            ]
        ],
    )
    print_table("Optimizing and verifying it", ["elfvet", "Of BOLT's CPU time", "Of BOLT's memory"], [costs])
    print_table(
        "CPU time of its counting builds",
        ["elfvet's, over the original", "elfvet's, over BOLT's"],
        [
            [
                with_range([our / other for our, other in zip(counting["elfvet"], counting[name])])
                for name in ("original", "bolt")
            ]
        ],
    )


def compile_each(compiler: Path) -> Words:
    """cc1 takes one file at a time."""
    script = 'cc1=$1; shift; for file; do "$cc1" -quiet -fpreprocessed -O2 "$file" -o - || exit; done'
    return ["sh", "-c", script, "sh", compiler]


def system_files(training: Words, held_out: Words) -> list[Subject]:
    compiler = link_compiler("compile-shared", *words_of(["llvm-config-22", "--link-shared", "--libs"]))
    sqlite = FOLDER / "sqlite-shared"
    output_of(["gcc", "-O2", SOURCES / "sqlite.c", "-lsqlite3", "-o", sqlite])
    [cc1] = words_of(["gcc", "-print-prog-name=cc1"])
    script = SOURCES / "script.py"
    preprocessed = [
        translate(["gcc", "-E"], own_sources(*folders), ".i")
        for folders in (TRAINING_FOLDERS, HELD_OUT_FOLDERS)
    ]
    return [
        Subject("libLLVM", library_of(compiler, "libLLVM"), with_library(compiler), training, held_out),
        Subject("cc1", Path(cc1), compile_each, *preprocessed),
        Subject(
            "Python",
            Path("/usr/bin/python3").resolve(),
            lambda python: ["env", "PYTHONHASHSEED=0", "PYTHONHOME=/usr", python, "-S", script],
            ["1", "2000"],
            ["2", "8000"],
        ),
        Subject(
            "SQLite", library_of(sqlite, "libsqlite3"), with_library(sqlite), ["1", "30000"], ["2", "60000"]
        ),
    ]


def alone(subject: Subject) -> list[str]:
    """A second plain copy shows the noise."""
    subject.copy("original")
    subject.copy("twin")
    output_of(subject.optimize_command(subject.train(), "elfvet"))
    output_of([ELFVET, "verify", subject.file, subject.path("elfvet")])
    seconds = subject.time_variants(["original", "elfvet", "twin"], ROUNDS)
    return [
        subject.name,
        percent(gains(seconds["original"], seconds["elfvet"])),
        percent(gains(seconds["original"], seconds["twin"])),
        f"{100 * (subject.path('elfvet').stat().st_size / subject.file.stat().st_size - 1):+.0f}%",
    ]


def main() -> None:
    training, held_out = bitcode(*TRAINING_FOLDERS), bitcode(*HELD_OUT_FOLDERS)
    beside_bolt(training, held_out)
    print_table(
        f"CPU time saved on the system's stripped files, in {ROUNDS} rounds",
        ["File", "Optimized", "A plain copy", "File size"],
        [alone(subject) for subject in system_files(training, held_out)],
    )
