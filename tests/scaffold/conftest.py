import pytest


@pytest.fixture
def snapshot(tmp_path):
    """Every file's bytes, and every folder, in the test's own folder."""

    def take():
        return {
            path.relative_to(tmp_path).as_posix(): path.read_bytes() if path.is_file() else None
            for path in tmp_path.rglob("*")
        }

    return take
