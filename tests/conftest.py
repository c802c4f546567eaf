import pytest

from support.office import Office


@pytest.fixture
def office(tmp_path):
    made = Office(tmp_path / "home").init()
    yield made
    made.close()
