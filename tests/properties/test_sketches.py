"""Each synopsis keeps its promise, against answers worked out exactly, on seeded input of four shapes."""

import bisect
import itertools
import json
import math
import random
from collections import Counter
from dataclasses import dataclass

import pytest

from support.programs import Server
from support.wire import Connection, SqlError

ROWS = 40_000
SHAPES = {
    "uniform": lambda draw: [draw.randrange(30_000) for _ in range(ROWS)],
    "skewed": lambda draw: [min(int(draw.paretovariate(0.6)), 10**6) for _ in range(ROWS)],
    "sorted": lambda draw: sorted(draw.randrange(30_000) for _ in range(ROWS)),
    "all_equal": lambda draw: [draw.randrange(1, 100)] * ROWS,
}


@dataclass
class Input:
    """The stream `s` has these values as x, at the times 1, 2, ..."""

    connection: Connection
    values: list[int]

    def __post_init__(self):
        self.counts, self.ordered = Counter(self.values), sorted(self.values)

    def one(self, expression, source="s"):
        return json.loads(self.connection.query(f"SELECT {expression} FROM {source}")[0][0])

    def rows(self, sql):
        return [[json.loads(value) for value in row] for row in self.connection.query(sql)]

    def between(self, low, high):
        return bisect.bisect_right(self.ordered, high) - bisect.bisect_left(self.ordered, low)

    def steps(self, query):
        """The result, which is one row, by time."""
        changes = self.connection.query(f"SUBSCRIBE ({query}) FROM START UNTIL NOW")
        return {int(time): row for _, time, diff, *row in changes if time and diff == "1"}

    def sliding(self, query, every):
        """The rows so far and the result then."""
        steps, result = self.steps(query), None
        for time in range(min(steps), ROWS + 1):
            result = steps.get(time, result)
            if time % every == 0:
                yield time, [json.loads(value) for value in result]


@pytest.fixture(scope="module", params=itertools.product(SHAPES, [1, 2]), ids=str)
def data(request):
    shape, seed = request.param
    values = SHAPES[shape](random.Random(seed))
    with Server() as server, server.connect() as connection:
        connection.query("CREATE STREAM s (t BIGINT, x BIGINT, WATERMARK FOR t AS t)")
        csv = "".join(f"{time},{value}\n" for time, value in enumerate(values, 1))
        connection.query("COPY s FROM STDIN (FORMAT csv)", csv.encode())
        connection.query(f"ADVANCE STREAM s TO {ROWS}")
        yield Input(connection, values)


def rank_error(ordered, value, quantile):
    """As a share of the rows. A value that occurs many times has many ranks."""
    first, last = bisect.bisect_left(ordered, value) + 1, bisect.bisect_right(ordered, value)
    assert first <= last, "it is not one of the values"
    wanted = max(quantile * len(ordered), 1)
    return max(first - math.ceil(wanted), math.floor(wanted) - last, 0) / len(ordered)


@pytest.mark.parametrize("precision", [6, 10, 14])
def test_hyperloglog_has_its_standard_error(data, precision):
    estimates = [data.one(f"approx_count_distinct(x + {shift * 10**7}, {precision})") for shift in range(30)]
    errors = [estimate / len(data.counts) - 1 for estimate in estimates]
    assert math.sqrt(sum(error**2 for error in errors) / len(errors)) <= 1.45 * 1.04 / 2 ** (precision / 2)


@pytest.mark.parametrize("sketch", ["hll(x, 8)", "count_min(x, 0.01, 0.01)", "bloom(x, 1000, 0.01)"])
def test_a_merge_of_parts_is_the_sketch_of_the_whole(data, sketch):
    ask = {
        "hll": "hll_count(k)",
        "count_min": "count_min_estimate(k, i)",
        "bloom": "bloom_contains(k, i)::INT",
    }
    question = (
        f"SELECT {ask[sketch.partition('(')[0]]} FROM generate_series(0, 500) g(i), ({{}}) q ORDER BY i"
    )
    merged = (
        f"SELECT sketch_merge(k) AS k FROM (SELECT {sketch} AS k FROM s GROUP BY least(t % 1000, 9)) parts"
    )
    assert data.rows(question.format(merged)) == data.rows(question.format(f"SELECT {sketch} AS k FROM s"))


