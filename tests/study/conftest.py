import pytest
from studies import write_study


@pytest.fixture
def study(tmp_path):
    return write_study(tmp_path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "mein Lauf äö [1]"
