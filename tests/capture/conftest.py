import pytest
from captured import Programs


@pytest.fixture
def programs(assay, tmp_path):
    (tmp_path / "run").mkdir()
    return Programs(assay.binary.parent, tmp_path / "run")