def test_count_min_is_never_low_and_seldom_far_high(data):
    epsilon, delta = 0.002, 0.05
    sketch = f"(SELECT count_min(x, {epsilon}, {delta}) AS k FROM s) q"
    estimates = data.rows(f"SELECT i, count_min_estimate(k, i) FROM generate_series(0, 30000) g(i), {sketch}")
    excesses = [estimate - data.counts[value] for value, estimate in estimates]
    assert min(excesses) >= 0
    assert sum(excess > epsilon * ROWS for excess in excesses) <= delta * len(excesses)


def test_a_bloom_filter_has_no_false_negative_and_few_false_positives(data):
    sketch = f"(SELECT bloom(x, {len(data.counts)}, 0.02) AS k FROM s) q"
    assert data.one("count(*)", f"s, {sketch} WHERE bloom_contains(k, x)") == ROWS
    assert (
        data.one("count(*)", f"generate_series(1, 50000) g(i), {sketch} WHERE bloom_contains(k, -i)") <= 1300
    )


@pytest.mark.parametrize("epsilon", [0.1, 0.01, 0.001])
def test_a_percentile_is_near_its_rank(data, epsilon):
    for quantile in (0, 0.01, 0.25, 0.5, 0.9, 0.999, 1):
        for sign in (1, -1):
            value = data.one(f"approx_percentile({sign} * x, {quantile}, {epsilon})")
            assert rank_error(sorted(sign * x for x in data.values), value, quantile) <= epsilon


@pytest.mark.parametrize(("support", "epsilon"), [(0.02, 0.002), (0.001, 0.0009), (0.00012, 0.00005)])
def test_frequent_items_are_all_there_and_no_rare_one_is(data, support, epsilon):
    found = {item["value"]: item["count"] for item in data.one(f"frequent_items(x, {support}, {epsilon})")}
    assert {value for value, count in data.counts.items() if count >= support * ROWS} <= set(found)
    for value, count in found.items():
        assert data.counts[value] >= (support - epsilon) * ROWS
        assert abs(count - data.counts[value]) <= epsilon * ROWS


def test_top_k_has_the_most_frequent_first(data):
    top = data.one("approx_top_k(x, 10)")
    counts = [item["count"] for item in top]
    assert len(top) == min(10, len(data.counts))
    assert counts == sorted(counts, reverse=True)
    for item, (_, true_count) in zip(top, data.counts.most_common(), strict=False):
        assert abs(item["count"] - data.counts[item["value"]]) <= ROWS / 1000
        assert abs(item["count"] - true_count) <= ROWS / 1000


def test_a_reservoir_is_uniform_and_without_replacement(data):
    assert not Counter(data.one("reservoir_sample(x, 500)")) - data.counts
    samples = data.rows("SELECT reservoir_sample((t - 1) / 400, 10) FROM s GROUP BY (t - 1) % 400")
    assert all(len(set(sample)) == 10 for (sample,) in samples)
    picks = Counter(place for (sample,) in samples for place in sample)
    # With 99 degrees of freedom, chi-square exceeds this once in a million.
    assert sum((picks[place] - 40) ** 2 / 40 for place in range(100)) < 181


def test_the_second_moment_is_within_a_tenth(data):
    assert data.one("approx_moment(x, 2)") == pytest.approx(sum(n * n for n in data.counts.values()), rel=0.1)


@pytest.mark.parametrize("kind", ["equi_depth", "equi_width", "v_optimal"])
def test_a_histogram_ascends_from_min_to_max_with_true_counts(data, kind):
    buckets = data.one(f"histogram(x, 8, '{kind}')")
    assert 1 <= len(buckets) <= 8
    assert (buckets[0]["low"], buckets[-1]["high"]) == (data.ordered[0], data.ordered[-1])
    assert all(before["high"] < after["low"] for before, after in itertools.pairwise(buckets))
    assert sum(bucket["count"] for bucket in buckets) == ROWS
    for bucket in buckets:
        assert abs(bucket["count"] - data.between(bucket["low"], bucket["high"])) <= 0.02 * ROWS


