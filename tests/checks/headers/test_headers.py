"""The checks of headers on other machines and C libraries, on damaged files, and in a gate."""

import pytest

from support.linked import ANDROID_NOTE, PT_DYNAMIC, PT_LOAD, START, library, link, patch_segment
from support.tools import elfvet, elfvet_json, run

CALLER = "int puts(const char *); int f(void) { return puts(\"\") + 1; }"
HEADER_CHECKS = "nx,pie,relro,fortify,search-path,page-size"
TARGETS = ["i386-linux-gnu", "armv7-linux-gnueabihf", "powerpc-linux-gnu", "powerpc64le-linux-gnu",
           "riscv64-linux-gnu", "s390x-linux-gnu", "aarch64_be-linux-gnu", "x86_64-linux-gnux32"]


def audit(path, check, *options):
    """The check's status, and the names of the rules that were broken."""
    [report] = elfvet_json("audit", path, "--checks", check, *options, schema="audit")["files"]
    return report["checks"][check], [finding["rule"].split("/")[1] for finding in report["findings"]]


def gcc(folder, source, *options, compiler="gcc"):
    run(compiler, "-w", *options, "-x", "c", "-", "-o", folder / "a.out", input=source)
    return folder / "a.out"


@pytest.fixture
def foreign(tmp_path):
    return library(tmp_path / "dist/libforeign.so", "-z", "execstack", target="riscv64-linux-gnu")


@pytest.mark.parametrize("target", TARGETS)
def test_slots_and_paths_are_read_in_every_class_and_byte_order(tmp_path, target):
    common = ["-z", "common-page-size=65536"]
    good = library(tmp_path / "good.so", common, "-z", "now", source=CALLER, target=target)
    bad = library(tmp_path / "bad.so", common, "-z", "execstack", "-Wl,-rpath,.", source=CALLER,
                  target=target)
    reports = elfvet_json("audit", "--checks", HEADER_CHECKS, good, bad, status=0)["files"]
    assert [[finding["rule"] for finding in report["findings"]] for report in reports] == [
        [], ["nx/executable-stack", "relro/partial", "search-path/insecure"]]


def test_mips_calls_through_a_table_that_stays_writable(tmp_path):
    path = library(tmp_path / "a.so", "-z", "now", source=CALLER + "void *const p = f;",
                   target="mips64el-linux-gnuabi64")
    assert "partial" in audit(path, "relro")[1]


def test_an_unknown_default_stack_is_not_clean(tmp_path):
    path = library(tmp_path / "a.so", "-z", "nognustack", target="loongarch64-linux-gnu")
    assert audit(path, "nx") == ("incomplete", [])


def test_code_without_a_decoder_is_named_and_not_counted(foreign):
    [report] = elfvet_json("audit", foreign, "--min-coverage", "100", status=0)["files"]
    assert {finding["rule"] for finding in report["findings"]} == {"nx/executable-stack", "gate/unaudited"}
    assert (report["machine"], report["checks"]["stack-clash"]) == ("riscv", "not-applicable")
    assert "no code checked" in elfvet("audit", foreign, "--strict", status=1).stdout


def test_a_gate_on_code_alone_still_passes_over_other_machines(foreign):
    elfvet("audit", "--require", "pac-ret", foreign, status=2)
    elfvet("audit", "--require", "pac-ret", foreign.parent, status=2)
    library(foreign.parent / "libnative.so", "-mbranch-protection=standard", source=CALLER)
    elfvet("audit", "--require", "pac-ret", foreign.parent, status=0)
    elfvet("audit", "--require", "pac-ret,nx", foreign.parent, status=1)


def test_a_library_of_data_is_judged_and_is_no_unaudited_code(tmp_path):
    path = library(tmp_path / "data.so", "-z", "execstack", source="int table[9] = {1};")
    assert audit(path, "nx") == ("absent", ["executable-stack"])
    elfvet("audit", "--strict", path, status=0)
    elfvet("audit", path, "--format", "json", "-o", tmp_path / "report.json", status=0)
    elfvet("merge", "--strict", tmp_path / "report.json", status=0)


def test_losing_a_protection_fails_against_a_baseline(tmp_path):
    path = library(tmp_path / "a.so")
    elfvet("audit", path, "--format", "json", "-o", tmp_path / "old.json", status=0)
    library(path, "-z", "execstack")
    assert "used nx in the baseline" in elfvet("audit", path, "--baseline", tmp_path / "old.json",
                                               status=1).stdout


@pytest.mark.parametrize("field, value", [("file_size", 0), ("offset", 0), ("address", 1 << 40)])
def test_a_damaged_dynamic_segment_is_never_clean(tmp_path, field, value):
    path = library(tmp_path / "a.so", "-Wl,-rpath,/tmp", target="x86_64-linux-gnu")
    patch_segment(path, PT_DYNAMIC, field, value)
    for check in ("nx", "relro", "fortify", "search-path"):
        assert audit(path, check)[0] in ("incomplete", "findings")


def test_static_programs(tmp_path):
    main = "int main(void) { return 0; }"
    assert audit(gcc(tmp_path, main, "-static-pie"), "relro") == ("findings", ["partial"])
    data = bytearray(gcc(tmp_path, main, "-static").read_bytes())
    data[40:48], data[60:64] = bytes(8), bytes(4)  # the place and the number of the section headers
    (tmp_path / "a.out").write_bytes(data)
    assert audit(tmp_path / "a.out", "relro") == ("incomplete", [])
    without_glibc = link(tmp_path / "bare", "-static-pie", target="x86_64-linux-gnu")
    assert audit(without_glibc, "relro") == ("incomplete", [])


