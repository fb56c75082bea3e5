"""What all commands share: help, usage errors, output files and colour."""

import os
import pty
import re
import shutil
import stat
import subprocess

import pytest

from support.gaps import function, library
from support.tools import CROSS, ELFVET, elfvet, run


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return library(tmp_path_factory.mktemp("frame") / "a.so", function("f"))


@pytest.fixture
def binary(original, tmp_path):
    return shutil.copy(original, tmp_path / "a.so")


def test_every_command_has_help_and_rejects_an_unknown_option():
    names = re.findall(r"^  (\w.*?)  +\S", elfvet("--help", status=0).stdout, re.MULTILINE)
    assert {"audit", "gpu slim", "verify"} <= set(names)
    for name in names:
        shown = elfvet(name.split(), "--help", status=0)
        assert shown.stdout.startswith(f"Usage: elfvet {name} ") and shown.stderr == ""
        assert elfvet("help", name.split(), status=0).stdout == shown.stdout
        refused = elfvet(name.split(), "--nonsense", status=2)
        assert refused.stderr == f"elfvet: unknown option --nonsense\nTry 'elfvet {name} --help'.\n"
        assert refused.stdout == ""


def test_a_group_lists_its_own_commands():
    shown = elfvet("unwind", "--help", status=0).stdout
    assert "unwind diff" in shown and "gpu" not in shown
    assert elfvet("help", "unwind", status=0).stdout == shown
    assert elfvet("unwind", status=2).stderr == shown


@pytest.mark.parametrize("words, message", [
    ("", "Usage: elfvet COMMAND"),
    ("nonsense", "unknown command 'nonsense'"),
    ("help nonsense", "unknown command 'nonsense'"),
    ("unwind nonsense", "unknown command 'unwind nonsense'"),
    ("audit", "too few arguments"),
    ("unwind diff a b c", "too many arguments"),
    ("audit -Z a", "unknown option -Z"),
    ("audit a --format", "--format needs a value"),
    ("audit a --format xml", "--format takes text, json, sarif, html or code-scanning, not 'xml'"),
    ("notes a --format sarif", "--format takes text or json, not 'sarif'"),
    ("audit a --color sometimes", "--color takes auto, always or never"),
    ("audit a -j0", "--jobs takes a number"),
    ("audit a -j-1", "--jobs takes a number"),
    ("audit a -j2x", "--jobs takes a number"),
    ("audit a -j99999999999999999999", "--jobs takes a number"),
    ("sframe add a", "name the file to write with -o"),
    ("sframe add a -o -", "cannot go to standard output"),
    ("\x1b[2J", "unknown command '\\x1b[2J'"),
])
def test_usage_errors(words, message, tmp_path):
    result = elfvet(words.split(), status=2, cwd=tmp_path)
    assert message in result.stderr and result.stdout == ""
    assert os.listdir(tmp_path) == []


def test_a_file_of_another_kind_is_named_for_what_it_is(tmp_path):
    (tmp_path / "a.bc").write_bytes(b"BC\xc0\xde" + bytes(100))
    result = elfvet("unwind", "dump", tmp_path / "a.bc", status=2)
    assert "a.bc: not an ELF file: LLVM bitcode" in result.stderr


@pytest.mark.parametrize("command", ["audit", "unwind dump", "notes", "sframe add"])
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_input_is_never_overwritten(command, link, binary, original, tmp_path):
    output = tmp_path / "link" if link else binary
    if link:
        link(binary, output)
    assert "this is an input" in elfvet(command.split(), binary, "-o", output, status=2).stderr
    assert binary.read_bytes() == original.read_bytes()


def test_a_file_in_an_audited_folder_is_never_overwritten(binary, original, tmp_path):
    assert "this is an input" in elfvet("audit", tmp_path, "-o", binary, status=2).stderr
    assert binary.read_bytes() == original.read_bytes()


def test_a_report_may_replace_the_last_one_in_an_audited_folder(binary, tmp_path):
    (tmp_path / "report").write_text("old")
    elfvet("audit", tmp_path, "-o", tmp_path / "report")
    assert "a.so" in (tmp_path / "report").read_text()


