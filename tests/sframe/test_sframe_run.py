"""Rewritten programs run, also after strip, and the library walks their stacks as libgcc does."""

import re
import shutil

import pytest

from support.profilers import FIXTURES, LLD
from support.rewrites import sections
from support.sframe import add_sframe, findings
from support.tools import elfvet, run, symbol_addresses


def build_parts(target):
    """Gives the C library and one other library tables."""
    folder = target.folder
    run(target.compile, "-c", FIXTURES / "walk.c", FIXTURES / "library.c", cwd=folder)
    run(target.compile, "-shared", "library.o", "-o", "plain-library.so", cwd=folder)
    libc = run(target.compile, "-print-file-name=libc.so.6").stdout.strip()
    for original, name in [(libc, "libc.so.6"), (folder / "plain-library.so", "libwalked.so")]:
        elfvet("sframe", "add", original, "-o", folder / name, status=0)
        run(target.strip, folder / name)


def link_walk(target, output, *flags):
    folder = target.folder
    if not (folder / "libwalked.so").exists():
        build_parts(target)
    is_static = any(flag.startswith("-static") for flag in flags)
    library = [folder / "library.o"] if is_static else ["-L", folder, "-lwalked", f"-Wl,-rpath,{folder}"]
    run(target.compile, *flags, folder / "walk.o", target.reader, library, "-o", output)
    return output


def assert_walks_like_libgcc(target, program, table="sframe"):
    *traces, wild, own = (line.split(": ") for line in run(target.runner, program).stdout.splitlines())
    assert [trace[0] for trace in traces] == ["plain", "plain", "handler", "context", "handler", "context"]
    for _, depth, end, verdict in traces:
        assert (end, verdict) == ("outermost frame", "equal") and int(depth) >= 10
    assert wild == ["wild", "1", "unreadable memory"]
    assert own == ["own table", table]


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout)[1]


@pytest.mark.parametrize("linker", [[], LLD], ids=["bfd", "lld"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static", "-static-pie"])
def test_rewritten_program(tmp_path, target, kind, linker):
    original = link_walk(target, tmp_path / "walk", kind, "-Wl,--build-id", *linker)
    assert_walks_like_libgcc(target, original, table="none")
    copy, _ = add_sframe(original)
    assert_walks_like_libgcc(target, copy)
    assert build_id(copy) == build_id(original)

    # llvm-strip refuses the static programs of GNU ld, rewritten or not.
    for strip in [target.strip, *(["llvm-strip-22"] if linker or kind != "-static" else [])]:
        assert run(strip, copy, "-o", tmp_path / "stripped").stderr == ""
        assert_walks_like_libgcc(target, tmp_path / "stripped")
    assert findings(tmp_path / "stripped") == []


def test_version_2_passes_a_signal_trampoline_that_has_no_row(tmp_path, aarch64):
    assert_walks_like_libgcc(aarch64, add_sframe(link_walk(aarch64, tmp_path / "walk", "-static"), 2)[0])


@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_program_without_section_headers(tmp_path, aarch64, kind):
    run("llvm-objcopy-22", "--strip-sections", link_walk(aarch64, tmp_path / "walk", kind))
    assert_walks_like_libgcc(aarch64, add_sframe(tmp_path / "walk")[0])


def test_note_that_may_hold_relative_offsets_stays_put(tmp_path, x86_64):
    (tmp_path / "note.s").write_text('.section .note.own,"a",@note\n.balign 4\nown_note: .long 4, 4, 1\n'
                                     '.asciz "Own"\n.long main - .\n.section .note.GNU-stack,"",@progbits\n')
    original = link_walk(x86_64, tmp_path / "walk", str(tmp_path / "note.s"))
    result = elfvet("sframe", "add", original, "-o", tmp_path / "copy", status=0)
    assert "program headers had to move" in result.stderr
    assert symbol_addresses(tmp_path / "copy") == symbol_addresses(original)
    assert_walks_like_libgcc(x86_64, tmp_path / "copy")


def test_symbols_follow_the_sections_that_move(tmp_path, x86_64):
    """Every linker puts .interp close to the program headers. Some put the ABI tag there too."""
    (tmp_path / "label.s").write_text('.section .interp,"a"\nin_interp: .byte 0\n'
                                      '.section .note.GNU-stack,"",@progbits\n')
    original = link_walk(x86_64, tmp_path / "walk", str(tmp_path / "label.s"))
    copy, _ = add_sframe(original)
    before, after = symbol_addresses(original), symbol_addresses(copy)
    old, new = sections(original), sections(copy)
    moved = {symbol: before[symbol] + new[section].address - old[section].address
             for symbol, section in [("in_interp", ".interp"), ("__abi_tag", ".note.ABI-tag")]}
    assert after == {**before, **moved} != before


def test_rewritten_loader_runs(tmp_path, x86_64):
    shutil.copy("/lib64/ld-linux-x86-64.so.2", tmp_path / "ld.so")
    loader, _ = add_sframe(tmp_path / "ld.so")
    program = link_walk(x86_64, tmp_path / "walk", f"-Wl,--dynamic-linker={loader}")
    assert_walks_like_libgcc(x86_64, add_sframe(program)[0])
