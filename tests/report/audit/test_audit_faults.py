"""A full disk, a closed pipe, an interrupt and too little memory; and the progress bar."""

import os
import pty
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.gaps import audit, audit_json, function, library
from support.tools import ELFVET, ROOT, elfvet, run


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """Its report, and the errors about its damaged files, are each longer than a pipe holds."""
    folder = tmp_path_factory.mktemp("tree")
    library(folder / "a.so", *(function(f"f{n}", exits=10) for n in range(100)))
    for number in range(500):
        (folder / f"b{number:0200}").write_bytes(b"\x7fELF")
    return folder


def start_audit(*arguments, **options):
    return subprocess.Popen([ELFVET, "audit", "--checks", "pac-ret", "-j1", *arguments], **options)


@pytest.mark.parametrize("form", ["text", "json", "sarif", "html"])
def test_a_full_disk_leaves_the_old_report(tree, tmp_path, form):
    (tmp_path / "report").write_text("old")
    result = audit(
        tree / "a.so",
        "--all",
        "--format",
        form,
        "-o",
        tmp_path / "report",
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert result.stderr.endswith("report: cannot write: File too large\n")
    assert os.listdir(tmp_path) == ["report"] and (tmp_path / "report").read_text() == "old"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_leaves_no_file(tree, tmp_path, stop):
    with start_audit(
        tree,
        "--format",
        "json",
        "-o",
        tmp_path / "report",
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stderr.readline()
        assert Path(f"/proc/{process.pid}/fd/3").readlink().parent == tmp_path
        process.send_signal(stop)
        assert process.wait() == -stop
    assert os.listdir(tmp_path) == []


def test_a_closed_pipe_ends_the_run_quietly(tree):
    with start_audit(tree, "--all", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b"" and process.wait() == -signal.SIGPIPE


def test_a_file_that_memory_does_not_suffice_for_fails_alone(tmp_path):
    huge = (
        ".text\n.globl f\n.type f, %function\nf:\n.rept 300000\nadd x0, x0, 1\n.endr\nret\n.size f, . - f\n"
    )
    shutil.copy(library(tmp_path / "a.so", function("f")), tmp_path / "c.so")
    library(tmp_path / "b.so", huge)
    # The sanitizer's shadow memory rules out ulimit -v.
    limits = ":allocator_may_return_null=1:max_allocation_size_mb=2"
    environment = {**os.environ, "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + limits}
    files = audit_json(tmp_path, env=environment, status=2)["files"]
    assert [file.get("message") for file in files] == [None, "out of memory", None]


def test_a_long_run_shows_progress_on_a_terminal(tree):
    screen, terminal = pty.openpty()
    with start_audit(
        tree / "a.so", tree / "missing", "--all", stdout=subprocess.PIPE, stderr=terminal
    ) as process:
        process.stdout.readline()
        time.sleep(0.3)  # The full pipe holds the run up.
        process.stdout.read()
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"] 1 of 2 files\r\x1b[Kelfvet: " in shown and shown.endswith((b"\n", b"\r\x1b[K"))


def test_a_small_file_needs_little_memory(tmp_path):
    """On the release build, as the sanitizers cannot start under such a limit."""
    path = library(tmp_path / "a.so", function("f"))
    limited = run("prlimit", f"--data={8 << 20}", ROOT / "build/elfvet", "audit", "-j1", path, check=False)
    assert (limited.stdout, limited.stderr) == (elfvet("audit", path).stdout, "")
