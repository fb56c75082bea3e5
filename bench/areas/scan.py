"""A scan of the survey's packages: on one thread and on two, and again from the cache."""

import filecmp
import shutil
import subprocess
from pathlib import Path
from statistics import median

from bench.measure import ELFVET, ROOT, WORK, Cost, measure_once, print_table, with_range

ROUNDS = 3
CACHE = WORK / "scan-cache"


def scan(packages: Path, form: str, *options: str) -> Cost:
    """Each report must be the same as the first of its format."""
    report, first = WORK / "scan.report", WORK / f"scan-first.{form}"
    report.unlink(missing_ok=True)
    cost = measure_once([ELFVET, "audit", packages, "--format", form, "-o", report, *options], (0, 1))
    if not first.exists():
        report.rename(first)
    elif not filecmp.cmp(report, first, shallow=False):
        raise SystemExit(f"the {form} report is another with {' '.join(options)}")
    return cost


def measure_format(packages: Path, form: str) -> list[str]:
    cached = ["-j2", "--cache", str(CACHE)]
    rounds = []
    for _ in range(ROUNDS):
        shutil.rmtree(CACHE, ignore_errors=True)
        rounds.append([scan(packages, form, *options) for options in (["-j1"], ["-j2"], cached, cached)])
    first = WORK / f"scan-first.{form}"
    report_size = first.stat().st_size
    first.unlink()
    return [
        f"{form}, {report_size / 1e6:.0f} MB",
        f"{median(one.wall_seconds for one, *_ in rounds):.1f}",
        with_range([one.wall_seconds / two.wall_seconds for one, two, _, _ in rounds]),
        f"{max(two.peak_megabytes for _, two, _, _ in rounds):.0f}",
        with_range([fill.wall_seconds / two.wall_seconds for _, two, fill, _ in rounds]),
        with_range([two.wall_seconds / rerun.wall_seconds for _, two, _, rerun in rounds], "1/{:.0f}"),
        f"{sum(entry.stat().st_size for entry in CACHE.glob('*/*')) / 1e6:.0f}",
    ]


def main() -> None:
    packages = Path(subprocess.check_output([ROOT / "bench/survey-packages"], text=True).splitlines()[-1])
    for stale in WORK.glob("scan-first.*"):
        stale.unlink()
    header = ["Report", "Seconds, 1 thread", "Speed-up, 2 threads", "Peak MB, 2 threads", "Filling the cache",
              "Rerun from it", "Cache MB"]
    print_table(f"A scan of {len(list(packages.glob('*.deb')))} packages, in wall time", header,
                [measure_format(packages, form) for form in ("text", "json")])
