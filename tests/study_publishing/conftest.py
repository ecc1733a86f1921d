import pytest

from benchmarks.synthetic_edition import write_edition


@pytest.fixture(scope="package")
def edition(tmp_path_factory):
    return write_edition(tmp_path_factory.mktemp("edition"), {"trajectories": 12, "sessions": 3, "exchanges": 1})
