"""What `kernels`, `diff` and `disasm` say of the code itself: its size, its changes and its calls."""

import functools
import re

import pytest

from support.assembler import assemble
from support.gpu import FIXTURES, HIP, write_bundles
from support.tools import elfvet, elfvet_json, run

# One for each way to compute an address. The last is not linked.
BUILDS = ["gfx700", "gfx90a", "gfx1030", "gfx1201", "gfx1250", "gfx1100 unlinked"]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calls")

    @functools.cache
    def build(name, *flags):
        path = folder / " ".join([name, *flags])
        target = name.split()[0]
        unlinked = "unlinked" in name
        run(HIP, f"--offload-arch={target}", "--offload-device-only", "--no-gpu-bundle-output", *flags,
            "-S" if unlinked else "-c", FIXTURES / "calls.hip", "-o", path)
        if unlinked:
            assemble(path, path.read_text(), "amdgcn-amd-amdhsa", [f"-mcpu={target}"])
        return path

    return build


def test_sizes_equal_the_symbols(calls):
    path = calls("gfx90a")
    symbols = re.findall(r"(\d+) FUNC .* (\w+)$", run("llvm-readelf-22", "-s", path).stdout, re.MULTILINE)
    [file] = elfvet_json("gpu", "kernels", path, "--functions", schema="gpu-kernels")["files"]
    assert [kernel["name"] for kernel in file["kernels"]] == ["direct", "either", "indirect", "alone"]
    rows = file["kernels"] + file["functions"]
    assert {(str(row["code_size"]), row["name"]) for row in rows} == set(symbols)

    [by_size] = elfvet_json("gpu", "kernels", path, "--sort", "size")["files"]
    sizes = [row["code_size"] for row in by_size["kernels"]]
    assert sizes == sorted((kernel["code_size"] for kernel in file["kernels"]), reverse=True)
    text = elfvet("gpu", "kernels", path).stdout
    assert text.endswith(" in 5 device functions, which --functions lists\n") and "leaf" not in text
    assert " leaf\n" in elfvet("gpu", "kernels", path, "--functions").stdout


def test_a_symbol_without_a_size_ends_before_its_padding(built):
    kernels = elfvet_json("gpu", "kernels", built / "handwritten.co")["files"][0]["kernels"]
    assert [kernel["code_size"] for kernel in kernels] == [20, 20]


def changes(old, new, *options):
    report = elfvet_json("gpu", "diff", old, new, *options, schema="gpu-diff")
    return {each["name"]: (each["change"], each["instructions_changed"], each["callees_changed"])
            for each in report["changes"]}


OWN = ("changed", True, False)
CALLEES = ("changed", False, True)


@pytest.mark.parametrize("build", BUILDS)
def test_moved_code_is_no_change_but_a_changed_callee_is(calls, build):
    found = changes(calls(build), calls(build, "-DMOVED", "-DENTRY=6"))
    assert found == {"padding": ("added", False, False), "indirect": CALLEES}


@pytest.mark.parametrize("macro, expected", [
    ("LONGER", {"alone": OWN}),
    ("LEAF=4", {"direct": CALLEES, "either": CALLEES, "leaf": OWN}),
    ("CALLEE=other", {"direct": OWN}),
])
def test_changed_instructions(calls, macro, expected):
    assert changes(calls("gfx90a"), calls("gfx90a", f"-D{macro}"), "--functions") == expected


def test_changes_in_text_and_among_copies(calls, tmp_path):
    old, new = calls("gfx90a"), calls("gfx90a", "-DLONGER")
    text = elfvet("gpu", "diff", old, new, status=1).stdout
    sizes = re.search(r"changed gfx90a: alone\n +code bytes (\d+) -> (\d+)\n", text)
    assert int(sizes[2]) - int(sizes[1]) == 200
    elfvet("gpu", "diff", old, new, "--only", "worse,removed", status=0)

    def library(name, *paths):
        return write_bundles(tmp_path / name, *({"gfx90a": path.read_bytes()} for path in paths))

    assert changes(library("one", old, new), library("two", new, old, old)) == {}
    assert changes(library("one", old, new), library("two", new, new)) == {"alone": OWN}


