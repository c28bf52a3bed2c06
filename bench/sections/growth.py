"""What each synopsis holds after some rows, and after ten times as many."""

from exact import synopsis_bytes
from options import Options
from section import Figures, Section, Table, number
from server import Server

CALLS = {
    "hll": "hll(v)",
    "count_min": "count_min(z)",
    "bloom": "bloom(v)",
    "approx_percentile": "approx_percentile(v, 0.5)",
    "frequent_items": "frequent_items(z, 0.01)",
    "approx_top_k": "approx_top_k(z, 10)",
    "reservoir_sample": "reservoir_sample(v, 1000)",
    "approx_moment": "approx_moment(z, 2)",
    **{
        kind: f"histogram(z, 10, '{kind}')"
        for kind in ("equi_depth", "equi_width", "end_biased", "v_optimal")
    },
    "wavelet": "wavelet(v, 100)",
    "approx_inversions": "approx_inversions(v)",
    "hoeffding_tree": "hoeffding_tree((v + z * 1000 > 500000000)::TEXT, v, z)",
}
# In a window that never closes, no answer is worked out after each row.
QUERIES = {name: f"SELECT {call} FROM s [TUMBLE 100000 DAYS]" for name, call in CALLS.items()} | {
    "APPROXIMATE": "SELECT count(*), sum(z) FROM s [ROWS 1000000000 APPROXIMATE 0.01]"
}
PARTS = 10


def measure(case: str, options: Options, figures: Figures) -> None:
    """A synopsis swells and is pruned in turns, so the figure is the most that it was seen to hold."""
    sizes = []
    with Server(threads=None) as server:
        client = server.connect()
        client.query("CREATE STREAM s (v BIGINT, z BIGINT) WITH (retention = '0')")
        client.query(f"CREATE MATERIALIZED VIEW measured AS {QUERIES[case]}")
        for seed in range(10 * PARTS):
            client.query(
                "CREATE STREAM part (v BIGINT, u BIGINT) WITH (connector = 'datagen', v.max = 1000000000,"
                f" u.min = 1, u.max = 1000000, rows = {options.events // PARTS}, seed = {seed});"
                " INSERT INTO s SELECT v, 1000000 / u FROM part; DROP STREAM part"
            )
            sizes.append(synopsis_bytes(client, "measured"))
    figures |= {"rows": options.events, "bytes": max(sizes[:PARTS]), "later_bytes": max(sizes)}


def ratio(figures: Figures) -> float:
    return float(figures["later_bytes"] / figures["bytes"])


TABLE = Table(
    "The memory of a synopsis as its stream goes on",
    "synopsis",
    [
        number("rows", "rows"),
        number("bytes", "bytes"),
        number("at ten times the rows", "later_bytes"),
        number("ratio", ratio, ".2f"),
    ],
)
SECTION = Section(list(QUERIES), measure, [TABLE])
