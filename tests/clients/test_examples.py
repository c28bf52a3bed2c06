"""The scripts of examples/ that print a fixed result."""

import pytest

from support.programs import run_shell

RESULTS = {
    "fraud": [
        "rowtime,account,failures,address",
        "2025-06-01 09:00:40,ada,4,203.0.113.7",
        "rowtime,card,tested_with,amount",
        "2025-06-01 10:04:00,card-1,2.49,899.00",
    ],
    "sensor_alarms": [
        "rowtime,room,alarm",
        "2025-06-01 09:09:00,lab,warmed from 20 to 26",
        "2025-06-01 09:15:00,cellar,silent since 09:00",
    ],
    "missed_deadline": ["rowtime,id,customer", "2025-06-01 09:00:40,2,Bolt", "2025-06-01 09:00:50,3,Cogs"],
}


@pytest.mark.parametrize("name", RESULTS)
def test_an_example_prints_its_alerts(name):
    result = run_shell("--format", "csv", "-f", f"examples/{name}.sql")
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines() == RESULTS[name]
