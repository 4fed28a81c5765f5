import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import slotlab

SOURCE = """
from slotlab.simd.target import entry_point

@entry_point
def double(x):
    return 2 * x
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Runs a compiled function as a new process would, and gives the number of times that it came from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "doubling.py").write_text(SOURCE)

    def run():
        double = runpy.run_path(str(tmp_path / "doubling.py"), run_name=__name__.split(".")[0])["double"]
        assert double(21) == 42
        return sum(double.stats.cache_hits.values())

    return run


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:50], lambda data: bytes(len(data))])
def test_a_damaged_cache_is_compiled_again_and_mended(fresh, tmp_path, suffix, damage):
    assert fresh() == 0
    (path,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert [fresh(), fresh()] == [0, 1]


def test_a_cache_that_cannot_be_read_or_replaced(fresh, tmp_path):
    fresh()
    for path in tmp_path.glob("__pycache__/*.nb?"):
        path.unlink()
        path.mkdir()
        assert fresh() == 0


@pytest.mark.slow
def test_a_read_only_install_without_a_home(tmp_path):
    # Files stand where the cache's folders would be, since permissions do not stop every user.
    shutil.copytree(Path(slotlab.__file__).parent, tmp_path / "slotlab", ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(tmp_path.glob("slotlab/**/__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "PYTHONPATH"], str(tmp_path / "home"))
    script = (
        "import slotlab as sl; print(sl.__file__, sl.behavior(sl.load('network-1').simulate(2, 50)).n.sum().item())"
    )
    results = Path(__file__).parents[2] / "results/kaiming"
    for arguments, ending in ((["-m", "slotlab", "status", results], "24 finished"), (["-c", script], "100")):
        result = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=os.environ | home, capture_output=True, text=True
        )
        assert result.stdout.strip().endswith(ending), result.stderr
    assert result.stdout.startswith(str(tmp_path))
