import shutil

from helpers import Topic, wait_for
from support.programs import ROOT


def test_connectors_go_on_from_a_folder_of_format_1(kafka, start, tmp_path, monkeypatch):
    """The folder is what tests/stored/make_kafka.sql left. It must never be made again."""
    shutil.copytree(ROOT / "tests/stored/format-1-kafka", tmp_path / "data")
    monkeypatch.setenv("STORED_BROKERS", kafka.address)
    source, target = Topic(kafka, name="stored-in"), Topic(kafka, name="stored-out")
    source.send({"n": 1})
    source.producer = source.new_producer(**{"transactional.id": source.name})
    source.producer.init_transactions()
    for n, finish in [(2, source.producer.abort_transaction), (3, source.producer.commit_transaction)]:
        source.producer.begin_transaction()
        source.send({"n": n})
        finish()
    weir = start()
    weir.awaits("SELECT n FROM s", "1", "3")

    assert "created again" in weir.awaits_status("k", "paused")
    for k in ("1.50", "2.50"):
        target.send("row", key=f'{{"k":{k}}}')
    weir.awaits_delivery("k")
    weir("DELETE FROM t WHERE n = 1")
    weir.awaits_delivery("k")
    weir.restart()
    weir("UPDATE t SET k = 2.500")
    latest = {'{"k":1.50}': None, '{"k":2.50}': None, '{"k":2.500}': '{"k":2.500,"n":2}'}
    wait_for(lambda: dict(target.read()), latest)
