import os

import pytest

from support.office import Office


def pytest_collection_modifyitems(items):
    """With SAMPLE=N, every Nth test."""
    items[:] = items[:: int(os.environ.get("SAMPLE") or 1)]


@pytest.fixture
def office(tmp_path):
    made = Office(tmp_path / "home").init()
    yield made
    made.close()
