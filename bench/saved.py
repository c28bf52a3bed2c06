"""Keeps each section's figures as JSON, apart for each size of input. A case replaces its earlier figures."""

import json
from pathlib import Path

from engines import BUILD
from section import Figures, Results


def path_of(section: str, events: int) -> Path:
    return BUILD / "figures" / str(events) / f"{section}.json"


def load(section: str, events: int) -> Results:
    path = path_of(section, events)
    return dict(json.loads(path.read_text())) if path.exists() else {}


def save(section: str, events: int, case: str, figures: Figures) -> None:
    path = path_of(section, events)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(load(section, events) | {case: figures}, indent=1) + "\n")
    partial.replace(path)
