from functools import partial

import pytest

from properties.event_time_queries import EventTimeQueries
from properties.laws import check_seed, seeds


@pytest.mark.parametrize("seed", seeds(15))
@pytest.mark.parametrize("family", EventTimeQueries.FAMILIES)
def test_queries_that_wait_for_time_make_the_models_steps(connections, family, seed):
    check_seed(connections, partial(EventTimeQueries, family), seed, salt=family)
