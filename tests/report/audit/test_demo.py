"""tools/demo, with the compiler of each kind of host."""

import os

import pytest

from support.tools import CROSS, ELFVET, ROOT, run


def demo(*arguments, compiler="cc"):
    return run(
        ROOT / "tools/demo", *arguments, check=False, env={**os.environ, "ELFVET": ELFVET, "CC": compiler}
    )


@pytest.mark.parametrize(
    "compiler, rules",
    [
        (CROSS + "gcc", ["bti/missing-pad", "pac-ret/unprotected-return"]),
        ("x86_64-linux-gnu-gcc", ["ibt/missing-pad", "unwind/wrong-cfa"]),
    ],
)
def test_it_shows_the_faults_of_the_assembly_alone(compiler, rules):
    result = demo(compiler=compiler)
    assert result.returncode == 0 and all(f"[{rule}]" in result.stdout for rule in rules)
    functions = {line.split()[1] for line in result.stdout.splitlines() if line.startswith("  in ")}
    assert functions == {"log_successor"} and "examples/demo/assembly.S:" in result.stdout


def test_a_file_that_cannot_be_audited_fails():
    assert demo(ROOT / "LICENSE").returncode == 2
