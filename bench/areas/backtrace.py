"""Backtraces of unchanged programs from a signal handler, beside libunwind's: their frames and their time."""

import json
import os
import statistics
import subprocess
from pathlib import Path
from typing import Sequence, Union

from bench.measure import ROOT, WORK, Command, print_table

FOLDER = WORK / "backtrace"
FIXTURES = ROOT / "tests" / "sframe" / "fixtures"
LIBRARY: Command = [
    "-D_GNU_SOURCE", "-I", ROOT / "include", "-I", ROOT / "src",
    *sorted((ROOT / "src" / "sframe").glob("*.c")),
    *(ROOT / "src" / "cfi" / f"{name}.c" for name in ["expression", "header", "pointer", "record"])]
ARM_PACKAGES = ["perl-base", "python3.13-minimal", "libpython3.13-stdlib", "gdb", "openssl", "libunwind-dev"]
RUNS = 5
SECONDS = 3
QEMU_SECONDS = 12
CHURN_ROUNDS = 1000

PERL = """
my %names;
until ((times)[0] > SECONDS) {
    $names{$_ % 5000} = sprintf("%x", $_) =~ s/a/b/r for 1..9999;
    my @sorted = sort values %names;
}
"""
PYTHON = """
import json, re, time, zlib
data = [{"id": n, "tags": [str(n)] * 5, "more": {"x": n / 7}} for n in range(300)]
while time.process_time() < SECONDS:
    text = json.dumps(json.loads(json.dumps(data)), sort_keys=True)
    re.findall(r"[0-9]+", text), zlib.compress(text[:2000].encode())
    for _ in range(3000):
        time.monotonic()
"""
GDB = """python
import time
while time.process_time() < SECONDS:
    for command in ["info functions ^mem", "disassemble malloc", "output 6 * 7", "output nothing"]:
        try:
            gdb.execute(command, to_string=True)
        except gdb.error:
            pass
"""

COUNTS = {
    "samples": "Samples", "covered": "All of libunwind's frames", "no_reference": "libunwind goes wild",
    "shorter": "Shorter", "different": "Different", "guessed": "With a guess", "complete": "Complete",
}

Report = dict[str, float]


def workloads(root: Path, triple: str, python: str, seconds: int) -> dict[str, Command]:
    programs = root / "usr" / "bin"
    libc = root / "usr" / "lib" / triple / "libc.so.6"
    speed: Command = [programs / "openssl", "speed", "-mr", "-seconds", str(seconds)]

    def timed(script: str) -> str:
        return script.replace("SECONDS", str(seconds))

    return {
        "perl": [programs / "perl", "-e", timed(PERL)],
        "Python": [programs / python, "-S", "-c", timed(PYTHON)],
        "gdb": [programs / "gdb", "-nx", "-batch", libc, "-ex", timed(GDB)],
        "OpenSSL, SHA-512": [*speed, "-bytes", "16384", "-evp", "sha512"],
        "OpenSSL, AES-GCM": [*speed, "-bytes", "1024", "-evp", "aes-256-gcm"],
    }


def build(name: str, *command: Union[str, Path]) -> Path:
    subprocess.run([*command, "-o", FOLDER / name], check=True)
    return FOLDER / name


def build_sampler(name: str, *compiler: Union[str, Path]) -> Path:
    return build(name, *compiler, "-O3", "-fPIC", "-shared", "-Wl,-z,now", "-fvisibility=hidden",
                 ROOT / "bench" / "sframe" / "sampler.c", *LIBRARY)


def arm_root() -> Path:
    """Debian 13's programs, which it builds with pac-ret, and all that they need."""
    apt: Command = [ROOT / "tools" / "debian-apt", "trixie"]
    subprocess.run([*apt, "update"], check=True)
    plan = subprocess.run(
        [*apt, "satisfy", "--simulate", "--no-install-recommends", "-oAPT::Architecture=arm64",
         *ARM_PACKAGES], check=True, stderr=subprocess.PIPE, text=True).stderr
    names = [f"{line.split()[1]}:arm64" for line in plan.splitlines()
             if line.startswith("Inst ") and "[arm64]" in line]
    # Not into the corpus, all of which other benchmarks read.
    subprocess.run([ROOT / "tools" / "get-corpus", *names], check=True, stdout=subprocess.DEVNULL,
                   env={**os.environ, "ELFVET_CORPUS": str(FOLDER / "debian")})
    return FOLDER / "debian" / "arm64"


