"""The oracle passes elfvet, and catches an elfvet that was made to err."""

import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from support.tools import ELFVET, ROOT, TEST_BUILD, run

HERE = Path(__file__).parent


def run_oracle(machine, program, elfvet):
    """The exit status, the (address, kind) of each disagreement, and the totals."""
    environment = {**os.environ, "PYTHONPATH": ROOT / "tools"}
    done = run(sys.executable, "-m", "oracle.execution", "--build", TEST_BUILD, "--elfvet", elfvet,
               "--machine", machine.name, program, env=environment, check=False)
    assert done.stderr == ""
    found = {(int(address, 16), kind)
             for address, kind in re.findall(r":(0x\w+): ([a-z-]+) in ", done.stdout)}
    totals = {name: int(count) for name, count in re.findall(r"(\S+)=(\d+)", done.stdout.splitlines()[-1])}
    return done.returncode, found, totals


def test_the_audit_reports_every_planted_row(planted):
    status, found, totals = run_oracle(planted.machine, planted.path, ELFVET)
    assert (status, found) == (0, set())
    assert totals["wrong-reported"] == sum(label.startswith("bad_") for label in planted.labels)
    assert (totals["branches"], totals["pads"]) == (2, 2)


@pytest.mark.parametrize("fault, label, status, expected", [
    ("drop_finding", "bad_cfa", 1, [("bad_cfa", "missed-row")]),
    ("drop_finding", "jump_target", 1, [("jump_target", "missed-pad")]),
    ("drop_edge", "jump_target", 1, [("indirect_jump", "missed-edge")]),
    ("drop_function", "called_by_pointer", 1,
     [("called_by_pointer", "missed-start"), ("called_by_pointer", "missed-code")]),
    ("invent_finding", "sound_row", 0, [("sound_row", "suspect-finding")]),
])
def test_a_faulty_audit_is_caught(planted, tmp_path, fault, label, status, expected):
    faulty = tmp_path / "elfvet"
    command = [sys.executable, HERE / "faulty_elfvet.py", ELFVET, fault, hex(planted.labels[label])]
    faulty.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    faulty.chmod(0o755)
    assert run_oracle(planted.machine, planted.path, faulty)[:2] == (
        status, {(planted.labels[name], kind) for name, kind in expected})
