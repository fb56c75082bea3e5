"""The example profiler, on programs that were not prepared for it."""

import os
import re
from collections import Counter

import pytest

from support.profilers import FIXTURES
from support.tools import ROOT, run


@pytest.fixture(scope="module")
def profiler(x86_64):
    sources = list((ROOT / "examples" / "profiler").glob("*.c"))
    run(x86_64.compile, "-shared", sources, x86_64.reader, "-o", x86_64.folder / "profiler.so")
    return x86_64.folder / "profiler.so"


def profile(profiler, folder, *command):
    run(*command, cwd=folder, env={**os.environ, "LD_PRELOAD": str(profiler), "PROFILE": "profile"})
    counts = Counter()
    for line in (folder / "profile").read_text().splitlines():
        stack, count = re.fullmatch(r"((?:[^;]+;)*[^;]+) (\d+)", line).groups()
        counts[stack] += int(count)
    return counts


def test_program_that_a_script_runs(tmp_path, profiler):
    run("gcc", "-O2", FIXTURES / "busy.c", "-o", tmp_path / "busy")
    counts = profile(profiler, tmp_path, "sh", "-c", "exec ./busy")
    stack, count = counts.most_common(1)[0]
    assert re.fullmatch("_start;__libc_start_main;[^;]+;main;outer;inner", stack)
    assert count > counts.total() / 2


def test_threads_children_and_plugins(tmp_path, profiler):
    run("gcc", "-O2", "-fPIC", "-shared", "-DFRAME_SIZE=8", "-fno-asynchronous-unwind-tables",
        "-fno-omit-frame-pointer", FIXTURES / "plugin.c", "-o", tmp_path / "plugin.so")
    run("g++", "-O1", FIXTURES / "family.cc", "-Wl,--enable-new-dtags,-rpath,$ORIGIN",
        "-o", tmp_path / "family")
    stacks = [stack for stack in profile(profiler, tmp_path, "./family")
              if not stack.startswith("[incomplete]")]
    for ending in [";work::in_thread()", ";main;work::in_child()",
                   ";main;[guessed];through_plugin;[guessed];second;work::in_plugin()"]:
        assert any(stack.endswith(ending) for stack in stacks), stacks
