"""One program, with one unprotected function, in the many forms that users really have."""

import shutil

import pytest

from support.cases import audit_file, located
from support.tools import CLANG_AARCH64, CROSS, ROOT, elfvet, elfvet_json, run, symbol_addresses

SOURCE = ROOT / "tests" / "support" / "fixtures" / "forms.c"
RETURN = "pac-ret/unprotected-return"
START_FILES = {"_init", "_fini", "__do_global_dtors_aux"}

HARDENED = "-O2 -fstack-protector-strong -fstack-clash-protection"
STANDARD = f"{HARDENED} -mbranch-protection=standard"
SHARED = "-shared -fPIC -nostartfiles"
BARE = "-shared -fPIC -nostdlib"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
SHADOW_STACK = "-fsanitize=shadow-call-stack -ffixed-x18"
GCC, GXX = f"{CROSS}gcc", f"{CROSS}g++ -x c++"
CLANG = " ".join(CLANG_AARCH64) + " -fuse-ld=lld"
CLANGXX = f"{CLANG} --driver-mode=g++ -x c++"

COMPILED = {
    "pie": f"{GXX} {STANDARD} -g -freorder-blocks-and-partition",
    "nopie": f"{GXX} {STANDARD} -no-pie -fno-pie",
    "static": f"{GXX} {STANDARD} -static",
    "static-pie": f"{GXX} {STANDARD} -static-pie",
    "clang-pie": f"{CLANGXX} {STANDARD}",
    "shared.so": f"{GXX} {STANDARD} {SHARED} -g",
    "clang.so": f"{CLANGXX} {STANDARD} {SHARED}",
    "relr.so": f"{CLANGXX} {STANDARD} {SHARED} -Wl,-z,pack-relative-relocs -Wl,-Bsymbolic",
    "emit-relocs.so": f"{GXX} {STANDARD} {SHARED} -Wl,-q",
    "obj.o": f"{GXX} {STANDARD} -c",
    "funcsec.o": f"{GXX} {STANDARD} -ffunction-sections -c",
    "bigendian.so": f"{GCC} {STANDARD} -mbig-endian {BARE}",
    "ilp32.so": f"{GCC} {HARDENED} -mabi=ilp32 {BARE}",
    "bkey.so": f"{GXX} {HARDENED} -mbranch-protection=pac-ret+b-key+bti {SHARED}",
    "leaf.so": f"{GXX} {HARDENED} -mbranch-protection=pac-ret+leaf {SHARED}",
    "pc-hint.so": f"{CLANGXX} {HARDENED} -mbranch-protection=pac-ret+pc {SHARED}",
    "pc-v95.so": f"{CLANGXX} {HARDENED} -mbranch-protection=pac-ret+pc -march=armv9.5-a+pauth-lr {SHARED}",
    "retaa.so": f"{GXX} {STANDARD} -march=armv8.3-a {SHARED}",
    "pauthtest.so": f"{CLANG} --target=aarch64-linux-pauthtest -march=armv8.3-a {HARDENED} {BARE}",
    "Os.so": f"{GXX} {STANDARD} -Os {SHARED}",
    "Oz.so": f"{CLANGXX} {STANDARD} -Oz {SHARED}",
    "O0.so": f"{GXX} {STANDARD} -O0 {SHARED}",
    "clang-O0.so": f"{CLANGXX} {STANDARD} -O0 {SHARED}",
    "lto-llvm.o": f"{CLANGXX} {STANDARD} -flto -c",
    "lto-gcc.o": f"{GXX} {STANDARD} -flto -c",
    "lto-fat.o": f"{GXX} {STANDARD} -flto -ffat-lto-objects -c",
    "nounwind.so": f"{GCC} {STANDARD} {NO_TABLES} {SHARED}",
    "nounwind-hidden.so": f"{GCC} {STANDARD} {NO_TABLES} {SHARED} -fvisibility=hidden",
    "debugframe.so": f"{GCC} {STANDARD} {NO_TABLES} -g {SHARED}",
    "gcc-cold.so": f"{GXX} {STANDARD} -freorder-blocks-and-partition {SHARED}",
    "split.so": f"{CLANGXX} {STANDARD} -fsplit-machine-functions -mllvm -mfs-split-ehcode {SHARED}",
    "scs.so": f"{CLANG} {HARDENED} {SHADOW_STACK} {BARE}",
    "scs-pac.so": f"{CLANG} {STANDARD} {SHADOW_STACK} {BARE}",
    "nopac.so": f"{GXX} {HARDENED} {SHARED}",
    "x86-64.so": f"gcc {HARDENED} -fcf-protection {SHARED}",
}


