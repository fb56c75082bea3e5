"""No changed bit in a copy, its jump table or its rows passes `verify` with another meaning."""

import pytest

from support.machines import MACHINES, X86_64, name_of
from support.dwarfdump import llvm_entries
from support.repairs import accepted_flips
from support.rewrites import file_offset, instructions, patched_copy, sections, unwind_rows
from support.tools import elfvet_json, symbol_addresses


@pytest.fixture(
    scope="module",
    params=[
        (machine, "switches.c", flags)
        for machine in MACHINES
        for flags in (["-pie"], ["-fno-pie", "-no-pie"])
    ]
    + [(X86_64, "exceptions.cc", [])],
    ids=lambda choice: f"{name_of(choice[0])} {choice[1]} {choice[2]}",
)
def result(request, tmp_path_factory):
    machine, source, flags = request.param
    return machine.optimize(machine.build(tmp_path_factory.mktemp("verify"), source, *flags))


def flipped(result, offset, bit):
    return patched_copy(
        result.new, {offset: bytes([result.new.read_bytes()[offset] ^ 1 << bit])}, f"{offset}.{bit}"
    )


def test_a_flip_in_the_new_code_is_rejected_or_reads_the_same(result):
    code = sections(result.new)[".text.elfvet"]
    for offset, bit in accepted_flips(result, code.offset, code.size):
        assert instructions(flipped(result, offset, bit), ".text.elfvet") == instructions(
            result.new, ".text.elfvet"
        )


def test_every_flip_in_a_jump_table_is_rejected(result):
    tables = sections(result.new).get(".rodata.elfvet")
    assert bool(tables) == ("choose" in result.moved)
    assert not tables or accepted_flips(result, tables.offset, tables.size) == []


def test_a_flip_in_the_new_unwind_entries_is_rejected_or_reads_the_same(result):
    table = sections(result.new)[".eh_frame"]
    new_code = sections(result.new)[".text.elfvet"].address
    first = min(entry.offset for entry in llvm_entries(result.new) if entry.start >= new_code)
    rows, code = unwind_rows(result.new, 1), instructions(result.new, ".text.elfvet")
    for offset, bit in accepted_flips(result, table.offset + first, table.size - first):
        changed = unwind_rows(flipped(result, offset, bit), 1)
        assert changed.keys() == rows.keys()
        for address in (address for address in rows if changed[address] != rows[address]):
            # A jump changes no state, so its target's row describes it too.
            name, target, *_ = code[max(start for start in code if start <= address)].split()
            assert name in ("b", "jmp") and changed[address] == rows[int(target, 16)]


def test_every_flip_in_a_patched_function_is_rejected(result):
    assert accepted_flips(result, file_offset(result.new, symbol_addresses(result.new)["main"]), 48) == []


@pytest.mark.parametrize("function", ["loops_near_entry", "case_near_entry"])
def test_a_patch_may_not_cover_a_target(tmp_path, function):
    result = X86_64.optimize(X86_64.build(tmp_path, "hazards-x86_64.s"))
    old, copy = (symbol_addresses(result.new)[name] for name in (function, f"{function}.hot"))
    end = min(address for address in instructions(result.old, ".text") if address >= old + 5)
    patch = (b"\xe9" + (copy - old - 5).to_bytes(4, "little")).ljust(end - old, b"\xcc")
    changed = patched_copy(result.new, {file_offset(result.new, old): patch})
    report = elfvet_json("verify", result.old, changed, schema="verify", status=1)
    assert "control may arrive within the patch" in {fault["message"] for fault in report["faults"]}
