"""The check of includes passes a layered tree, and fails on each thing that it is there to find."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).with_name("check_includes.py")


def check(root, includes):
    """Runs the script on a tree that has these files, each with the given includes."""
    for name, headers in includes.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f'#include "{header}"\n' for header in headers))
    result = subprocess.run([sys.executable, SCRIPT], cwd=root, capture_output=True, text=True)
    assert result.stderr == ""
    return result.returncode, result.stdout


def test_layers_pass(tmp_path):
    tree = {
        "top/a.cpp": ["top/b.h", "left/l.h", "right/r.h", "grammar/Generated.h"],
        "top/b.h": [],
        "left/l.h": ["base/b.h"],
        "right/r.h": ["base/b.h"],
        "base/b.h": [],
        "build/unity.cpp": ["upgrade/old.h"],
        "upgrade/old.h": [],
    }
    assert check(tmp_path, tree) == (0, "")


def test_cycle_through_three_folders_names_its_rarest_arrow(tmp_path):
    tree = {
        "a/a.h": ["b/b.h"],
        "a/a.cpp": ["b/b.h"],
        "b/b.h": ["c/c.h"],
        "b/b.cpp": ["c/c.h"],
        "c/c.h": [],
        "c/c.cpp": ["c/c.h", "a/a.h"],
    }
    status, output = check(tmp_path, tree)
    heading, *culprits = output.splitlines()
    assert status == 1
    assert all(arrow in heading for arrow in ("a -> b", "b -> c", "c -> a"))
    assert culprits == ["  c/c.cpp:2: includes a/a.h"]


@pytest.mark.parametrize("spelling", ["a/a.h", "../a.h"])
def test_folder_and_its_subfolder_may_not_include_each_other(tmp_path, spelling):
    status, output = check(tmp_path, {"a/a.h": [], "a/a.cpp": ["a/b/b.h"], "a/b/b.h": [spelling]})
    assert status == 1
    assert "a -> a/b" in output


def test_every_cycle_is_reported(tmp_path):
    tree = {"a/a.h": ["b/b.h"], "b/b.h": ["a/a.h"], "c/c.h": ["d/d.h"], "d/d.h": ["c/c.h"]}
    assert check(tmp_path, tree)[1].count("include cycle") == 2


def test_only_listed_files_may_include_upgrade(tmp_path):
    tree = {
        "upgrade/old.h": [],
        "upgrade/old.cpp": ["upgrade/old.h"],
        "tests/unit/old_test.cpp": ["upgrade/old.h"],
    }
    assert check(tmp_path, tree) == (0, "")
    status, output = check(tmp_path, {"planner/plan.cpp": ["upgrade/old.h"]})
    assert status == 1
    assert output.startswith("planner/plan.cpp:1: includes upgrade/old.h, but only a start")