@pytest.fixture(scope="session")
def form(tmp_path_factory):
    """Gives the path of a compiled form, which is built once."""
    folder = tmp_path_factory.mktemp("forms")

    def build(name):
        if not (folder / name).exists():
            run(COMPILED[name].split(), SOURCE, "-o", folder / name)
        return folder / name
    return build


def pac_ret(path, *options):
    return audit_file(path, "--checks", "pac-ret", *options)


def faults(report):
    return sorted((finding["rule"], finding["function"]) for finding in report["findings"])


def assert_all_checked(report):
    assert report["coverage"]["checked_bytes"] >= 0.995 * report["coverage"]["code_bytes"] > 0


@pytest.mark.parametrize("name", """shared.so clang.so relr.so emit-relocs.so obj.o funcsec.o bigendian.so
    bkey.so leaf.so pc-hint.so pc-v95.so retaa.so Os.so Oz.so O0.so clang-O0.so lto-fat.o nounwind.so
    debugframe.so gcc-cold.so split.so scs-pac.so""".split())
def test_the_one_fault_is_the_only_finding(form, name):
    report = pac_ret(form(name))
    assert faults(report) == [(RETURN, "bad_nopac")]
    assert_all_checked(report)


@pytest.mark.parametrize("name", "shared.so clang.so relr.so obj.o bigendian.so Oz.so O0.so".split())
def test_only_the_faulty_function_lacks_a_pad(form, name):
    assert faults(audit_file(form(name), "--checks", "bti")) == [("bti/missing-pad", "bad_nopac")]


def unsigned(path, functions):
    """Those without PACIASP, according to LLVM. Debian 13's own code has it, and 12's does not."""
    def code(function):
        return run("llvm-objdump-22", f"--disassemble-symbols={function}", path).stdout

    return {function for function in functions if "paciasp" not in code(function)}


@pytest.mark.parametrize("name", ["pie", "nopie", "clang-pie"])
def test_a_program_adds_its_start_files(form, name):
    expected = sorted((RETURN, function) for function in unsigned(form(name), START_FILES) | {"bad_nopac"})
    assert faults(pac_ret(form(name))) == expected


@pytest.mark.parametrize("name", ["static", "static-pie"])
def test_a_static_program_adds_its_libraries(form, name):
    report = pac_ret(form(name))
    functions = {function for _, function in faults(report)}
    assert functions & set(symbol_addresses(form("obj.o"))) == {"bad_nopac"}
    from_libraries = {"_IO_cleanup", "__cxa_begin_catch"}
    assert functions & from_libraries == unsigned(form(name), from_libraries)
    assert_all_checked(report)


@pytest.mark.parametrize("name, strip", [
    ("pie", "--strip-all"),
    ("pie", "--strip-sections"),
    ("nopie", "--strip-sections"),
    ("static", "--strip-all"),
    ("shared.so", "--strip-all"),
    ("relr.so", "--strip-sections"),
    ("nounwind-hidden.so", "--strip-all"),
    ("Oz.so", "--strip-all"),
])
def test_stripping_changes_no_finding(form, name, strip, tmp_path):
    objcopy = "llvm-objcopy-22" if strip == "--strip-sections" else CROSS + "objcopy"
    run(objcopy, strip, form(name), tmp_path / "stripped")
    report = audit_file(tmp_path / "stripped", "--checks", "pac-ret,bti")
    assert located(report) == located(audit_file(form(name), "--checks", "pac-ret,bti")) != set()
    assert_all_checked(report)


def test_an_objects_addresses_are_section_offsets(form):
    [finding] = pac_ret(form("funcsec.o"))["findings"]
    assert (finding["section"], finding["function_address"]) == (".text.bad_nopac", "0x0")


@pytest.mark.parametrize("flags", ["rcs", "rcsT"])
def test_each_member_of_an_archive_is_checked(form, flags, tmp_path):
    for name in ("obj.o", "funcsec.o"):
        shutil.copy(form(name), tmp_path)
    run(CROSS + "ar", flags, "lib.a", "obj.o", "funcsec.o", cwd=tmp_path)
    reports = elfvet_json("audit", "--checks", "pac-ret", tmp_path / "lib.a")["files"]
    assert [report["path"].split("!")[1] for report in reports] == ["obj.o", "funcsec.o"]
    assert [faults(report) for report in reports] == [[(RETURN, "bad_nopac")]] * 2


