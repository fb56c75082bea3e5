"""`unwind diff`."""

import re

import pytest

from support.assembler import assemble
from support.tools import elfvet, elfvet_json, run
from support.unwind import compile_shapes, function, library, link

FRAME = """
    paciasp; .cfi_negate_ra_state
    stp x29,x30,[sp,-16]!; .cfi_def_cfa_offset 16; .cfi_offset 29,-16; .cfi_offset 30,-8
    adrp x0,text; add x0,x0,:lo12:text; bl helper
    ldp x29,x30,[sp],16; .cfi_def_cfa_offset 0; .cfi_restore 29; .cfi_restore 30
    autiasp; .cfi_negate_ra_state
    ret
"""
HELPER = ".hidden helper\n" + function("helper", "mov x0,1; ret")


def build(path, body, moved):
    """With `moved`, every address that the function refers to is another."""
    functions = [".hidden frame\n" + function("frame", body), HELPER]
    data = f".data\n.skip {5000 if moved else 8}\ntext: .byte 0\n"
    return library(path, "".join(reversed(functions) if moved else functions) + data)


def strip(path):
    run("llvm-strip-22", "-o", path.with_suffix(".stripped"), path)
    return path.with_suffix(".stripped")


def diff(old, new, status=1):
    return elfvet_json("unwind", "diff", old, new, schema="unwind-diff", status=status)


def changes(old, new):
    return [(entry["name"], entry["change"]) for entry in diff(old, new)["functions"]]


@pytest.fixture(scope="module", name="old")
def old_library(tmp_path_factory):
    return build(tmp_path_factory.mktemp("old") / "old.so", FRAME, moved=False)


@pytest.mark.parametrize("before, after", [
    ("", ""),
    (".cfi_restore 29", ".cfi_same_value 29"),
    ("bl helper", ".cfi_remember_state; bl helper; .cfi_restore_state"),
    ("ret", ".cfi_negate_ra_state; .cfi_negate_ra_state; ret"),
])
def test_same_meaning_is_equal(tmp_path, old, before, after):
    new = build(tmp_path / "new.so", FRAME.replace(before, after), moved=True)
    assert elfvet("unwind", "diff", old, new, status=0).stdout == "2 functions: 2 equal\n"


@pytest.mark.parametrize("before, after, offset, what, was, now", [
    ("cfa_offset 16", "cfa_offset 32", 8, "cfa", "sp+16", "sp+32"),
    (".cfi_offset 30,-8", "", 8, "x30", "[cfa-8]", "same"),
    ("autiasp; .cfi_negate_ra_state", "autiasp", 28, "ra_state", "unsigned", "signed"),
    ("paciasp; .cfi_negate_ra_state", ".cfi_negate_ra_state; paciasp", 0, "ra_state", "unsigned", "signed"),
    ("paciasp", ".cfi_b_key_frame; paciasp", 4, "key", "A", "B"),
    ("paciasp", ".cfi_signal_frame; paciasp", 0, "signal_frame", "no", "yes"),
])
def test_first_difference_is_named(tmp_path, old, before, after, offset, what, was, now):
    new = build(tmp_path / "new.so", FRAME.replace(before, after), moved=True)
    for pair in [(old, new), (strip(old), strip(new)), (old, strip(new)), (old.with_suffix(".o"), new)]:
        entry, = diff(*pair)["functions"]
        assert (entry["change"], entry["offset"]) == ("rows", offset)
        assert entry["differences"] == [{"what": what, "old": was, "new": now}]


def test_text_shows_both_builds_flips(tmp_path, old):
    new = build(tmp_path / "new.so", FRAME.replace("autiasp; .cfi_negate_ra_state", "autiasp"), moved=True)
    assert elfvet("unwind", "diff", old.with_suffix(".o"), new, status=1).stdout == """\
frame at .text+0x0: rows differ from +28
  ra_state: unsigned -> signed
  old signing state changes at +4, +28
  new signing state changes at +4
2 functions: 1 equal, 1 with other rows
"""


@pytest.mark.parametrize("before, after", [("paciasp", "nop; paciasp"), ("16", "32")])
def test_other_code_is_said_to_be_so(tmp_path, old, before, after):
    new = build(tmp_path / "new.so", FRAME.replace(before, after), moved=False)
    assert changes(old, new) == [("frame", "code")]
    assert changes(strip(old), strip(new)) == [(None, "code")]
    assert "code differs (32 -> " in elfvet("unwind", "diff", old, new).stdout


def test_functions_in_one_file_only(tmp_path):
    old = library(tmp_path / "old.so", function("kept", "ret") + function("gone", "ret"))
    new = library(tmp_path / "new.so", function("fresh", "ret") + function("kept", "ret"))
    assert changes(old, new) == [("gone", "removed"), ("fresh", "added")]
    assert changes(old, assemble(tmp_path / "none.o", "ret")) == [("kept", "removed"), ("gone", "removed")]
    assert f"only in {new}\n" in elfvet("unwind", "diff", old, new).stdout


