"""A scan of the survey's packages: on one thread and on two, and again from the cache."""

import filecmp
import shutil
import subprocess
from pathlib import Path
from statistics import median

from bench.measure import ELFVET, ROOT, WORK, Cost, measure_once, print_table, with_range

ROUNDS = 3
RERUNS = 5
FOLDER = WORK / "scan"


def scan(packages: Path, form: str, *options: str) -> Cost:
    """Each report must be the same as the first of its format."""
    report, first = FOLDER / "report", FOLDER / f"first.{form}"
    cost = measure_once([ELFVET, "audit", packages, "--format", form, "-o", report, *options], (0, 1))
    if not first.exists():
        report.rename(first)
    elif filecmp.cmp(report, first, shallow=False):
        report.unlink()
    else:
        raise SystemExit(f"the {form} report is another with {' '.join(options)}")
    return cost


def show_threads(packages: Path) -> None:
    rounds = [[scan(packages, "json", jobs) for jobs in ("-j1", "-j2")] for _ in range(ROUNDS)]
    rows = [[str(index + 1), f"{median(cost.wall_seconds for cost in costs):.1f}",
             with_range([one.wall_seconds / cost.wall_seconds for (one, _), cost in zip(rounds, costs)]),
             f"{max(cost.peak_megabytes for cost in costs):.0f}"] for index, costs in enumerate(zip(*rounds))]
    print_table(f"A scan of {len(list(packages.glob('*.deb')))} packages, to JSON",
                ["Threads", "Seconds", "Speed-up", "Peak MB"], rows)


def cache_row(packages: Path, form: str) -> list[str]:
    cache = FOLDER / f"cache-{form}"
    plain = scan(packages, form, "-j2")
    fill, *reruns = (scan(packages, form, "-j2", "--cache", str(cache)) for _ in range(1 + RERUNS))
    return [
        f"{form}, {(FOLDER / f'first.{form}').stat().st_size / 1e6:.0f} MB",
        f"{plain.wall_seconds:.1f}",
        f"{fill.wall_seconds:.1f}",
        with_range([plain.wall_seconds / rerun.wall_seconds for rerun in reruns], "1/{:.0f}"),
        with_range([plain.cpu_seconds / rerun.cpu_seconds for rerun in reruns], "1/{:.0f}"),
        f"{sum(entry.stat().st_size for entry in cache.glob('*/*')) / 1e6:.0f}",
    ]


def main() -> None:
    packages = Path(subprocess.check_output([ROOT / "bench/survey-packages"], text=True).splitlines()[-1])
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    show_threads(packages)
    header = ["Report", "Seconds without", "Seconds to fill it", "Rerun, wall", "Rerun, CPU", "Cache MB"]
    print_table("The same with a cache, on two threads", header,
                [cache_row(packages, form) for form in ("text", "json")])
    shutil.rmtree(FOLDER)
