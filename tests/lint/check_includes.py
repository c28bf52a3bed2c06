"""Checks which folders include which. `./dev lint` runs it from the project's root.

Each directory counts as a folder of its own, so a folder and its subfolder may not include each other either.
"""

import fnmatch
import graphlib
import itertools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

# Only a server's start and a shard's restore may know that an older format exists.
MAY_INCLUDE_UPGRADE = (
    "upgrade/*",
    "tests/*",
    "engine/sessions/database.cpp",
    "libweir/older_shards.cpp",
)

INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


@dataclass(frozen=True, order=True)
class Include:
    source: PurePosixPath
    line: int
    header: PurePosixPath

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.header}"


def find_includes(root: Path) -> Iterator[Include]:
    """Yields each include of one of the project's own files, with paths from `root`."""
    folders = (top for top in root.iterdir() if top.name != "build" and not top.name.startswith("."))
    for path in (path for folder in folders for path in folder.rglob("*") if path.suffix in (".h", ".cpp")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if not (match := INCLUDE.match(line)):
                continue
            # The compiler looks beside the including file first. A generated header is in neither place.
            headers = [base / match[1] for base in (path.parent, root) if (base / match[1]).is_file()]
            if headers:
                source, header = (
                    PurePosixPath(each.resolve().relative_to(root)) for each in (path, headers[0])
                )
                yield Include(source, number, header)


def find_cycles(includes: list[Include]) -> Iterator[str]:
    """Describes cycles between folders, until cutting one arrow of each would leave none."""
    arrows: dict[str, dict[str, list[Include]]] = {}
    for include in includes:
        if include.source.parent != include.header.parent:
            targets = arrows.setdefault(str(include.source.parent), {})
            targets.setdefault(str(include.header.parent), []).append(include)
    while True:
        try:
            graphlib.TopologicalSorter(arrows).prepare()
            return
        except graphlib.CycleError as error:
            cycle: list[str] = error.args[1][::-1]
        # The arrow with the fewest includes is most likely the one that runs backwards.
        source, target = min(itertools.pairwise(cycle), key=lambda pair: len(arrows[pair[0]][pair[1]]))
        culprits = "".join(f"\n  {include}" for include in arrows[source].pop(target))
        yield f"include cycle: {' -> '.join(cycle)}{culprits}"


def find_uses_of_upgrade(includes: list[Include]) -> Iterator[str]:
    for include in includes:
        is_allowed = any(fnmatch.fnmatch(str(include.source), pattern) for pattern in MAY_INCLUDE_UPGRADE)
        if include.header.parts[0] == "upgrade" and not is_allowed:
            yield f"{include}, but only a start and a shard's restore may use upgrade/"


def main() -> int:
    includes = sorted(find_includes(Path.cwd()))
    faults = [*find_cycles(includes), *find_uses_of_upgrade(includes)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
