"""The library as a profiler embeds it, for both machines."""

import pytest

from support.profilers import build_target
from support.tools import CROSS, QEMU


@pytest.fixture(scope="session")
def x86_64(tmp_path_factory):
    return build_target(tmp_path_factory.mktemp("x86_64"), "", [], [])


@pytest.fixture(scope="session")
def aarch64(tmp_path_factory):
    return build_target(tmp_path_factory.mktemp("aarch64"), CROSS, ["-mbranch-protection=pac-ret+leaf"],
                        [*QEMU, "-L", "/usr/aarch64-linux-gnu"])


@pytest.fixture(params=["x86_64", "aarch64"])
def target(request):
    return request.getfixturevalue(request.param)
