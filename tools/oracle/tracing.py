"""Runs a program under its machine's tracer."""

import functools
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence, Union

from .debian import AARCH64, Machine, fetch

Command = Sequence[Union[str, Path]]

QEMU_OPTIONS = ["-cpu", "max,pauth-impdef=on", "-seed", "1", "-singlestep"]
# Go would preempt with signals, and a signal hides the truth about the calls in progress.
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "GODEBUG": "asyncpreemptoff=1"}


@functools.cache
def qemu() -> Command:
    return [fetch("get-qemu"), *QEMU_OPTIONS]


@dataclass(frozen=True)
class Tracers:
    build_folder: Path

    def file_for(self, machine: Machine) -> Path:
        name = "trace-aarch64.so" if machine == AARCH64 else "step-x86-64"
        return self.build_folder.resolve() / "tools" / "oracle" / "tracer" / name

    def run(self, machine: Machine, command: Command, trace: Path) -> None:
        """The program runs in the trace's folder, and must exit with 0."""
        tracer = self.file_for(machine)
        prefix: Command = [tracer, trace]
        if machine == AARCH64:
            prefix = [*qemu(), "-plugin", f"{tracer},trace={trace},{vector_options(tracer)}"]
        subprocess.run([*prefix, *command], check=True, cwd=trace.parent, env=ENVIRONMENT,
                       stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)


@functools.cache
def vector_options(plugin: Path) -> str:
    """Asks the plugin where this QEMU keeps the vector registers."""
    source = Path(__file__).parent / "tracer" / "vector_probe.s"
    with tempfile.TemporaryDirectory() as folder:
        probe, answer = Path(folder, "probe"), Path(folder, "answer")
        subprocess.run([f"{AARCH64.triple}-gcc", "-static", "-nostdlib", source, "-o", probe], check=True)
        subprocess.run([*qemu(), "-plugin", f"{plugin},probe={answer}", probe], check=True)
        return answer.read_text()