def test_a_page_size_decides_whether_relro_is_short(tmp_path):
    path = library(tmp_path / "a.so")
    assert audit(path, "relro", "--page-size", "4096") == ("clean", [])
    assert "[relro/short]" in elfvet("audit", path, "--page-size", "65536", status=1).stdout
    elfvet("audit", library(path, "-z", "common-page-size=65536"), "--page-size", "65536", status=0)


def test_an_offset_must_agree_with_its_address(tmp_path):
    path = library(tmp_path / "a.so")
    patch_segment(path, PT_LOAD, "address", 4096)
    assert "differ within a page" in elfvet("audit", path, "--checks", "pie", "--page-size", "16384",
                                            status=1).stdout


def test_android_rounds_relro_up(tmp_path):
    source = ANDROID_NOTE + START + "int data = 1;"
    apart = library(tmp_path / "apart.so", source=source)
    assert audit(apart, "relro") == audit(apart, "page-size", "--page-size", "16384") == ("clean", [])
    (tmp_path / "close.ld").write_text(
        "SECTIONS { . = SIZEOF_HEADERS; .text : { *(.text) } . = ALIGN(0x10000); .dynamic : { *(.dynamic) }"
        " . = ALIGN(0x1000); .data : { *(.data) } }")
    close = library(tmp_path / "close.so", "-T", tmp_path / "close.ld", source=source)
    assert "Android makes the data" in elfvet("audit", close, "--page-size", "16384", status=1).stdout


@pytest.mark.parametrize("size", ["0", "5000", "16k", "2048"])
def test_a_bad_page_size(foreign, size):
    assert "--page-size" in elfvet("audit", foreign, "--page-size", size, status=2).stderr


@pytest.mark.parametrize("path, is_insecure", [
    ("$ORIGINAL", True), ("$LIB/x", True), ("${ORIGIN", True), ("//var/./tmp", True), ("/../dev/shm/x", True),
    ("/opt/x/build/lib", True), ("/tmpfs", False), ("/tmp/../usr/lib", False), ("/usr/$LIB", False),
    ("$ORIGIN/../x.libs", False), ("/usr/lib/x/build", False), ("/opt/lib", False),
])
def test_search_paths(tmp_path, path, is_insecure):
    assert audit(library(tmp_path / "a.so", f"-Wl,-rpath,{path}"),
                 "search-path")[1] == ["insecure"] * is_insecure


def test_a_needed_path_is_judged_and_shown_as_text(tmp_path):
    needed = link(tmp_path / "needed.so", "-shared", "-Wl,-soname,out/\x1b[2Jlib.so")
    text = elfvet("audit", library(tmp_path / "a.so", needed), status=0).stdout
    assert "needed library 'out/\\x1b[2Jlib.so' is relative" in text


@pytest.mark.parametrize("compiler", ["gcc", "aarch64-linux-gnu-gcc"])
@pytest.mark.parametrize("body, status", [
    ("char b[16]; strcpy(b, v[0]); return puts(b);", "absent"),
    ("static char b[16]; strcpy(b, v[0]); return puts(b);", "absent"),
    ("strcpy(v[1], v[0]); return puts(v[1]);", "not-applicable"),
])
def test_a_plain_copy_tells_only_if_its_target_has_a_known_size(tmp_path, compiler, body, status):
    source = f"#include <stdio.h>\n#include <string.h>\nint main(int n, char **v) {{ {body} }}"
    assert audit(gcc(tmp_path, source, "-O2", compiler=compiler), "fortify", "--require",
                 "fortify")[0] == status
    fortified = gcc(tmp_path, source, "-O2", "-D_FORTIFY_SOURCE=2", compiler=compiler)
    assert audit(fortified, "fortify", "--require", "fortify")[1] == []


@pytest.mark.parametrize("target, own", [
    ("aarch64-linux-gnu", {"pac-ret", "bti", "gcs"}), ("x86_64-linux-gnu", {"ibt", "shstk"}),
    ("i386-linux-gnu", set()),
])
def test_require_all_demands_the_protections_of_the_machine(tmp_path, target, own):
    path = link(tmp_path / "a.out", "-static", "-z", "execstack", target=target,
                source="__attribute__((weak)) int g(void) { return 1; } int _start(void) { return g() + 1; }")
    [report] = elfvet_json("audit", "--require", "all", path, status=1)["files"]
    failed = {finding["rule"].split("/")[0] for finding in report["findings"]
              if finding["severity"] == "error"}
    assert failed == own | {"nx", "pie"}
    assert report["checks"]["pauth"] == "not-applicable"


def test_several_files_end_with_a_table(tmp_path):
    library(tmp_path / "good.so", "-z", "now", source=CALLER, target="x86_64-linux-gnu")
    library(tmp_path / "lazy.so", "-z", "execstack", source=CALLER, target="i386-linux-gnu")
    command = ["audit", "--checks", "nx,relro,bti,unwind", "good.so"]
    *_, header, good, lazy, total = elfvet(*command, "lazy.so", cwd=tmp_path).stdout.splitlines()
    assert [header, good, lazy] == [
        "unwind nx   relro   file",
        "yes    yes  yes     good.so",
        "-      no   partial lazy.so",
    ]
    assert total.startswith("total: 2 files")
    assert header not in elfvet(*command, cwd=tmp_path).stdout
