import ctypes.util
import shutil
import sys

import pytest
import simulated_gpu

from slotlab.learners.gpu.driver import this_gpu

HAS_DRIVER = bool(ctypes.util.find_library("nvcuda" if sys.platform == "win32" else "cuda"))


@pytest.fixture(scope="session", params=["simulated", pytest.param("real", marks=pytest.mark.gpu)])
def environment(request, tmp_path_factory):
    """What another process needs to have the same GPU as this one."""
    pytest.importorskip("numba_cuda")
    if request.param == "real":
        return {} if HAS_DRIVER else pytest.skip("needs an NVIDIA GPU")
    if HAS_DRIVER or sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("the simulator needs Linux, a C compiler and no NVIDIA driver")
    return simulated_gpu.start(tmp_path_factory.mktemp("gpu"))


@pytest.fixture
def gpu(environment):
    return this_gpu()