def test_a_report_goes_through_a_link_or_a_pipe_without_replacing_it(binary, tmp_path):
    expected = elfvet("unwind", "dump", binary, "-o", "-").stdout
    (tmp_path / "report").write_text("old")
    os.symlink("report", tmp_path / "link")
    elfvet("unwind", "dump", binary, "-o", tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "report").read_text() == expected

    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        elfvet("unwind", "dump", binary, "-o", tmp_path / "pipe")
        assert pipe.read() == expected and stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


def test_an_output_that_cannot_be_made_is_an_error(binary, tmp_path):
    result = elfvet("audit", binary, "-o", tmp_path / "missing" / "report", status=2)
    assert "report: cannot write: No such file or directory" in result.stderr


@pytest.mark.parametrize("no_color, options, colored", [
    ("", [], True),
    ("1", [], False),
    ("1", ["--color", "always"], True),
    ("", ["--color", "never"], False),
])
def test_colour_on_a_terminal(no_color, options, colored, binary):
    screen, terminal = pty.openpty()
    subprocess.run([ELFVET, "audit", binary, *options], stdout=terminal,
                   env={**os.environ, "NO_COLOR": no_color})
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"a.so" in shown and (b"\x1b[" in shown) == colored


def test_a_pipe_gets_no_colour(binary):
    assert "\x1b" not in elfvet("audit", binary).stdout


def test_a_report_never_replaces_what_an_input_leads_to(binary, tmp_path):
    member = library(tmp_path / "member.o", function("f"))
    run("ar", "rcT", "thin.a", "member.o", cwd=tmp_path)
    run(CROSS + "objcopy", "--only-keep-debug", binary, tmp_path / "a.debug")
    run(CROSS + "objcopy", "--add-gnu-debuglink", tmp_path / "a.debug", binary)
    (tmp_path / "a.dll").write_bytes(b"MZ" + bytes(100))
    (tmp_path / "a.hipfb").write_bytes(b"__CLANG_OFFLOAD_BUNDLE__" + bytes(8))
    for command, output in [
        (["audit", tmp_path / "thin.a"], member),
        (["audit", binary], tmp_path / "a.debug"),
        (["gpu", "list", tmp_path], tmp_path / "a.dll"),
        (["gpu", "list", tmp_path], tmp_path / "a.hipfb"),
    ]:
        before = output.read_bytes()
        assert "never overwrites" in elfvet(command, "-o", output, status=2).stderr
        assert output.read_bytes() == before


@pytest.mark.parametrize("command, mode", [("audit", 0o600), ("sframe add", 0o700)])
def test_a_private_file_stays_private(command, mode, binary, tmp_path):
    output = tmp_path / "output"
    output.touch(0o600)
    elfvet(command.split(), binary, "-o", output)
    assert output.stat().st_size and stat.S_IMODE(output.stat().st_mode) == mode


def test_a_report_goes_through_a_dangling_link(binary, tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "latest").symlink_to("reports/today")
    elfvet("audit", binary, "-o", tmp_path / "latest")
    assert (tmp_path / "latest").is_symlink() and "a.so" in (tmp_path / "reports/today").read_text()
    (tmp_path / "loop").symlink_to("loop")
    assert "Too many levels" in elfvet("audit", binary, "-o", tmp_path / "loop", status=2).stderr


def test_errors_stay_out_of_the_report_when_standard_error_is_closed(binary, tmp_path):
    command = ["audit", binary, tmp_path / "missing", "--format", "json"]
    elfvet(command, "-o", tmp_path / "report", preexec_fn=lambda: os.close(2), status=2)
    assert (tmp_path / "report").read_text() == elfvet(command, status=2).stdout


def test_a_closed_standard_output_is_an_error(binary):
    result = elfvet("audit", binary, preexec_fn=lambda: os.close(1), status=2)
    assert "cannot write to standard output" in result.stderr