@pytest.mark.parametrize("symbols", [
    ".type alias, @function\n.type k, @function\n.globl alias\nalias:\n", ""], ids=["alias", "no type"])
@pytest.mark.parametrize("is_linked", [False, True])
def test_a_kernel_without_a_function_symbol_of_its_own(tmp_path, symbols, is_linked):
    for value in "12":
        source = f""".globl k\n.p2align 8\n{symbols}k:\ns_mov_b32 s0, {value}\ns_endpgm\n.rodata\n.p2align 6
            .amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel\n"""
        assemble(tmp_path / value, source, "amdgcn-amd-amdhsa", ["-mcpu=gfx906"])
        if is_linked:
            run("ld.lld-22", "-shared", tmp_path / value, "-o", tmp_path / value)
    assert changes(tmp_path / "1", tmp_path / "2") == {"k": OWN}


def instructions(path, name):
    report = elfvet_json("gpu", "disasm", path, "--kernel", name, schema="gpu-disasm", status=0)
    return report["files"][0]["functions"][0]["instructions"]


def callees(path, name):
    return [each.get("calls") for each in instructions(path, name) if each["text"].startswith("s_swap")]


@pytest.mark.parametrize("build", BUILDS[1:])  # LLVM disassembles nothing before gfx8
def test_calls_are_named(calls, build):
    assert callees(calls(build), "direct") == ["middle"]


def test_a_call_with_several_targets_gets_no_name(calls, tmp_path):
    assert callees(calls("gfx90a"), "indirect") == [None]
    assert callees(calls("gfx90a"), "either") == ["middle", "other"]
    assert {each.get("refers_to") for each in instructions(calls("gfx90a"), "leaf")} == {"weights", None}

    def address(name):
        return f"""s_getpc_b64 s[4:5]
            s_add_u32 s4, s4, {name}@rel32@lo+4
            s_addc_u32 s5, s5, {name}@rel32@hi+12\n"""

    call = "s_swappc_b64 s[30:31], s[4:5]\n"
    source = f""".type f, @function\nf:\n{address("one")}{call}again:\n{call}{address("two")}{call}
        s_cbranch_scc0 again\ns_mov_b32 s5, 0\n{call}s_endpgm\n"""
    assemble(tmp_path / "k.o", source, "amdgcn-amd-amdhsa", ["-mcpu=gfx90a"])
    assert callees(tmp_path / "k.o", "f") == ["one", None, "two", None]


def test_source_lines_equal_llvms(calls):
    path = calls("gfx90a", "-g")
    found = instructions(path, "middle")
    expected = run("llvm-addr2line-22", "-e", path, [each["address"] for each in found]).stdout.split()
    assert [f"{each['source']['file']}:{each['source']['line']}" if "source" in each else None
            for each in found] == [None if line.endswith((":0", ":?")) else line for line in expected]
    text = elfvet("gpu", "disasm", path, "--kernel", "middle").stdout
    assert f"\n; {expected[0]}\n" in text and re.search(r"s_swappc_b64 .* <leaf>\n", text)


@pytest.mark.parametrize("command", ["kernels", "diff", "disasm"])
def test_the_hint_for_a_kernel_is_true(calls, command):
    paths = [calls("gfx90a")] * (2 if command == "diff" else 1)

    def hint(*options):
        return elfvet("gpu", command, *paths, "--kernel", *options, status=2).stderr

    assert "'*irec*' would match" in hint("irec")
    elfvet("gpu", command, *paths, "--kernel", "*irec*", status=0)
    assert "would match" not in hint("absent")
    assert "for the chosen targets" in hint("absent", "--arch", "gfx90a")
    if command != "disasm":
        assert "would match" not in hint("eaf")
        assert "add --functions" in hint("leaf")
        elfvet("gpu", command, *paths, "--kernel", "leaf", "--functions", status=0)
