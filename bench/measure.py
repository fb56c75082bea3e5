"""What every benchmark needs: the corpus, timing and a table."""

import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence, Union

ROOT = Path(__file__).resolve().parents[1]
ELFVET = ROOT / "build" / "elfvet"
WORK = ROOT / "build-bench"

Command = Sequence[Union[str, Path]]


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float


def corpus(*sets: str) -> Path:
    """Fetches these sets or PACKAGE:ARCH names of Debian 13, and gives the corpus folder."""
    fetched = subprocess.run([ROOT / "tools" / "get-corpus", *sets], check=True, stdout=subprocess.PIPE)
    return Path(os.fsdecode(fetched.stdout.strip()))


def run_timed(command: Command, statuses: Sequence[int]) -> tuple[float, float]:
    """The CPU and wall seconds of one run, with its output thrown away."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        raise subprocess.CalledProcessError(process.returncode, command)
    return usage.ru_utime + usage.ru_stime, wall_seconds


def measure_once(command: Command, statuses: Sequence[int]) -> Cost:
    """GNU time gives the peak, because a child of Python starts with Python's own. It adds a millisecond."""
    with tempfile.NamedTemporaryFile("r") as peak:
        seconds = run_timed(["/usr/bin/time", "-q", "-f", "%M", "-o", peak.name, *command], statuses)
        return Cost(*seconds, int(peak.read()) / 1024)


@contextmanager
def on_one_core() -> Iterator[None]:
    """A shared host slows each core at its own times, so commands that are compared should share one."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def in_turns(commands: Sequence[Command], rounds: int, statuses: Sequence[int] = (0,)) -> list[list[Cost]]:
    """The costs of each command in each round, on one core, with their output thrown away."""
    with on_one_core():
        turns = [[measure_once(command, statuses) for command in commands] for _ in range(rounds)]
    return [list(costs) for costs in zip(*turns)]


def with_range(figures: Sequence[float], form: str = "{:.2f}") -> str:
    """The median, then the least and the greatest."""
    middle, least, most = map(form.format, (statistics.median(figures), min(figures), max(figures)))
    return f"{middle} ({least} to {most})"


def describe(costs: Sequence[Cost]) -> str:
    """CPU seconds, and the highest peak."""
    seconds = with_range([cost.cpu_seconds for cost in costs], "{:.2f}")
    return f"{seconds} s, {max(cost.peak_megabytes for cost in costs):,.0f} MB"


def cpu_ratio(above: Sequence[Cost], below: Sequence[Cost], form: str = "{:.1f}") -> str:
    return with_range([one.cpu_seconds / other.cpu_seconds for one, other in zip(above, below)], form)


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints Markdown, ready for the docs."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)
