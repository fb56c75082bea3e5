"""`unwind dump` and `unwind lookup`."""

import pytest

from support.assembler import assemble
from support.tools import elfvet, elfvet_json, run, symbol_addresses
from support.unwind import function, library

FRAME = """
    pacibsp; .cfi_b_key_frame; .cfi_negate_ra_state
    stp x29,x30,[sp,-16]!; .cfi_def_cfa_offset 16; .cfi_offset 29,-16; .cfi_offset 30,-8
    blr x0
    ldp x29,x30,[sp],16; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30
    autibsp; .cfi_negate_ra_state
    ret
"""
ODD = """
    .cfi_signal_frame; .cfi_mte_tagged_frame; .cfi_return_column 15
    .cfi_escape 0x0f,3,0x8f,8,0x06; .cfi_escape 0x10,19,2,0x31,0xfe; .cfi_escape 0x2e,32
    .cfi_register 20,1; .cfi_undefined 21; .cfi_same_value 22; .cfi_val_offset 31,-16
    ret
"""
SOURCE = function("_ZN4demo5frameEi", FRAME) + ".globl bare\nbare: ret\n" + function("odd", ODD)


@pytest.fixture(scope="module", name="demo")
def demo_library(tmp_path_factory):
    return library(tmp_path_factory.mktemp("demo") / "demo.so", SOURCE)


def test_dump_as_text(demo):
    assert elfvet("unwind", "dump", demo.with_suffix(".o"), status=0).stdout == """\
demo::frame(int)  .text+0x0..0x18, B key
  0x0  +0     unsigned  cfa=sp+0
  0x4  +4     signed    cfa=sp+0
  0x8  +8     signed    cfa=sp+16    fp=[cfa-16] x30=[cfa-8]
  0x10  +16    signed    cfa=sp+0
  0x14  +20    unsigned  cfa=sp+0
  signing state changes at +4, +20

odd  .text+0x1c..0x20, signal frame, tagged stack, return address in x15
  0x1c  +0     unsigned  cfa={breg sp+8; deref}  x19=[{const 1; bytes 0xfe}] x20=x1 x21=undefined x22=same \
sp=cfa-16 args_size=32

"""


def test_dump_as_json(demo):
    frame, odd = elfvet_json("unwind", "dump", demo, schema="unwind-dump", status=0)["functions"]
    start = symbol_addresses(demo)["_ZN4demo5frameEi"]
    assert (frame["name"], frame["start"], frame["end"]) == ("_ZN4demo5frameEi", hex(start), hex(start + 24))
    assert frame["ra_state_changes"] == [4, 20] and frame["b_key"]
    assert frame["rows"][2] == {
        "address": hex(start + 8), "offset": 8, "cfa": {"register": "sp", "offset": 16},
        "ra_signed": True, "ra_state": "signed",
        "registers": {"fp": {"rule": "offset", "offset": -16}, "x30": {"rule": "offset", "offset": -8}}}
    assert odd["signal_frame"] and odd["tagged_stack"] and odd["return_address_register"] == "x15"
    assert odd["rows"][0]["cfa"] == {"expression": "breg sp+8; deref"}
    assert odd["rows"][0]["registers"] == {
        "x19": {"rule": "expression", "expression": "const 1; bytes 0xfe"},
        "x20": {"rule": "register", "register": "x1"}, "x21": {"rule": "undefined"},
        "x22": {"rule": "same_value"}, "sp": {"rule": "val_offset", "offset": -16}}


@pytest.mark.parametrize("name", ["_ZN4demo5frameEi", "demo::frame(int)", "demo::frame", "frame", "demo::fr*",
                                  ".text+0x8"])
def test_one_function(demo, name):
    report = elfvet_json("unwind", "dump", demo.with_suffix(".o"), "--function", name, schema="unwind-dump")
    entry, = report["functions"]
    assert (entry["name"], entry["section"]) == ("_ZN4demo5frameEi", ".text")


def test_function_that_is_missing_or_has_no_table(demo):
    assert "no function is named 'demo'" in elfvet("unwind", "dump", demo, "--function=demo", status=2).stderr
    assert "describes 'bare'" in elfvet("unwind", "dump", demo, "--function=bare", status=1).stderr


def test_lookup_of_every_byte_agrees_with_the_dump(demo):
    functions = elfvet_json("unwind", "dump", demo)["functions"]
    addresses = list(range(int(functions[0]["start"], 16) - 2, int(functions[-1]["end"], 16) + 2))
    addresses += reversed(addresses)
    report = elfvet_json("unwind", "lookup", demo, *map(hex, addresses), schema="unwind-lookup", status=1)
    assert [row["address"] for row in report["rows"]] == list(map(hex, addresses))
    for address, found in zip(addresses, report["rows"]):
        rows = [row for entry in functions for row in entry["rows"]
                if int(row["address"], 16) <= address < int(entry["end"], 16)]
        assert found["found"] == bool(rows)
        assert not rows or all(found[key] == rows[-1][key] for key in ("cfa", "ra_signed", "registers"))


@pytest.mark.parametrize("typed", ["0x8\n0x1c\n", "\ufeff0X8\r\n\r\n  1C", "8, .text+0x1c\n"])
def test_lookup_from_standard_input(demo, typed):
    lines = elfvet("unwind", "lookup", demo.with_suffix(".o"), "-", input=typed, status=0).stdout.splitlines()
    assert lines[0] == ".text+0x8  demo::frame(int)+8  signed    cfa=sp+16    fp=[cfa-16] x30=[cfa-8]"
    assert len(lines) == 2 and lines[1].startswith(".text+0x1c  odd+0 ")


@pytest.mark.parametrize("word, cause", [
    ("main", "not a hexadecimal"), ("0x", "not a hexadecimal"), ("1" * 17, "not a hexadecimal"),
    (".nope+0", "names no section"), ("0x4000", "lies outside .text"),
])
def test_bad_addresses(demo, word, cause):
    path = demo.with_suffix(".o")
    assert cause in elfvet("unwind", "lookup", path, word, status=2).stderr
    message = elfvet("unwind", "lookup", path, "-", input=f"0\n{word}", status=2).stderr
    assert "standard input: line 2: " in message and cause in message


def test_file_without_tables(tmp_path, demo):
    empty = assemble(tmp_path / "a.o", "ret")
    run("llvm-objcopy-22", "--only-keep-debug", demo, tmp_path / "a.debug")
    assert f"{empty}: no unwind tables" in elfvet("unwind", "dump", empty, status=2).stderr
    assert "debug information only" in elfvet("unwind", "lookup", tmp_path / "a.debug", "0", status=2).stderr


def test_hostile_names_stay_text(tmp_path, demo):
    name = 'a\x1b[2J"\\b'
    run("llvm-objcopy-22", f"--redefine-sym=odd={name}", demo.with_suffix(".o"), tmp_path / "a.o")
    for command in (["dump", tmp_path / "a.o"], ["lookup", tmp_path / "a.o", "1c"]):
        assert "a\\x1b[2J" in elfvet("unwind", *command).stdout
    assert elfvet_json("unwind", "lookup", tmp_path / "a.o", "1c")["rows"][0]["function"] == name
