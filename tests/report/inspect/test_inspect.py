"""`elfvet inspect`, against the disassembler and the audit's own report."""

import re

import pytest

from support.cases import audit_file
from support.tools import CROSS, ROOT, elfvet, elfvet_json, run, symbol_addresses

SOURCE = ROOT / "tests" / "support" / "fixtures" / "forms.c"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("inspect") / "forms.so"
    flags = ["-O2", "-mbranch-protection=standard", "-shared", "-fPIC", "-nostdlib"]
    run(CROSS + "gcc", flags, SOURCE, "-o", path)
    return path


def inspect(*arguments):
    return elfvet_json("inspect", *arguments, schema="inspect", status=0)["functions"]


def assemble(text, folder):
    (folder / "case.s").write_text(text)
    run(CROSS + "as", folder / "case.s", "-o", folder / "case.o")
    return folder / "case.o"


def test_the_edges_of_a_switch_are_its_landing_pads(library):
    [function] = inspect(library, "with_switch")
    options = ["--disassemble-symbols=with_switch", "--no-show-raw-insn"]
    listing = run("llvm-objdump-22", options, library).stdout
    pads = {"0x" + address for address in re.findall(r"^ +(\w+):\s+bti\s+j", listing, re.MULTILINE)}
    edges = [edge for block in function["blocks"] for edge in block["edges"] if edge["kind"] == "indirect"]
    assert len(pads) >= 18
    assert {(edge["to"], edge["evidence"]) for edge in edges} == {(pad, "table") for pad in pads}
    assert {"exported", "symbol", "unwind-claim"} <= set(function["evidence"])


def test_frames_agree_with_the_compilers_table(library):
    frames = [frame for function in inspect(library, "with_switch") for block in function["blocks"]
              for frame in block["frames"]]
    rows = elfvet("unwind", "lookup", library, [frame["address"] for frame in frames]).stdout.splitlines()
    assert len({frame["cfa"] for frame in frames}) > 1
    assert [frame["cfa"] for frame in frames] == [re.search(r"cfa=(\S+)", row)[1] for row in rows]
    assert [frame["signed"] for frame in frames] == [" signed" in row for row in rows]


def test_an_address_selects_a_function_of_a_stripped_file(library, tmp_path):
    address = symbol_addresses(library)["bad_nopac"]
    run(CROSS + "strip", library, "-o", tmp_path / "stripped")
    [function] = inspect(tmp_path / "stripped", hex(address + 8))
    reported = [(finding["address"], finding["rule"]) for finding in audit_file(library)["findings"]
                if finding["function"] == "bad_nopac"]
    assert function["address"] == hex(address)
    assert [(finding["address"], finding["rule"]) for finding in function["findings"]] == reported != []


def test_all_gives_the_functions_that_the_audit_counts(library):
    assert len(inspect(library, "--all")) == audit_file(library)["coverage"]["functions"]


def test_it_says_why_a_function_was_skipped(tmp_path):
    path = assemble('.type "f\x1b[0m", %function\n"f\x1b[0m": sub sp, sp, #16\n.inst 0xffffffff\n', tmp_path)
    [function] = inspect(path, "f*")
    assert function["checks"]["stack-clash"] == {"outcome": "skipped", "reason": "unknown instruction"}
    assert function["blocks"][-1]["exit"] == "unknown"
    text = elfvet("inspect", path, "f*", status=0).stdout
    assert "stack-clash: skipped: unknown instruction" in text
    assert "block .text+0x0" in text and "\x1b" not in text


def test_bad_requests(library):
    assert "no function has the name or holds the address 'nothing'" in elfvet(
        "inspect", library, "nothing", status=2).stderr
    assert "either a FUNCTION or --all" in elfvet("inspect", library, status=2).stderr
    assert str(SOURCE) in elfvet("inspect", SOURCE, "work", status=2).stderr
