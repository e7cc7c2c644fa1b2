"""One suite for every backend: a test that takes `device` runs on each of them."""

import os

import pytest

from hpdev import _core

ISAS = ["avx512", "avx2", "portable", "scalar"]


@pytest.fixture(scope="session", autouse=True)
def _shared_kernel_cache(tmp_path_factory):
    if "HPDEV_CACHE_DIR" not in os.environ:
        os.environ["HPDEV_CACHE_DIR"] = str(tmp_path_factory.mktemp("kernels"))


@pytest.fixture(scope="module", params=ISAS)
def device(request):
    """The value for `device=`, with the host held to one SIMD level."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HPDEV_ISA", request.param)
        if _core.configuration()["isa"] != request.param:
            pytest.skip(f"this CPU has no {request.param}")
        yield "cpu"
