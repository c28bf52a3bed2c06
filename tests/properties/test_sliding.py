import pytest

from properties.laws import check_seed, seeds
from properties.queries import Queries


@pytest.mark.parametrize("seed", seeds(100))
def test_queries_over_sliding_windows_and_tables_make_the_models_steps(connections, seed):
    check_seed(connections, Queries, seed)
