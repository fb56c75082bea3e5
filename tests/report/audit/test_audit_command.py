"""`elfvet audit`: its text and JSON, its exit codes, and what a gate must not let through."""

import os
import re
import shutil

import pytest

from support.gaps import RULE, audit, audit_json, function, library, open_findings, open_functions
from support.tools import CROSS, elfvet, elfvet_json, run, symbol_addresses

UNKNOWN_WORD = (
    ".text\n.globl odd\n.type odd, %function\nodd: nop\n.inst 0xffffffff\nret\n.size odd, . - odd\n"
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    library(folder / "clean.so")
    library(folder / "gap.so", function("_ZN2ns3badEi"), flags=["-Wl,--build-id=0xabcd"])
    library(folder / "gap.o", function("bad"))
    library(folder / "many.so", *(function(f"bad{n}") for n in range(23)))
    library(folder / "plain.so", function("bad"), protected=False)
    library(folder / "partial.so", UNKNOWN_WORD)
    run(
        "clang-22",
        "--target=x86_64-linux-gnu",
        "-c",
        "-xc",
        "-",
        "-o",
        folder / "x86.o",
        input="void f(void) {}",
    )
    run("clang-22", "--target=riscv64", "-c", "-xc", "-", "-o", folder / "riscv.o", input="void f(void) {}")
    (folder / "cut.so").write_bytes((folder / "gap.so").read_bytes()[:300])
    (folder / "readme").write_text("text\n")
    return folder


def test_a_finding_reads_like_a_diagnostic(files):
    start = symbol_addresses(files / "gap.so")["_ZN2ns3badEi"]
    text = audit("gap.so", cwd=files, status=1).stdout
    cause, _, remedy, first, where, witness, summary = text.splitlines()
    assert re.fullmatch(r"gap\.so: cause: .+ lacks pac-ret: 1 error in 1 function \[pac-ret\]", cause)
    assert remedy.startswith("  remedy: ")
    assert re.fullmatch(rf"gap\.so:{start + 16:#x}: error: .+ \[{RULE}\]", first)
    assert where == "  in ns::bad(int)"
    assert witness.startswith(f"  {start + 12:#x}: ")
    assert re.fullmatch(
        r"gap\.so: 1 error; 100% of the code checked, in \d+ functions; findings: pac-ret", summary
    )


def test_json_has_the_symbol_as_stored(files):
    (file,) = audit_json(files / "gap.so", status=1)["files"]
    (finding,) = file["findings"]
    assert (file["machine"], file["build_id"], file["checks"]) == ("aarch64", "abcd", {"pac-ret": "findings"})
    assert (finding["function"], finding["function_demangled"]) == ("_ZN2ns3badEi", "ns::bad(int)")
    assert int(finding["function_address"], 16) == symbol_addresses(files / "gap.so")["_ZN2ns3badEi"]


def test_an_object_has_section_offsets(files):
    offset = symbol_addresses(files / "gap.o")["bad"] + 16
    (finding,) = open_findings(audit_json(files / "gap.o"))
    assert (finding["section"], finding["address"]) == (".text", hex(offset))
    assert f"\ngap.o:.text+{offset:#x}: error: " in audit("gap.o", cwd=files).stdout


def test_a_clean_file_has_one_summary(files):
    (line,) = audit("clean.so", cwd=files, status=0).stdout.splitlines()
    assert line.startswith("clean.so: no findings; 100% of the code checked") and line.endswith(
        "clean: pac-ret"
    )


def test_text_gives_one_example_of_a_large_cause(files):
    brief = audit(files / "many.so").stdout
    assert brief.count(f"[{RULE}]") == 1 and " in bad0: " in brief and "23 errors in 23 functions" in brief
    assert "22 more findings are like the examples; --all lists them" in brief
    assert audit(files / "many.so", "--all").stdout.count(f"[{RULE}]") == 23
    assert len(open_findings(audit_json(files / "many.so"))) == 23


def test_absence_is_a_note_unless_required(files):
    def kinds(*options, status):
        return [
            (f["rule"], f["severity"])
            for f in open_findings(audit_json("plain.so", *options, cwd=files, status=status))
        ]

    assert kinds(status=0) == [("pac-ret/absent", "note")]
    assert kinds("--require", "PAC-RET", status=1) == [("pac-ret/absent", "error"), (RULE, "error")]


def test_a_file_that_no_required_check_applies_to_fails(files):
    assert audit_json(files / "x86.o", status=0)["files"][0]["checks"] == {"pac-ret": "not-applicable"}
    report = audit_json(files / "x86.o", "--require", "pac-ret,bti", status=1)
    assert [finding["rule"] for finding in open_findings(report)] == ["gate/not-applicable"]


def test_one_list_may_require_protections_of_several_machines(files):
    audit(files / "clean.so", "--require", "pac-ret", "--require", "ibt", status=0)


def test_unchecked_code_is_shown_and_can_fail(files):
    (file,) = audit_json(files / "partial.so", status=0)["files"]
    (unchecked,) = file["unchecked"]
    assert file["checks"] == {"pac-ret": "incomplete"}
    assert f"partial.so: not checked: {unchecked['reason']}" in audit(files / "partial.so").stdout
    assert f"partial.so:{unchecked['address']}: not checked: " in audit(files / "partial.so", "--all").stdout

    percent = 100 * file["coverage"]["checked_bytes"] / file["coverage"]["code_bytes"]
    audit(files / "partial.so", "--min-coverage", f"{percent - 0.01:.2f}%", status=0)
    assert (
        "[gate/low-coverage]"
        in audit(files / "partial.so", "--min-coverage", percent + 0.001, status=1).stdout
    )
    audit(files / "clean.so", "--min-coverage", "100", status=0)


@pytest.mark.parametrize(
    "option, value",
    [
        ("--checks", "pacret"),
        ("--require", ""),
        ("--min-coverage", "101"),
        ("--min-coverage", "nan"),
        ("--min-coverage", "0x10"),
        ("--min-coverage", "99,5"),
        ("--guard-size", "0"),
        ("--shard", "0/2"),
        ("--shard", "3/2"),
        ("--shard", "1"),
    ],
)
def test_bad_usage_names_the_option(files, option, value):
    result = elfvet("audit", files / "clean.so", option, value, status=2)
    assert option in result.stderr and result.stdout == ""


def test_bad_files_do_not_end_the_run(files):
    names = ["missing", "cut.so", "readme", "riscv.o"]
    report = audit_json(*names, "gap.so", cwd=files, status=2)
    assert [file["status"] for file in report["files"]] == ["error"] * 4 + ["checked"]
    errors = audit(*names, "gap.so", cwd=files, status=2).stderr.splitlines()
    for line, name, cause in zip(errors, names, ["No such file", "truncated", "text", "riscv"], strict=True):
        assert line.startswith(f"elfvet: {name}: ") and cause in line


def test_in_a_tree_other_files_are_skipped_and_counted(files, tmp_path):
    for name in ("clean.so", "readme", "riscv.o"):
        shutil.copy(files / name, tmp_path)
    assert "total: 1 file checked, 2 skipped; 1 note" in audit(tmp_path, status=0).stdout
    assert "readme: skipped: " in audit(tmp_path, "--all").stdout
    shutil.copy(files / "cut.so", tmp_path)
    audit(tmp_path, status=2)


def test_an_operand_with_nothing_to_check_is_an_error(files, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "docs").mkdir()
    shutil.copy(files / "readme", tmp_path / "docs")
    run("ar", "rc", tmp_path / "foreign.a", files / "readme", files / "riscv.o")
    run("ar", "rc", tmp_path / "hollow.a")
    for name in ("empty", "docs/", "foreign.a", "hollow.a"):
        assert audit(name, files / "clean.so", cwd=tmp_path, status=2).stderr.startswith(f"elfvet: {name}: ")


def test_an_archive_of_foreign_code_says_so(files, tmp_path):
    run("ar", "rc", tmp_path / "foreign.a", files / "readme", files / "riscv.o")
    assert "riscv" in audit("foreign.a", cwd=tmp_path, status=2).stderr


def test_a_directory_named_twice_is_not_empty(files, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "link").symlink_to("lib")
    shutil.copy(files / "clean.so", tmp_path / "lib")
    assert audit_json("lib", "link", "./lib/", cwd=tmp_path, status=0)["totals"]["files"]["checked"] == 1


def test_a_file_named_twice_is_checked_once(files, tmp_path):
    (tmp_path / "link.so").symlink_to(files / "clean.so")
    report = audit_json(files / "clean.so", tmp_path / "link.so", status=0)
    assert [file["status"] for file in report["files"]] == ["checked", "skipped"]


def test_the_report_may_lie_in_the_audited_directory(files, tmp_path):
    shutil.copy(files / "clean.so", tmp_path)
    expected = audit(".", "--all", cwd=tmp_path).stdout
    audit(".", "--all", "-o", "report", cwd=tmp_path, status=0)
    assert (tmp_path / "report").read_text() == expected


def test_threads_never_change_the_report(files, tmp_path):
    names = ["clean.so", "gap.o", "many.so", "cut.so", "readme"]
    for number in range(150):
        shutil.copy(files / names[number % len(names)], tmp_path / f"{number:03}")
    library(
        tmp_path / "070-large", *(function(f"f{n}", mark=n) for n in range(300)), ".data\n.zero 5000000\n"
    )
    one, two, many = (audit(tmp_path, "--format", "json", "-j", jobs, status=2) for jobs in (1, 2, 7))
    assert (one.stdout, one.stderr) == (two.stdout, two.stderr) == (many.stdout, many.stderr)


def test_hostile_names_stay_text(tmp_path):
    path = library(tmp_path / os.fsdecode(b"a\x1b[2J\n\xff.so"), function("X[31m\u202eevil"))
    path.write_bytes(path.read_bytes().replace(b"X[31m", b"\x1b[31m"))
    text = audit(tmp_path).stdout
    assert (
        "a\\x1b[2J\\x0a\\xff.so:0x" in text
        and "in \\x1b[31m\\xe2\\x80\\xaeevil" in text
        and "\x1b" not in text
    )
    assert open_functions(audit_json(tmp_path)) == ["\x1b[31m\u202eevil"]


def test_colour_is_only_added(files):
    coloured = audit(files / "gap.so", "--color", "always").stdout
    assert "\x1b[" in coloured and re.sub("\x1b\\[[0-9;]*m", "", coloured) == audit(files / "gap.so").stdout


def test_names_and_lines_come_from_a_debug_folder(tmp_path):
    source = tmp_path / "source.s"
    source.write_text(function("protected", signed=True) + function("secret", hidden=True))
    line = source.read_text().rpartition("\nret\n")[0].count("\n") + 2
    run(
        CROSS + "gcc",
        "-march=armv8.3-a",
        "-g",
        "-shared",
        "-nostdlib",
        "-Wl,--build-id=0xabcdef",
        source,
        "-o",
        tmp_path / "full.so",
    )
    (tmp_path / "debug/.build-id/ab").mkdir(parents=True)
    run(CROSS + "objcopy", "--only-keep-debug", "full.so", "debug/.build-id/ab/cdef.debug", cwd=tmp_path)
    run(CROSS + "strip", "full.so", "-o", "bare.so", cwd=tmp_path)

    assert "(no symbol)" in audit("bare.so", cwd=tmp_path).stdout
    assert (
        f"  in secret ({source}:{line})\n" in audit("bare.so", "--debug-dir", "debug", cwd=tmp_path).stdout
    )
    (finding,) = open_findings(audit_json("bare.so", "--debug-dir", "debug", cwd=tmp_path))
    assert finding["witness"][0]["source"] == {"file": str(source), "line": line - 2}


def test_show_code_agrees_with_objdump(files):
    dump = run("llvm-objdump-22", "-d", "--no-show-raw-insn", files / "gap.so").stdout
    mnemonics = {
        int(address, 16): name for address, name in re.findall(r"^ +(\w+):\s+(\S+)", dump, re.MULTILINE)
    }
    (finding,) = open_findings(audit_json(files / "gap.so", "--show-code"))
    assert len(finding["code"]) >= 5
    for line in finding["code"]:
        assert line["text"].split()[0] == mnemonics[int(line["address"], 16)]
    text = audit(files / "gap.so", "--show-code").stdout
    assert f"> {finding['address']}: ret\n" in text and f"* {finding['witness'][0]['address']}: ldp " in text


def test_show_code_without_llvm_only_warns(files):
    environment = {**os.environ, "ELFVET_LIBLLVM": "no-such-library.so"}
    result = audit(files / "gap.so", files / "gap.o", "--show-code", env=environment, status=1)
    assert result.stdout == audit(files / "gap.so", files / "gap.o").stdout
    assert result.stderr.count("warning: --show-code") == 1


def test_without_a_selection_the_default_checks_run(files):
    assert {"pac-ret", "bti"} <= set(
        elfvet_json("audit", files / "clean.so", schema="audit")["files"][0]["checks"]
    )


def test_a_cause_counts_only_what_is_not_accepted(files, tmp_path):
    (tmp_path / "waivers").write_text("pac-ret * bad?? reviewed\npac-ret * bad0 reviewed\n")
    text = audit(files / "many.so", "--waivers", tmp_path / "waivers").stdout
    assert ": 9 errors in 9 functions, 14 suppressed [pac-ret]" in text and text.count(f"[{RULE}]") == 9
    (tmp_path / "waivers").write_text("pac-ret * * reviewed\n")
    assert "cause" not in audit("many.so", "--waivers", tmp_path / "waivers", cwd=files, status=0).stdout


def test_several_files_end_with_their_worst_causes(files):
    lines = audit("gap.so", "many.so", "plain.so", cwd=files).stdout.splitlines()
    worst, other, _ = lines[lines.index("worst causes:") + 1:]
    assert worst.startswith("  many.so: ") and worst.endswith(": 23 errors in 23 functions [pac-ret]")
    assert other.startswith("  gap.so: ")
