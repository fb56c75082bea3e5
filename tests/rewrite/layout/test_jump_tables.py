"""A copy jumps through a table of its own, so that hot code stays in the new pages."""

import pytest

from support.machines import AARCH64, MACHINES, instrument, name_of
from support.rewrites import WITH_BTI, audit_result, sections
from support.tools import symbol_addresses


@pytest.mark.parametrize("machine", MACHINES, ids=name_of)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("code_model", ["-fno-pie", "-fpie"])
def test_hot_cases_run_only_as_copies(tmp_path, machine, compiler, code_model):
    enforced = WITH_BTI if machine is AARCH64 else []
    program = machine.build(tmp_path, "switches.c", code_model, "-no-pie", *enforced, compiler=compiler)
    result = machine.optimize(program)
    symbols = symbol_addresses(program)
    old_code = range(symbols["choose"], min(start for start in symbols.values() if start > symbols["choose"]))
    assert any(address in old_code for address in machine.trace(program))
    assert not any(address in old_code for address in machine.trace(result.new))
    assert any(address in old_code for address in machine.trace(result.new, "unseen"))
    assert machine.run(result.new, "unseen").stdout == machine.run(program, "unseen").stdout
    assert audit_result(result.new) == audit_result(program)


@pytest.mark.parametrize("machine", MACHINES, ids=name_of)
@pytest.mark.parametrize("flags", [["-fno-pie", "-no-pie"], ["-pie", "-Wl,-z,norelro"], ["-pie"]], ids=str)
def test_computed_goto(tmp_path, machine, flags):
    program = machine.build(tmp_path, "switches.c", "-DONLY_GOTO", *flags)
    result = machine.optimize(program)
    assert machine.run(result.new, "unseen").stdout == machine.run(program, "unseen").stdout
    if "-Wl,-z,norelro" in flags:  # the program could change such a table
        assert ".rodata.elfvet" not in sections(result.new)
    elif "-no-pie" in flags or machine is AARCH64:
        assert ".rodata.elfvet" in sections(result.new)


@pytest.mark.parametrize("machine", MACHINES, ids=name_of)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [["-fno-pie", "-no-pie"], ["-pie"], ["-DDIFFERENCES"]], ids=str)
def test_a_label_keeps_its_value(tmp_path, machine, compiler, flags):
    program = machine.build(tmp_path, "labels.c", *flags, compiler=compiler)
    expected = machine.run(program).stdout
    assert machine.run(machine.optimize(program).new).stdout == expected
    assert machine.run(instrument(program)).stdout == expected
