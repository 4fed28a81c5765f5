"""What pyproject.toml and the manual say of other packages is true."""

import importlib.metadata
import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_help_without_the_extras():
    script = """
import pydoc, sys
sys.modules.update(torch=None, neurogym=None, distributed=None)
import slotlab
print(pydoc.plain(pydoc.render_doc(slotlab)))
for function in (slotlab.to_torch, slotlab.from_torch):
    try:
        function(None)
    except ImportError as error:
        print(error)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "read_trials(" in result.stdout, result.stderr
    assert result.stdout.count('pip install ".[torch]"') == 2


@pytest.mark.slow
def test_the_oldest_typer_with_the_newest_click(tmp_path):
    oldest = re.search(r'"typer>=([\d.]+)"', (ROOT / "pyproject.toml").read_text("utf-8"))[1]
    subprocess.run([sys.executable, "-m", "pip", "-q", "install", "--target", tmp_path, f"typer=={oldest}"], check=True)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT / "src")])}
    for arguments, message in (("run", "Missing argument 'STUDY'."), ("rules", "Missing option '--out' / '-o'.")):
        command = [sys.executable, "-m", "slotlab", arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == 2 and result.stderr.strip().endswith(message)


@pytest.mark.skipif(not importlib.util.find_spec("neurogym"), reason="needs the extra neurogym")
def test_the_manual_names_the_numpy_that_limits_neurogyms_pythons():
    (pinned,) = re.findall(r"\bnumpy==([\d.]+)\.\*", " ".join(importlib.metadata.requires("neurogym")))
    assert f"Python 3.11 to 3.13: it pins NumPy {pinned}," in (ROOT / "docs/index.md").read_text("utf-8")
