"""The tracers see the rows that are wrong, and no others."""

from pathlib import Path

import pytest

from support.tools import ELFVET, TEST_BUILD, run, symbol_addresses

from oracle.beliefs import Elfvet, UnwindTable
from oracle.compare_rows import wrong_rows
from oracle.debian import MACHINES
from oracle.observations import read_traces
from oracle.tracing import Tracers


def observe(machine, program, folder):
    Tracers(TEST_BUILD).run(machine, [program], folder / "trace")
    [seen] = read_traces([folder / "trace"])
    return seen, wrong_rows(seen, UnwindTable(Elfvet(ELFVET), program))


def test_exactly_the_planted_rows_are_wrong(planted, tmp_path):
    _, wrong = observe(planted.machine, planted.path, tmp_path)
    assert wrong == {address: {label.removeprefix("bad_").partition(".")[0].replace("_", "-")}
                     for label, address in planted.labels.items() if label.startswith("bad_")}


def test_indirect_branches_are_recorded(planted, tmp_path):
    seen, _ = observe(planted.machine, planted.path, tmp_path)
    assert {(branch.kind, branch.target) for branch in seen.branches_out} == {
        ("jump", planted.labels["jump_target"]), ("call", planted.labels["called_by_pointer"])}


@pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: machine.name)
def test_the_truth_survives_longjmp_and_exceptions(machine, tmp_path):
    program = tmp_path / "program"
    # The fewest steps: no loader runs, and the unwinder has an index instead of sorting the table.
    run(f"{machine.triple}-g++", "-O2", "-static-pie", Path(__file__).parent / "leaves_frames.cc",
        "-o", program)
    seen, wrong = observe(machine, program, tmp_path)

    table = UnwindTable(Elfvet(ELFVET), program)
    own = {table.entries.find(address) for name, address in symbol_addresses(program).items()
           if name.partition(".")[0] in ("main", "escape", "tail_call", "with_cleanup")}
    own_code = {address for address in seen.ran if table.entries.find(address) in own}
    assert own_code <= seen.compared
    assert not own_code & wrong.keys()
    # The handler of setjmp, the cleanup and the catch.
    assert len({branch.target for branch in seen.branches_out if branch.kind == "leave"} & own_code) == 3
