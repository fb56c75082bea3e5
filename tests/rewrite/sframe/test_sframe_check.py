"""`sframe check`: each rule fires on a table that breaks it alone, and none on a right one."""

import struct

import pytest

from support.sframe import X86_RA, Function, Row, add_sframe, findings
from support.sframe_writer import CODE_ADDRESS, PC_RELATIVE, TABLE_ADDRESS, encode_table, file_with_table
from support.tools import ROOT, elfvet, elfvet_json, run

CODE = """
f:  .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    .skip 7
    .cfi_endproc
g:  .cfi_startproc
    .skip 8
    .cfi_endproc
    .skip 8
"""
ENTRY = Row(("sp", 8, False), X86_RA)
PUSHED = Row(("sp", 16, False), X86_RA, ("cfa", -16, True))
F = Function(CODE_ADDRESS, 8, [(0, ENTRY), (1, PUSHED)])
G = Function(CODE_ADDRESS + 8, 8, [(0, ENTRY)])
EVERYTHING = ("error", "warning", "note")


def reported(tmp_path, table, abi="x86-64", code=CODE):
    """Rules and offsets in the code. These files have no segment for the table."""
    found = findings(file_with_table(tmp_path, table, abi, code), severities=EVERYTHING)
    return [(finding["rule"].removeprefix("sframe/"), int(finding["address"], 16) - CODE_ADDRESS)
            for finding in found if finding["rule"] != "sframe/no-segment"]


@pytest.mark.parametrize("functions, wanted", [
    ([F, G], []),
    ([F._replace(size=4), Function(CODE_ADDRESS + 4, 12, [(0, PUSHED), (4, ENTRY)])], []),
    ([F._replace(rows=[*F.rows, (8, ENTRY)]), G], []),
    ([G, F], [("out-of-order", 0)]),
    ([F._replace(size=9), G], [("overlap", 8)]),
    ([F._replace(rows=[*F.rows, (0, PUSHED)]), G], [("bad-row-offset", 0)]),
    ([F._replace(rows=[*F.rows, (9, ENTRY)]), G], [("bad-row-offset", 0)]),
    ([F, G._replace(size=17)], [("outside-code", 8), ("missing", 8)]),
    ([F._replace(rows=[(0, ENTRY), (2, PUSHED)]), G], [("mismatch", 1)]),
    ([F._replace(rows=[*F.rows, (7, PUSHED._replace(fp=None))]), G], [("mismatch", 7)]),
    ([F._replace(rows=[*F.rows, (3, PUSHED._replace(cfa=("fp", 16, False)))]), G], [("mismatch", 3)]),
    ([F, G._replace(rows=[])], [("mismatch", 8)]),
    ([F, G._replace(signal=True)], [("mismatch", 8)]),
    ([F._replace(size=7), G], [("missing", 0)]),
    ([F, G._replace(size=12)], [("unverified", 8)]),
])
def test_functions(tmp_path, functions, wanted):
    assert reported(tmp_path, encode_table(functions)) == wanted


def test_header(tmp_path):
    table = bytearray(encode_table([F, G], flags=PC_RELATIVE))
    struct.pack_into("<I", table, 12, 4)
    at_table = TABLE_ADDRESS - CODE_ADDRESS
    assert reported(tmp_path, table) == [("unsorted", at_table), ("wrong-count", at_table)]
    assert reported(tmp_path, encode_table([], "aarch64")) == [("wrong-machine", at_table)]


@pytest.mark.parametrize("signed, b_key, wanted", [(True, True, []), (False, True, [("mismatch", 4)]),
                                                   (True, False, [("mismatch", 4)])])
def test_signing_state_and_key(tmp_path, signed, b_key, wanted):
    code = ".cfi_startproc\n.cfi_b_key_frame\npacibsp\n.cfi_negate_ra_state\nnop\n.cfi_endproc"
    leaf = Row(("sp", 0, False))
    function = Function(CODE_ADDRESS, 8, [(0, leaf), (4, leaf._replace(signed=signed))], b_key=b_key)
    assert reported(tmp_path, encode_table([function], "aarch64"), "aarch64", code) == wanted


@pytest.mark.parametrize("push_end, wanted", [(11, []), (10, [("mismatch", 10)])])
def test_every_byte_of_a_plt(tmp_path, push_end, wanted):
    rule = ".cfi_escape 15, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22"
    code = f".cfi_startproc\n{rule}\n.skip 48\n.cfi_endproc"
    stubs = Function(CODE_ADDRESS, 48, [(0, ENTRY), (push_end, PUSHED._replace(fp=None))], repeats=True)
    assert reported(tmp_path, encode_table([stubs]), code=code) == wanted


@pytest.mark.parametrize("instruction, rule", [(".cfi_register %rsp, %r8", "mismatch"),
                                               (".cfi_escape 0x3f", "damaged-cfi")])
def test_dwarf_row_that_cannot_be_compared_is_not_clean(tmp_path, instruction, rule):
    code = f".cfi_startproc\nnop\n{instruction}\nnop\n.cfi_endproc"
    assert (rule, 1) in reported(tmp_path, encode_table([Function(CODE_ADDRESS, 2, [(0, ENTRY)])]), code=code)


def test_segment_that_points_elsewhere(tmp_path):
    run("gcc", "-shared", "-fPIC", ROOT / "tests/sframe/fixtures/shapes.c", "-o", tmp_path / "a.so")
    copy, _ = add_sframe(tmp_path / "a.so")
    assert findings(copy, severities=EVERYTHING) == []
    data = bytearray(copy.read_bytes())
    data[data.index(struct.pack("<I", 0x6474e554)) + 16] ^= 8
    copy.write_bytes(data)
    assert [finding["rule"] for finding in findings(copy)] == ["sframe/wrong-segment"]


def test_text_and_exit_status(tmp_path):
    path = file_with_table(tmp_path, encode_table([F._replace(rows=[(0, ENTRY)]), G]), code=CODE)
    lines = elfvet("sframe", "check", path, status=1).stdout.splitlines()
    assert lines[:2] == [
        f"{path}:0x10001: error: SFrame says cfa=sp+8 ra=[cfa-8]; "
        "but .eh_frame says cfa=sp+16 ra=[cfa-8] fp=[cfa-16] [sframe/mismatch]",
        "  in f",
    ]
    assert lines[-1] == \
        f"{path}: 1 error, 0 warnings, 1 note; 2 functions, 16 of 16 bytes compared with DWARF"
    elfvet("sframe", "check", file_with_table(tmp_path, encode_table([F, G]), code=CODE), status=0)


def test_text_lists_twenty_of_a_rule(tmp_path):
    path = file_with_table(tmp_path, encode_table([]), code=".cfi_startproc\nnop\n.cfi_endproc\n" * 25)
    text = elfvet("sframe", "check", path, status=0).stdout
    assert text.count("[sframe/missing]") == 20 and "5 more of sframe/missing" in text
    assert elfvet("sframe", "check", path, "--all").stdout.count("[sframe/missing]") == 25
    assert elfvet_json("sframe", "check", path)["coverage"]["compared_bytes"] == 0
