import os
from pathlib import Path

import pytest
from hypothesis import settings

from bbandits.testing import Stata

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

REFERENCE_DATA = Path(__file__).parents[2] / "shared" / "data"


class WithEveryGraph(Stata):
    """A graph that Stata refuses costs a user only a note. Here it must fail the test."""

    def run(self, text):
        super().run(text)
        assert "Stata could not draw" not in self.output, self.output


@pytest.fixture
def stata():
    with WithEveryGraph() as session:
        session.run("set seed 1")
        yield session


@pytest.fixture(scope="session")
def reference_data():
    """The folder of published data sets whose licences keep them out of this project."""
    if not REFERENCE_DATA.is_dir():
        pytest.skip("the published data sets are not beside this checkout")
    return REFERENCE_DATA
