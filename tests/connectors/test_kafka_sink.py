import shutil

from helpers import Topic

TOTALS = "SELECT k, sum(n) AS total FROM t GROUP BY k"


def test_a_relation_has_diffs_or_with_a_key_upserts_and_tombstones(kafka, weir):
    plain, keyed, csv = Topic(kafka), Topic(kafka), Topic(kafka)
    weir("CREATE TABLE t (k TEXT, n INT); INSERT INTO t VALUES ('a', 1)")
    weir(f"CREATE SINK plain WITH ({plain.options}) AS {TOTALS}")
    weir(f"CREATE SINK keyed WITH ({keyed.options}, key = 'k') AS {TOTALS}")
    weir(f"CREATE SINK csv WITH ({csv.options}, key = 'k', format = 'csv') AS {TOTALS}")
    weir("INSERT INTO t VALUES ('a', 2)")
    weir("DELETE FROM t")
    weir.awaits("SELECT sum(lag) FROM weir.connectors", "0")
    assert plain.values() == [
        f'{{"weir_diff":{diff},"k":"a","total":{total}}}'
        for diff, total in [(1, 1), (-1, 1), (1, 3), (-1, 3)]
    ]
    key = '{"k":"a"}'
    assert keyed.read() == [(key, '{"k":"a","total":1}'), (key, '{"k":"a","total":3}'), (key, None)]
    assert csv.read() == [("a", "a,1"), ("a", "a,3"), ("a", None)]


def test_a_table_can_follow_a_keyed_sink(kafka, weir):
    topic = Topic(kafka, 3)
    weir(f"CREATE TABLE t (k INT, n INT); CREATE SINK k WITH ({topic.options}, key = 'k') AS {TOTALS}")
    weir(f"CREATE TABLE copy (k INT PRIMARY KEY, total BIGINT) WITH ({topic.options})")
    weir("INSERT INTO t SELECT n % 10, n FROM generate_series(1, 100) g(n)")
    weir("DELETE FROM t WHERE k > 2 OR n > 50")
    weir.awaits("SELECT * FROM copy ORDER BY k", *weir.rows(f"{TOTALS} ORDER BY k"))


def test_a_message_that_is_too_large_is_rejected(kafka, weir):
    topic = Topic(kafka)
    weir(f"CREATE STREAM s (x TEXT); CREATE SINK k WITH ({topic.options}) AS SELECT * FROM s")
    weir("INSERT INTO s VALUES ('a'), (repeat('b', 2000000)), ('c')")
    weir.awaits_delivery("k")
    assert topic.values() == ['{"x":"a"}', '{"x":"c"}']
    assert weir.rows("SELECT object, reason, left(raw, 3) FROM weir.rejected") == ["k error bbb"]


def test_an_older_copy_of_the_data_folder_does_not_skip_new_rows_in_silence(kafka, weir, tmp_path):
    topic = Topic(kafka)
    weir(
        f"CREATE STREAM s (n INT); CREATE SINK k WITH ({topic.options}) AS SELECT * FROM s; BACKUP TO 'copy'"
    )
    weir("INSERT INTO s VALUES (1), (2)")
    weir.awaits_delivery("k")
    with weir.killed():
        shutil.rmtree(tmp_path / "data")
        (weir.files / "copy").rename(tmp_path / "data")
    weir("INSERT INTO s VALUES (7), (8), (9)")
    assert "which this server has not made" in weir.awaits_status("k", "failed")
    assert topic.values() == ['{"n":1}', '{"n":2}']