def test_an_end_biased_histogram_sets_the_most_frequent_apart(data):
    for value_of, slack in [(lambda x: x % 1000, 0), (lambda x: x, 0.02 * ROWS)]:
        counts = Counter(map(value_of, data.values))
        buckets = data.one(f"histogram({'x' if slack else 'x % 1000'}, 5, 'end_biased')")
        alone = [bucket for bucket in buckets if bucket["low"] == bucket["high"]]
        assert sum(bucket["count"] for bucket in buckets) == ROWS
        assert all(abs(bucket["count"] - counts[bucket["low"]]) <= slack for bucket in alone)
        found = sorted((bucket["count"] for bucket in alone), reverse=True)
        assert found == pytest.approx([count for _, count in counts.most_common(4)], abs=slack)


def test_a_v_optimal_histogram_has_the_least_squared_error(data):
    counts = Counter(x % 25 for x in data.values)
    values = sorted(counts)

    def error(run):
        return sum(counts[x] ** 2 for x in run) - sum(counts[x] for x in run) ** 2 / len(run)

    buckets = data.one("histogram(x % 25, 4, 'v_optimal')")
    found = sum(error([x for x in values if bucket["low"] <= x <= bucket["high"]]) for bucket in buckets)
    least = min(
        sum(error(values[start:end]) for start, end in itertools.pairwise([0, *cuts, len(values)]))
        for cuts in itertools.combinations(range(1, len(values)), min(3, len(values) - 1))
    )
    assert found == pytest.approx(least)


def test_a_wavelet_loses_only_its_smallest_coefficients(data):
    size, kept = 4096, 50
    series, energies = data.values[:size], []
    while len(series) > 1:
        pairs = list(zip(series[::2], series[1::2], strict=True))
        energies += [(left - right) ** 2 / 2 for left, right in pairs]
        series = [(left + right) / math.sqrt(2) for left, right in pairs]
    sketch = f"(SELECT wavelet(x, {kept}) AS k FROM s WHERE t <= {size}) q"
    lost = data.one("sum(power(wavelet_estimate(k, t) - x, 2))", f"s, {sketch} WHERE t <= {size}")
    assert lost <= sum(sorted([*energies, series[0] ** 2])[:-kept]) * (1 + 1e-9) + 1e-6


def test_inversions_are_within_a_hundredth_of_all_pairs(data):
    seen, inversions = [], 0
    for value in data.values:
        place = bisect.bisect_right(seen, value)
        inversions += len(seen) - place
        seen.insert(place, value)
    assert abs(data.one("approx_inversions(x)") - inversions) <= 0.01 * math.comb(ROWS, 2)


def test_a_hoeffding_tree_learns_a_rule(data):
    label = f"CASE WHEN x > {data.ordered[ROWS // 2]} OR t % 10 > 6 THEN 'yes' ELSE 'no' END"
    features = "x, t % 10, t * 7919 % 101"
    shuffled = "(SELECT * FROM s ORDER BY t * 7919 % 40009) s"
    tree = f"(SELECT hoeffding_tree({label}, {features}) AS k FROM {shuffled}) q"
    assert data.one("count(*)", f"s, {tree} WHERE tree_predict(k, {features}) = {label}") >= 0.93 * ROWS


@pytest.mark.parametrize("window", ["ROWS", "RANGE"])
@pytest.mark.parametrize("epsilon", [0.2, 0.01])
def test_an_exponential_histogram_is_within_epsilon_at_every_step(data, window, epsilon):
    source = f"s [{window} 5000 APPROXIMATE {epsilon}]"
    query = f"SELECT count(*) FILTER (WHERE x % 3 > 0), coalesce(sum(x), 0) FROM {source}"
    counted = [0, *itertools.accumulate(x % 3 > 0 for x in data.values)]
    summed = [0, *itertools.accumulate(data.values)]
    for time, result in data.sliding(query, every=1):
        for found, totals in zip(result, (counted, summed), strict=True):
            exact = totals[time] - totals[max(time - 5000, 0)]
            assert abs(found - exact) <= epsilon * exact, time


