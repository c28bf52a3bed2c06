from functools import partial

import pytest

from properties.laws import check_seed, seeds
from properties.pattern_queries import PatternQueries


@pytest.mark.parametrize("seed", seeds(30))
@pytest.mark.parametrize("family", PatternQueries.FAMILIES)
def test_patterns_find_the_slow_matchers_matches(connections, family, seed):
    # Many random patterns match nothing, which tests little.
    check_seed(connections, partial(PatternQueries, family), seed, salt=family, least_steps=seed % 4)