def test_static_functions_of_one_name_and_aliases(tmp_path):
    def local(name, body):
        return assemble(tmp_path / name, function("twin", body).replace(".globl twin", ""))

    first, second = local("a.o", "ret"), local("b.o", "sub sp,sp,16; .cfi_def_cfa_offset 16; b .")
    plain = assemble(tmp_path / "c.o", function("name", "nop; ret").replace(".globl", ".weak"))
    aliased = assemble(tmp_path / "d.o", ".weak name\nname:\n" + function("alias", "nop; ret"))
    old = link(tmp_path / "old.so", first, second, plain)
    new = link(tmp_path / "new.so", aliased, second, first)
    assert diff(old, new, status=0)["counts"]["equal"] == 3


@pytest.mark.parametrize("compiler", ["gcc-a64", "clang-x86"])
def test_shuffled_compiler_output_is_equal(tmp_path, compiler):
    shapes = compile_shapes(tmp_path, compiler, "-O2 -ffunction-sections -fvisibility=hidden")
    old = link(tmp_path / "old.so", shapes)
    new = link(tmp_path / "new.so", shapes, flags=["--shuffle-sections=*=7"])
    for pair in [(old, new), (strip(old), strip(new))]:
        assert diff(*pair, status=0)["counts"]["equal"] >= 17


def test_files_for_two_machines(tmp_path, old):
    other = assemble(tmp_path / "x86.o", function("frame", "ret"), machine="x86")
    assert "is for x86-64" in elfvet("unwind", "diff", old, other, status=2).stderr


UNSIGNED_FRAME = re.sub(r"(pac|aut)iasp; \.cfi_negate_ra_state", "", FRAME)


def protections(old, new, *options, status=1):
    report = elfvet_json("unwind", "diff", old, new, *options, schema="unwind-diff", status=status)
    return [(entry["name"], entry["protection"]["change"])
            for entry in report["functions"] if "protection" in entry]


def test_signing_is_named_where_the_code_differs(tmp_path, old):
    new = build(tmp_path / "new.so", UNSIGNED_FRAME, moved=True)
    assert protections(old, new) == [("frame", "signing-lost")]
    assert protections(new, old) == [("frame", "signing-gained")]
    assert protections(strip(old), strip(new)) == [(None, "signing-lost")]
    assert elfvet("unwind", "diff", old.with_suffix(".o"), new, status=1).stdout == """\
frame at .text+0x0: code differs (32 -> 24 bytes)
  signing lost
2 functions: 1 equal, 1 with other code; signing lost in 1
"""


def test_doubts_about_lost_signing_are_stated(tmp_path, old):
    new = build(tmp_path / "new.so", "mov x0,2; ret", moved=False)
    text = elfvet("unwind", "diff", old, new).stdout
    assert "signing lost; the new code does not save its return address\n" in text
    pinned = [link(tmp_path / f"pinned-{path.name}", path.with_suffix(".o"), flags=["-s", "-Ttext=0x10000"])
              for path in (old, new)]
    entry, = diff(*pinned)["functions"]
    assert entry["protection"] == {"change": "signing-lost", "leaf": True, "paired_by_address": True}


def test_lost_table_is_told_from_a_lost_function(tmp_path, old):
    code = re.sub(r"\.cfi_[^;\n]*", "", FRAME)
    new = library(tmp_path / "new.so", f".hidden frame\n.globl frame\n.type frame,%function\nframe:\n{code}\n"
                                       f"{HELPER}.data\n.skip 8\ntext: .byte 0\n")
    assert changes(old, new) == [("frame", "removed")]
    assert protections(old, new) == [("frame", "table-lost")]
    assert protections(strip(old), strip(new)) == [(None, "table-lost")]
    assert protections(strip(new), strip(old)) == [(None, "table-gained")]
    without = library(tmp_path / "without.so", HELPER)
    assert protections(old, without) == protections(strip(old), strip(without)) == []


def test_only_lists_and_fails_on_what_it_names(tmp_path, old):
    other_code = build(tmp_path / "other.so", FRAME.replace("bl helper", "nop; bl helper"), moved=False)
    unsigned = build(tmp_path / "unsigned.so", UNSIGNED_FRAME, moved=False)
    only = ["--only", "Signing-Lost, table-lost"]
    assert protections(old, unsigned, *only) == [("frame", "signing-lost")]
    assert protections(unsigned, old, *only, status=0) == []
    assert elfvet("unwind", "diff", old, other_code, *only, status=0).stdout == \
        "2 functions: 1 equal, 1 with other code\n"
    for words in ["signing", "", "table-lost,x"]:
        assert "--only takes" in elfvet("unwind", "diff", old, old, "--only", words, status=2).stderr


def test_stripped_build_that_dropped_its_flag(tmp_path):
    """Each function that signed is found again, though all have moved and none has a name."""
    builds = []
    for protection in ["standard", "none"]:
        (tmp_path / protection).mkdir()
        flags = f"-O2 -fvisibility=hidden -fno-schedule-insns2 -mbranch-protection={protection}"
        shapes = compile_shapes(tmp_path / protection, "gcc-a64", flags)
        builds.append(link(shapes.with_suffix(".so"), shapes))
    named = protections(*builds)
    assert len(named) >= 10 and {change for _, change in named} == {"signing-lost"}
    assert len(protections(*map(strip, builds))) == len(named)
