"""Builds the program with planted faults."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from support.cases import MACROS
from support.tools import run, symbol_addresses

from oracle.debian import MACHINES, Machine


@dataclass
class Planted:
    machine: Machine
    path: Path
    labels: dict


@pytest.fixture(scope="module", params=MACHINES, ids=lambda machine: machine.name)
def planted(request, tmp_path_factory):
    machine = request.param
    name = machine.triple.split("-")[0]
    path = tmp_path_factory.mktemp(name) / "planted"
    run(f"{machine.triple}-gcc", "-static", "-nostdlib", "-Wl,--eh-frame-hdr", f"-Wa,-I{MACROS / name}",
        Path(__file__).parent / f"planted_{name}.s", "-o", path)
    labels = symbol_addresses(path)
    # A label inside a function would tell the audit where a branch goes.
    run(f"{machine.triple}-strip", path)
    return Planted(machine, path, labels)