def sample(command: Command) -> Report:
    report = FOLDER / "report.json"
    report.unlink(missing_ok=True)
    errors = subprocess.run(command, check=True, env={**os.environ, "SAMPLER_REPORT": str(report)},
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True).stderr
    print("".join(line for line in errors.splitlines(keepends=True) if line.startswith("sampler: ")), end="")
    result: Report = json.loads(report.read_text())
    return result


def print_frames(title: str, reports: dict[str, list[Report]]) -> None:
    rows = []
    for name, runs in reports.items():
        total = {key: int(sum(run[key] for run in runs)) for key in runs[0]}
        depth = statistics.median(run["depth"] for run in runs)
        rows.append([name, f"{depth:.0f}", *(f"{total[key]:,}" for key in COUNTS)])
    print_table(title, ["Program", "Median depth", *COUNTS.values()], rows)


def with_range(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def print_times(reports: dict[str, list[Report]]) -> None:
    print_table(f"The median sample, and opening the process: median and range of {RUNS} runs",
                ["Program", "Sample, µs", "Share of `unw_step`'s", "Share of `unw_backtrace`'s", "Modules",
                 "Opening, ms"],
                [[name, with_range([run["elfvet"] / 1e3 for run in runs]),
                  with_range([run["elfvet"] / run["step"] for run in runs]),
                  with_range([run["elfvet"] / run["backtrace"] for run in runs]),
                  f"{runs[0]['modules']:.0f}", with_range([run["open"] / 1e6 for run in runs])]
                 for name, runs in reports.items()])


def on_this_machine() -> None:
    sampler = build_sampler("sampler.so", "gcc")
    triple = subprocess.check_output(["gcc", "-print-multiarch"], text=True).strip()
    reports = {name: [sample(["env", f"LD_PRELOAD={sampler}", *command]) for _ in range(RUNS)]
               for name, command in workloads(Path("/"), triple, "python3", SECONDS).items()}
    print_frames("Frames of this machine's programs", reports)
    print_times(reports)


def under_qemu() -> None:
    root = arm_root()
    sampler = build_sampler("sampler-arm64.so", "aarch64-linux-gnu-gcc", "-mbranch-protection=standard",
                            "-idirafter", root / "usr" / "include" / "aarch64-linux-gnu")
    qemu: Command = ["qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", root, "-E", f"LD_PRELOAD={sampler}"]
    commands = workloads(root, "aarch64-linux-gnu", "python3.13", QEMU_SECONDS)
    print_frames("Frames of Debian 13's programs for AArch64, with pac-ret, under QEMU",
                 {name: [sample([*qemu, *command])] for name, command in commands.items()})


def under_sanitizers() -> None:
    """A report of a sanitizer fails the run."""
    plugins = [build(f"plugin-{size}.so", "gcc", "-O2", "-fPIC", "-shared", f"-DFRAME_SIZE={size}",
                     FIXTURES / "plugin.c") for size in (200, 400, 600)]
    rows = []
    for sanitizers in ["address,undefined", "thread"]:
        churn = build("churn", "gcc", "-O1", "-g", f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all",
                      FIXTURES / "churn.c", *LIBRARY)
        # GCC 12's sanitizers cannot start with as many random address bits as newer kernels use.
        counts = subprocess.check_output(["setarch", "-R", churn, str(CHURN_ROUNDS), *plugins]).split()
        rows.append([sanitizers, *(f"{int(count):,}" for count in counts)])
    print_table("Threads that sample while three others load and unload libraries, with no report",
                ["Sanitizers", "Loads", "Samples", "Walks of forged stacks"], rows)


def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    on_this_machine()
    under_qemu()
    under_sanitizers()
