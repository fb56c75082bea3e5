"""The pauth check beside BOLT's scanners, on libraries in which both find thousands of sites."""

from bench.measure import ELFVET, Command, corpus, cpu_ratio, describe, in_turns, print_table

LIBRARIES = ["libsqlite3.so.0", "libcrypto.so.3", "libstdc++.so.6"]


def main() -> None:
    folder = corpus("cpu") / "arm64" / "usr" / "lib" / "aarch64-linux-gnu"
    rows = []
    for name in LIBRARIES:
        path = folder / name
        commands: list[Command] = [
            [ELFVET, "audit", "--checks", "pauth", "--require", "pauth", "--all", "-j", "1", path],
            ["llvm-bolt-binary-analysis-22", "--allow-stripped", "--scanners=pauth", path],
        ]
        ours, bolt = in_turns(commands, 3, (0, 1))
        rows.append([name, describe(ours), describe(bolt), cpu_ratio(bolt, ours, "{:.0f}")])
    print_table("pauth: CPU time and peak memory", ["File", "elfvet", "BOLT", "Speed ratio"], rows)
