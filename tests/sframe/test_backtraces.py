"""Backtraces of programs that have no SFrame: by .eh_frame, by guesses, and while modules come and go."""

import pytest

from support.profilers import FIXTURES, LLD
from support.sframe import add_sframe
from support.tools import ROOT, TEST_BUILD, run

NO_TABLES = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
COMPLETE = "interrupt static through_plugin main / outermost frame / outermost frame"


def link(target, name, output, *flags):
    run(target.compile, FIXTURES / name, target.reader, *flags, "-o", output)
    return output


def plugin(target, output, *flags, frame_size=40):
    run(target.compile, "-shared", f"-DFRAME_SIZE={frame_size}", *flags, FIXTURES / "plugin.c", "-o", output)
    return output


def walk_through(target, *plugins, mode="update"):
    host = target.folder / "host"
    if not host.exists():
        link(target, "host.c", host, "-rdynamic")
    return run(target.runner, host, mode, *plugins).stdout.splitlines()


def test_every_sample_is_complete_and_agrees_with_libgcc(tmp_path, target):
    """Through lazy binding, the PLT, the vDSO and rows that SFrame cannot express."""
    program = link(target, "sampled.c", tmp_path / "sampled", FIXTURES / "odd_frames.S", "-Wl,-z,lazy")
    samples, cut_short, in_vdso = map(int, run(target.runner, program).stdout.split())
    assert samples >= 500 and cut_short < samples / 2
    assert in_vdso or target.runner  # QEMU may have no vDSO


@pytest.mark.parametrize("binding", ["-Wl,-z,now", "-Wl,-z,lazy"])
def test_plt_without_a_table(tmp_path, x86_64, binding):
    program = link(x86_64, "sampled.c", tmp_path / "sampled", FIXTURES / "odd_frames.S", binding, *LLD)
    samples, cut_short, _ = map(int, run(program).stdout.split())
    assert 0 < cut_short < samples / 100


def test_first_plt_entry_has_a_frame(tmp_path, aarch64):
    program = link(aarch64, "lazy_plt.c", tmp_path / "lazy", "-rdynamic")
    trace = run(aarch64.runner, program).stdout
    assert trace == "first_entry main __libc_start_main _start / outermost frame\n"


@pytest.mark.parametrize("mode", ["update", "no-update"])
def test_module_that_takes_the_place_of_another(tmp_path, target, mode):
    plugins = [plugin(target, tmp_path / f"{size}.so", frame_size=size) for size in (200, 400)]
    assert walk_through(target, *plugins, mode=mode) == [COMPLETE] * 2


def test_module_without_an_index(tmp_path, target):
    assert walk_through(target, plugin(target, tmp_path / "plugin.so", "-Wl,--no-eh-frame-hdr")) == [COMPLETE]


def test_module_with_only_sframe(tmp_path, target):
    original = plugin(target, tmp_path / "plugin.so", *NO_TABLES, "-g", "-fomit-frame-pointer")
    assert walk_through(target, add_sframe(original)[0]) == [COMPLETE]
    assert walk_through(target, original) != [COMPLETE]


def test_frame_pointers_are_followed_and_marked(tmp_path, target):
    untabled = plugin(target, tmp_path / "plugin.so", *NO_TABLES, "-fno-omit-frame-pointer")
    assert walk_through(target, untabled) == ["interrupt static through_plugin? main? / outermost frame / "
                                              "a frame was guessed from the frame pointer"]


def test_nothing_is_guessed_from_a_register_that_is_no_frame_pointer(tmp_path, x86_64):
    (tmp_path / "plugin.s").write_text("""
        .globl through_plugin
        .type through_plugin, @function
        through_plugin: push %rbp; push %rdi; push %rdi; mov %rsp, %rbp; call *%rdi
        add $16, %rsp; pop %rbp; ret
        .size through_plugin, . - through_plugin
        .section .note.GNU-stack, "", @progbits
    """)
    run(x86_64.compile, "-shared", tmp_path / "plugin.s", "-o", tmp_path / "plugin.so")
    assert walk_through(x86_64, tmp_path / "plugin.so") == [
        "interrupt through_plugin / no row for this address / no row for this address"]


def test_stacks_of_each_kind(tmp_path, target):
    program = link(target, "stacks.c", tmp_path / "stacks", "-Wl,--wrap=syscall,-z,now")
    *lines, stack_needed = run(target.runner, program).stdout.splitlines()
    walks = {kind: (int(depth), end, int(calls))
             for kind, depth, end, calls in (line.split(": ") for line in lines)}
    depth, _, calls = walks.pop("coroutine")
    assert depth > 11 and calls > 0
    assert {kind: (depth > 13, end, calls) for kind, (depth, end, calls) in walks.items()} == {
        kind: (True, "outermost frame", 0) for kind in ["signal stack", "main", "thread", "main again"]}
    assert 1000 < int(stack_needed) <= 4096


def test_threads_sample_while_others_load_and_unload(tmp_path, x86_64):
    """With the sanitizers. `make bench BENCH=backtrace` runs it for longer, and with ThreadSanitizer too."""
    plugins = [plugin(x86_64, tmp_path / f"{size}.so", frame_size=size) for size in (200, 400, 600)]
    run("gcc", "-O1", "-fsanitize=address,undefined", "-I", ROOT / "include", FIXTURES / "churn.c",
        TEST_BUILD / "src/sframe/libelfvet-sframe.a", "-o", tmp_path / "churn")
    counts = run(tmp_path / "churn", 100, add_sframe(plugins[0])[0], plugins[1:]).stdout
    checked, sampled, forged = map(int, counts.split())
    assert checked == 300 and sampled and forged