def test_sketches_follow_a_sliding_window(data):
    query = (
        "SELECT approx_count_distinct(x), approx_percentile(x, 0.5), approx_moment(x, 2) FROM s [ROWS 8000]"
    )
    for time, (distinct, median, moment) in data.sliding(query, every=997):
        window = sorted(data.values[max(time - 8000, 0) : time])
        counts = Counter(window)
        assert distinct == pytest.approx(len(counts), rel=0.06)
        assert bisect.bisect_left(window, median) <= 0.52 * len(window)
        assert bisect.bisect_right(window, median) >= 0.48 * len(window)
        assert moment == pytest.approx(sum(n * n for n in counts.values()), rel=0.13)


def test_a_sample_takes_its_share_of_any_input(data):
    share = data.one("count(*)", "s TABLESAMPLE BERNOULLI (25) REPEATABLE (3)") / ROWS
    assert share == pytest.approx(0.25, abs=0.011)


ALL = """approx_count_distinct(x), hll(x), count_min(x), bloom(x), approx_percentile(x, 0.5),
         frequent_items(x, 0.01),
         approx_top_k(x, 5), reservoir_sample(x, 20), approx_moment(x, 2), histogram(x, 4), wavelet(x, 8),
         approx_inversions(x), hoeffding_tree((x % 2)::TEXT, x, t)"""


def test_no_answer_depends_on_threads_batches_or_a_restart(tmp_path):
    def insert(first, last):
        return f"INSERT INTO s SELECT t, t * t % 10007 % (t + 1) FROM generate_series({first}, {last}) g(t)"

    answers = []
    for flags, cuts in [("--threads=1", [0, 9000]), ("--threads=4 --set=batch_rows=37", [0, 5, 777, 9000])]:
        with Server(*flags.split(), data=tmp_path / str(len(cuts))) as server:
            with server.connect() as connection:
                connection.query("CREATE STREAM s (t BIGINT, x BIGINT)")
                connection.query(
                    f"CREATE MATERIALIZED VIEW v AS SELECT t % 3 AS part, {ALL} FROM s GROUP BY 1"
                )
            for done, last in itertools.pairwise(cuts):
                with server.connect() as connection:
                    connection.query(f"{insert(done + 1, last)}; CHECKPOINT")
                server.restart()
            with server.connect() as connection:
                answers.append(connection.query("SELECT * FROM v ORDER BY part"))
    assert answers[0] == answers[1]


def test_a_small_group_costs_little():
    groups = 20_000
    with Server() as server, server.connect() as connection:
        connection.query("CREATE STREAM s (t BIGINT, x BIGINT)")
        connection.query(f"INSERT INTO s SELECT t, t FROM generate_series(1, {3 * groups}) g(t)")
        for call in ALL.replace("),", ")|").split("|"):
            explained = f"EXPLAIN (ANALYZE, FORMAT json) SELECT {call} FROM s GROUP BY t % {groups}"
            counters = json.loads(connection.query(explained)[0][0])["counters"]
            used = sum(
                synopsis["bytes"] for operator in counters for synopsis in operator.get("synopses", [])
            )
            assert 16 < used / groups < 1000, call


def test_a_damaged_sketch_gives_an_answer_or_a_clear_error():
    draw = random.Random(1)
    questions = {
        "hll(n, 6)": "hll_count(k)",
        "count_min(n, 0.2, 0.2)": "count_min_estimate(k, 1)",
        "bloom(n, 50, 0.1)": "bloom_contains(k, 1)",
        "wavelet(n, 4)": "wavelet_estimate(k, 2)",
        "hoeffding_tree((n % 10 > 4)::TEXT, n % 10)": "tree_predict(k, 1)",
    }
    with Server() as server, server.connect() as connection:
        for (call, question), rows in itertools.product(questions.items(), [2, 3000]):
            sound = bytes.fromhex(
                connection.query(f"SELECT {call} FROM generate_series(1, {rows}) g(n)")[0][0][2:]
            )
            for size in range(len(sound)):
                damaged = sound[:size] + bytes([draw.choice([0, 1, 64, 255])]) + sound[size + 1 :]
                for sketch, asked in itertools.product(
                    [sound[:size], damaged], [question, "sketch_merge(k)"]
                ):
                    try:
                        connection.query(f"SELECT {asked} FROM (VALUES ('\\x{sketch.hex()}'::BYTEA)) v(k)")
                    except SqlError as error:
                        assert error.code in ("22023", "22003", "54000"), (call, sketch.hex())