@pytest.mark.parametrize("kind", ["debuglink", "build-id", "minidebug", "zlib", "zstd"])
def test_debug_data_gives_names(form, kind, tmp_path):
    objcopy, program, debug = CROSS + "objcopy", tmp_path / "program", tmp_path / "pie.debug"
    run(objcopy, "--only-keep-debug", form("pie"), debug)
    if kind == "debuglink":
        run(objcopy, "--strip-all", f"--add-gnu-debuglink={debug}", form("pie"), program)
    elif kind == "build-id":
        build_id = pac_ret(form("pie"))["build_id"]
        (tmp_path / ".build-id" / build_id[:2]).mkdir(parents=True)
        debug.rename(tmp_path / ".build-id" / build_id[:2] / f"{build_id[2:]}.debug")
        run(objcopy, "--strip-all", form("pie"), program)
    elif kind == "minidebug":
        run("xz", debug)
        run(objcopy, "--strip-all", f"--add-section=.gnu_debugdata={debug}.xz", form("pie"), program)
    else:
        run(objcopy, f"--compress-debug-sections={kind}", form("pie"), program)
    assert faults(pac_ret(program, "--debug-dir", tmp_path)) == faults(pac_ret(form("pie")))


@pytest.mark.parametrize("name", ["link.so", "naïve 名前 v2.so"])
def test_links_and_unusual_names_work(form, name, tmp_path):
    (tmp_path / name).symlink_to(form("shared.so"))
    report = pac_ret(tmp_path / name)
    assert (report["path"], faults(report)) == (str(tmp_path / name), [(RETURN, "bad_nopac")])


def test_the_pauth_abi_signs_every_function(form):
    assert pac_ret(form("pauthtest.so"))["checks"]["pac-ret"] == "clean"


def test_pac_ret_does_not_apply_to_x86_64(form):
    assert audit_file(form("x86-64.so"))["checks"]["pac-ret"] == "not-applicable"


@pytest.mark.parametrize("name, has_shadow_stack", [("nopac.so", False), ("scs.so", True)])
def test_a_file_without_pac_ret_gets_one_note(form, name, has_shadow_stack):
    [note] = pac_ret(form(name))["findings"]
    assert (note["rule"], note["severity"]) == ("pac-ret/absent", "note")
    assert ("shadow call stack" in note["message"]) == has_shadow_stack
    required = pac_ret(form(name), "--require", "pac-ret")
    assert {(RETURN, "main"), (RETURN, "with_switch"), ("pac-ret/absent", None)} <= set(faults(required))
    assert {finding["severity"] for finding in required["findings"]} == {"error"}


@pytest.mark.parametrize("make, cause", [
    (lambda form, path: shutil.copy(form("ilp32.so"), path), "32-bit"),
    (lambda form, path: shutil.copy(form("lto-llvm.o"), path), "LLVM bitcode"),
    (lambda form, path: shutil.copy(form("lto-gcc.o"), path), "LTO bytecode"),
    (lambda form, path: run(CROSS + "objcopy", "--only-keep-debug", form("pie"), path),
     "debug information only"),
    (lambda form, path: shutil.copy(run(GCC, "-print-file-name=libc.so").stdout.strip(), path),
     "linker script"),
    (lambda form, path: path.symlink_to("gone.so"), "No such file"),
    (lambda form, path: path.touch(), "empty"),
    (lambda form, path: path.write_bytes(form("pie").read_bytes()[:-1000]), "truncated"),
    (lambda form, path: path.write_bytes(form("pie").read_bytes()[:4000]), "truncated"),
    (lambda form, path: run("clang-22", "--target=riscv64", "-c", SOURCE, "-o", path),
     "another machine (riscv"),
])
def test_a_file_with_nothing_to_check_is_named_and_the_run_goes_on(form, make, cause, tmp_path):
    make(form, tmp_path / "input")
    result = elfvet("audit", "--checks", "pac-ret", tmp_path / "input", form("shared.so"), status=2)
    assert f"{tmp_path / 'input'}: " in result.stderr and cause in result.stderr
    assert "bad_nopac" in result.stdout


def test_a_damaged_fde_loses_no_finding(form, tmp_path):
    run(CROSS + "objcopy", "-O", "binary", "-j", ".eh_frame", form("shared.so"), tmp_path / "eh_frame")
    table, data = (tmp_path / "eh_frame").read_bytes(), bytearray(form("shared.so").read_bytes())
    first_fde = data.index(table) + 4 + int.from_bytes(table[:4], "little")
    data[first_fde + 4:first_fde + 8] = b"\xff\xff\xff\x7f"
    (tmp_path / "damaged.so").write_bytes(data)
    assert faults(pac_ret(tmp_path / "damaged.so")) == [(RETURN, "bad_nopac")]


@pytest.mark.parametrize("flags", [[], ["-R", ".eh_frame", "-R", ".eh_frame_hdr"]])
def test_the_number_of_threads_changes_nothing(form, flags, tmp_path):
    run(CROSS + "strip", flags, form("static"), "-o", tmp_path / "static")
    results = [elfvet("audit", "--format=json", f"-j{jobs}", tmp_path / "static") for jobs in (1, 2, 7)]
    assert len({result.stdout for result in results}) == 1
