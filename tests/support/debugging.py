"""Optimizes programs with debug data, and asks debuggers and symbolizers about the copies."""

import re
import subprocess
import time

from support import machines
from support.tools import ROOT, run

SOURCES = ROOT / "tests" / "rewrite" / "debug"


class Machine(machines.Machine):
    def build(self, folder, source, *flags, **options):
        return super().build(folder, SOURCES / source, *flags, **options)

    def split(self, program, debug_file):
        """Moves the debug data and the symbols into a file that the program links to."""
        self.tool("objcopy", "--only-keep-debug", program, debug_file)
        self.tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)

    def debug(self, program, *commands, arguments=()):
        """What gdb prints for these commands, with the program stopped at its first instruction."""
        if self.is_host:
            script = [f"-ex={line}" for line in ("starti", *commands)]
            result = run("gdb-multiarch", "-nx", "-batch", script, "--args", program, *arguments)
            return result.stdout + result.stderr
        socket = program.parent / "gdb"
        socket.unlink(missing_ok=True)
        command_line = [*self.emulator, "-L", self.sysroot, "-g", socket, program, *arguments]
        with subprocess.Popen(command_line, stdout=subprocess.DEVNULL, cwd=program.parent) as emulator:
            try:
                while not socket.exists() and emulator.poll() is None:
                    time.sleep(0.01)
                script = [f"set sysroot {self.sysroot}", f"target remote {socket}", *commands]
                result = run("gdb-multiarch", "-nx", "-batch", [f"-ex={line}" for line in script], program)
            finally:
                emulator.kill()
        return result.stdout + result.stderr


MACHINES = [
    # QEMU 7 does not tell gdb how to strip a signed address.
    Machine(**{**vars(machines.AARCH64), "protection": ["-mbranch-protection=bti"]}),
    Machine(**vars(machines.X86_64)),
]


def line_of(source, comment):
    """FILE:LINE of the line with this comment."""
    lines = (SOURCES / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if f"/* {comment} */" in line]
    return f"{source}:{number}"


def addr2line(machine, path, addresses):
    """For each address, GNU's function names and FILE:LINE, from the innermost inlined call outwards."""
    printed = machine.tool("addr2line", "-afi", "-e", path, [hex(address) for address in addresses])
    printed = re.sub(r"(?m) \(discriminator \d+\)|^.*/|\.hot$", "", printed)
    return [tuple(answer.split()) for answer in re.split(r"(?m)^0x\w+$", printed)[1:]]


def symbolizer(path, addresses):
    """The same from LLVM, with columns. It names the outermost function by its symbol."""
    printed = run("llvm-symbolizer-22", "-s", "-e", path, [hex(address) for address in addresses]).stdout
    printed = re.sub(r"\.hot| \(\.hot\)", "", printed)
    return [tuple(answer.split("\n")) for answer in printed.split("\n\n")[:-1]]
