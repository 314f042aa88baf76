import pytest


@pytest.fixture
def save(tmp_path):
    def write(text):
        (tmp_path / "t").write_bytes(text.encode())
        return tmp_path / "t"

    return write
