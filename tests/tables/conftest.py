import pytest

import fdesign_cvx as fd


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return fd.read_table(tmp_path / name, **options)

    return read
