import subprocess
from pathlib import Path

import pytest

from samples import CREATE_SAMPLES, CREATE_TOTAL

DRIVER = "/usr/share/java/postgresql.jar"


@pytest.fixture(scope="module")
def class_path(tmp_path_factory):
    classes = tmp_path_factory.mktemp("classes")
    subprocess.run(
        ["javac", "-cp", DRIVER, "-d", classes, Path(__file__).with_name("JdbcScenarios.java")], check=True
    )
    return f"{DRIVER}:{classes}"


@pytest.mark.parametrize("scenario", ["types", "copy", "subscription", "batch"])
def test_the_driver_gets_through(server, raw, class_path, scenario):
    raw.query(f"{CREATE_SAMPLES}; {CREATE_TOTAL}")
    url = f"jdbc:postgresql://127.0.0.1:{server.port}/weir?user=weir"
    command = ["java", "-cp", class_path, "JdbcScenarios", url, scenario]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stderr
