"""Following files through the real logrotate. A server follows several logs, each in another mode."""

import gzip
import json
import os
import re
import signal
import subprocess
import threading
import time
from collections import Counter
from contextlib import contextmanager, nullcontext

import pytest

from helpers import wait_for

OLD = "olddir old; createolddir"
DATED = "dateext; dateformat -%Y%m%d-{turn}"
ZSTD = "compress; compresscmd /usr/bin/zstd; compressext .zst"
XZ = "compress; compresscmd /usr/bin/xz; compressext .xz"
WAYS = ["create", "nocreate", "copytruncate", "copy", "renamecopy"]
KEEPING = ["", "compress", "compress; delaycompress", OLD, f"compress; {OLD}", DATED, "extension .json"]
# The stream's path, and logrotate's directives.
MODES = [
    *(("app.json", f"{way}; {keeping}") for way in WAYS for keeping in KEEPING),
    *(("*.json", f"{way}; extension .json") for way in WAYS),
    *(("app.json*", f"{way}; compress; delaycompress") for way in WAYS),
    ("*.json", f"copytruncate; extension .json; compress; {DATED}"),
    ("*.json", "nocreate; extension .json; compress"),
    ("*.json", f"create; addextension .json; compress; delaycompress; {OLD}"),
    ("app.json", f"copytruncate; {ZSTD}"),
]
# A folder beside the log's may be another program's, so only a row that was read leads there.
BESIDE = [("app.json", f"{way}; compress; olddir ../old; createolddir") for way in WAYS]
FIRST_MODE = int(os.environ.get("WEIR_FIRST_MODE", "0"))  # the tests of races take every fourth from there
ROTATIONS = int(os.environ.get("WEIR_ROTATIONS", "6"))


class Log:
    """A log in a folder of its own, and the stream that follows it."""

    format = "json"

    def __init__(self, weir, number, path, directives, options=""):
        self.weir, self.name, self.directives = weir, f"log{number}", directives
        self.folder = weir.files / self.name / "logs"
        self.folder.mkdir(parents=True)
        self.path = self.folder / "app.json"
        self.path.touch()
        self.options = f"connector = 'file', path = '{self.name}/logs/{path}', follow = true{options}"
        self.options += f", format = '{self.format}'"
        self.mode = f"{path}: {directives}"
        self.written, self.turns = [], 0

    def follow(self):
        self.weir(f"CREATE STREAM {self.name} (n INT) WITH ({self.options})")

    def line(self, n):
        return json.dumps({"n": n, "log": self.name}) + "\n"

    def write(self, count, n=None):
        start = len(self.written)
        numbers = [n] * count if n else range(start, start + count)
        with self.path.open("a") as file:
            file.write("".join(map(self.line, numbers)))
        self.written += numbers

    def rotate(self, keep=99):
        self.turns += 1
        directives = self.directives.format(turn=1000 + self.turns).split(";")
        settings = self.weir.files.parent / f"{self.name}.conf"
        settings.write_text("\n".join([f"{self.path} {{", f"rotate {keep}", "missingok", *directives, "}\n"]))
        settings.chmod(0o600)
        subprocess.run(["/usr/sbin/logrotate", "--force", "--state", "/dev/null", settings], check=True)

    def read(self):
        return [int(n) for n in self.weir.rows(f"SELECT n FROM {self.name}")]


def follow_all(weir, modes, first_lines=0):
    logs = [Log(weir, number, *mode) for number, mode in enumerate(modes)]
    for log in logs:
        log.write(first_lines)
        log.follow()
    return logs


def have_each_line_once(weir, logs):
    def wrong():
        """For each log that differs, the lines that are missing and those that are too many."""
        counts = [(log.mode, Counter(log.written), Counter(log.read())) for log in logs]
        return {
            mode: (list(written - read), list(read - written))
            for mode, written, read in counts
            if written != read
        }

    wait_for(wrong, {})
    assert weir("SELECT * FROM weir.rejected") == []


def write_last_lines(weir, logs):
    """A line that is read twice comes no later than these."""
    weir.restart()
    for _ in range(2):
        for log in logs:
            log.write(1)
        have_each_line_once(weir, logs)


@pytest.mark.parametrize(("is_down", "first_lines"), [(False, 150), (True, 150), (True, 0)])
@pytest.mark.parametrize("share", range(5))
def test_each_line_is_read_once_and_in_order(weir, is_down, first_lines, share):
    logs = follow_all(weir, (MODES + (BESIDE if first_lines else []))[share::5], first_lines)
    have_each_line_once(weir, logs)
    for rotations in (2, 1):
        with weir.killed() if is_down else nullcontext():
            for log in logs:
                for _ in range(rotations):
                    log.write(5)
                    log.rotate()
                log.write(3)
        have_each_line_once(weir, logs)
    write_last_lines(weir, logs)
    if is_down:
        assert [log.mode for log in logs if log.read() != log.written] == []


def test_rotations_in_quick_succession_while_the_server_is_killed(weir):
    logs = follow_all(weir, MODES[FIRST_MODE::4], first_lines=1)

    def churn():
        for turn in range(ROTATIONS):
            for log in logs:
                log.write(1 + turn % 3 * 70)
                log.rotate()
                log.write(1)

    writer = threading.Thread(target=churn)
    writer.start()
    while writer.is_alive():
        writer.join(0.3)
        weir.restart()
    write_last_lines(weir, logs)


def test_a_writer_that_goes_on_during_rotation_has_no_line_repeated_and_none_skipped_that_was_kept(weir):
    logs = follow_all(weir, [mode for mode in MODES[FIRST_MODE::4] if "zstd" not in mode[1]], 1)
    is_over = threading.Event()

    def write():
        while not is_over.is_set():
            for log in logs:
                log.write(1)
            time.sleep(0.003)

    def kept(log):
        files = [path for path in log.folder.rglob("*") if path.is_file()]
        texts = [gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files]
        return {int(n) for text in texts for n in re.findall(rb'(?m)^{"n": (\d+),.*}$', text)}

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for log in logs * ROTATIONS:
            log.rotate()
    finally:
        is_over.set()
        writer.join()
    for log in logs:
        log.write(1)
        wait_for(lambda log=log: (log.mode, kept(log) - set(log.read())), (log.mode, set()))
        assert [n for n, count in Counter(log.read()).items() if count > 1] == [], log.mode


def test_files_that_were_rotated_before_create_are_not_read(weir):
    logs = [
        Log(weir, n, *mode)
        for n, mode in enumerate(MODES)
        if mode[0] == "app.json" and "copy;" not in mode[1]
    ]
    logs += [Log(weir, len(MODES), "app.json", "renamecopy; compress; delaycompress")]
    for log in logs:
        for _ in range(2):
            log.write(2, n=-1)
            log.rotate()
        log.written = []
        log.follow()
    with weir.killed():
        for log in logs:
            log.write(3)
            log.rotate()
    write_last_lines(weir, logs)


def test_a_large_archive_is_read_from_where_its_file_was_left(weir):
    (log,) = follow_all(weir, [("app.json", "copytruncate; compress")])
    log.write(100_000)
    weir.awaits("SELECT count(*) FROM log0", "100000")
    with weir.killed():
        log.write(100_000)
        log.rotate()
    weir.awaits("SELECT count(*) > 100000 FROM log0", "t")
    weir.restart()
    log.write(1)
    weir.awaits("SELECT count(*), count(DISTINCT n) FROM log0", "200001 200001")


def test_each_file_may_have_a_header(weir):
    class CsvLog(Log):
        format = "csv"

        def line(self, n):
            return f"{n}\n"

    ways = ["create; compress", "copytruncate; compress", f"copytruncate; {OLD}", "renamecopy"]
    logs = [CsvLog(weir, n, "app.json", way) for n, way in enumerate(ways)]
    for log in logs:
        log.path.write_text("n\n")
        log.follow()
    for is_down in (True, False, True):
        with weir.killed() if is_down else nullcontext():
            for log in logs:
                for count in (2, 0, 1, 0):
                    log.write(count)
                    log.rotate()
                    log.path.write_text("n\n")
        have_each_line_once(weir, logs)
    write_last_lines(weir, logs)


def test_files_with_the_same_lines_are_each_read(weir):
    logs = follow_all(weir, [("app.json", way) for way in ("create", "create; compress")])
    for log in logs:
        log.write(2, n=7)
    have_each_line_once(weir, logs)
    with weir.killed():
        for log in logs * 3:
            os.utime(log.path, (0, time.time() - 1))  # the clock that stamps files is coarse
            log.rotate()
            log.write(2, n=7)
    have_each_line_once(weir, logs)


@contextmanager
def stopped(weir):
    weir.server.freeze()
    try:
        yield
    finally:
        weir.server.process.send_signal(signal.SIGCONT)


def repeat_after_rotation(log, count):
    log.rotate()
    # The clock that stamps files is coarse.
    probe = log.weir.files.parent / "probe"
    wait_for(lambda: probe.touch() or probe.stat().st_mtime_ns > log.path.stat().st_mtime_ns)
    log.write(count, n=7)


def follow_repeating(weir, ways):
    logs = [Log(weir, number, "app.json", way) for number, way in enumerate(ways)]
    for log in logs:
        log.write(2, n=7)
        log.follow()
    have_each_line_once(weir, logs)
    return logs


TRUNCATING = [f"copytruncate; {keeping}" for keeping in KEEPING]


@pytest.mark.parametrize("is_down", [False, True])
def test_a_truncated_log_that_gets_the_same_lines_again_is_read_again(weir, is_down):
    logs = follow_repeating(weir, TRUNCATING)
    for rotations in (1, 2):
        with weir.killed() if is_down else stopped(weir):
            for log in logs * rotations:
                repeat_after_rotation(log, 2)
        have_each_line_once(weir, logs)
    write_last_lines(weir, logs)


def test_a_truncation_that_was_seen_leaves_no_doubt(weir):
    logs = follow_repeating(weir, TRUNCATING)
    for count in (3, 4):
        for log in logs:
            log.rotate()
            log.write(1, n=7)
        have_each_line_once(weir, logs)
        for log in logs:
            log.write(count, n=7)
        have_each_line_once(weir, logs)
    # This one is asked about later than any of the others could be.
    last = Log(weir, len(logs), "app.json", "copy")
    last.write(1, n=7)
    last.follow()
    repeat_after_rotation(last, 1)
    weir.awaits("SELECT name FROM weir.connectors WHERE status <> 'running'", last.name)
    have_each_line_once(weir, logs)


def test_a_log_that_may_have_been_truncated_or_only_copied_is_asked_about(weir):
    logs = follow_repeating(weir, [*TRUNCATING, "copy", "copy; compress"])
    with weir.killed():
        for log in logs:
            repeat_after_rotation(log, 3)
    for log in logs:
        assert "SET (copytruncate = true)" in weir.awaits_status(log.name, "paused")
    weir.restart()
    for log in logs:
        weir.awaits_status(log.name, "paused")
        weir(f"ALTER STREAM {log.name} SET (copytruncate = {'copytruncate' in log.directives})")
    write_last_lines(weir, logs)


def test_the_same_lines_after_a_first_copy_into_a_folder_beside_are_asked_about(weir):
    (log,) = follow_repeating(weir, ["copytruncate; olddir ../old; createolddir"])
    with stopped(weir):
        repeat_after_rotation(log, 2)
    assert "SET (olddir = '../old')" in weir.awaits_status(log.name, "paused")
    weir(f"ALTER STREAM {log.name} SET (olddir = '../old')")
    have_each_line_once(weir, [log])


@pytest.mark.parametrize("filler", [200, 2000])
def test_a_new_file_that_differs_only_in_its_middle_is_another(weir, filler):
    def write(log, middle):
        for count, n in ((filler, 7), (1, middle), (filler, 7)):
            log.write(count, n)

    (log,) = follow_repeating(weir, ["copytruncate"])
    write(log, 1)
    have_each_line_once(weir, [log])
    with weir.killed():
        repeat_after_rotation(log, 2)
        write(log, 2)
        log.write(1, n=3)
    have_each_line_once(weir, [log])
    assert log.read() == log.written


def test_a_log_that_has_shrunk_and_has_no_copy_is_reported(weir):
    (log,) = follow_repeating(weir, ["copytruncate"])
    with log.path.open("a") as file:
        file.write(log.line(8) + "{")
    weir.awaits("SELECT lag FROM weir.connectors", "1")
    with weir.killed():
        log.rotate(keep=0)
        log.write(2, n=7)
        log.write(1, n=8)
    weir.awaits("SELECT detail LIKE '%has become shorter%' FROM weir.losses", "t")


@pytest.mark.parametrize("is_down", [False, True])
def test_a_first_rotation_out_of_reach_is_reported(weir, tmp_path, is_down):
    (tmp_path / "outside").mkdir()
    (log,) = follow_all(weir, [("app.json", f"copytruncate; olddir {tmp_path / 'outside'}")])
    with weir.killed() if is_down else stopped(weir):
        log.write(2)
        log.rotate()
    weir.awaits("SELECT detail LIKE '%may not have been read%' FROM weir.losses", "t")


def test_a_first_rotation_whose_copy_could_be_another_log_is_reported(weir):
    (log,) = follow_all(weir, [("app.json", "copytruncate; extension .json")])
    with stopped(weir):
        log.write(2)
        log.rotate()
        log.write(1)
    weir.awaits("SELECT detail LIKE '%app.1.json\" has not been read%' FROM weir.losses", "t")


def test_a_writer_that_does_not_append_leaves_a_hole_that_is_passed_over(weir):
    log = Log(weir, 0, "app.json", "copytruncate; compress")
    with log.path.open("w", buffering=1) as file:
        log.follow()
        for n in range(3):
            file.write(log.line(n))
            log.written.append(n)
            have_each_line_once(weir, [log])
            log.rotate()


@pytest.mark.parametrize("way", ["copytruncate", "copytruncate; compress", "create; compress"])
def test_a_first_rotation_into_a_folder_beside_is_asked_about(weir, way):
    ours, others = (Log(weir, n, "app.json", f"{way}; olddir ../old; createolddir") for n in range(2))
    for log in (ours, others):
        log.write(1, n=-1)
        log.rotate()
        log.written = []
        log.follow()
    with weir.killed():
        for log in (ours, others):
            log.write(2)
            log.rotate()
    wait_for(lambda: weir.rows("SELECT status FROM weir.connectors"), ["paused"] * 2)
    assert "SET (olddir = '../old')" in weir.awaits_status(ours.name, "paused")
    weir(f"ALTER STREAM {ours.name} SET (olddir = '../old'); ALTER STREAM {others.name} SET (olddir = '.')")
    others.written = []
    write_last_lines(weir, [ours, others])


def test_a_first_copytruncate_between_two_scans_is_asked_about(weir):
    (log,) = follow_all(weir, [("app.json", "copytruncate; olddir ../old; createolddir")])
    with stopped(weir):
        log.write(2)
        log.rotate()
    weir.awaits_status(log.name, "paused")
    weir(f"ALTER STREAM {log.name} SET (olddir = '../old')")
    write_last_lines(weir, [log])


def test_a_distant_olddir_is_named_by_an_option(weir):
    far = weir.files / "far/away"
    far.mkdir(parents=True)
    log = Log(weir, 0, "app.json", f"copytruncate; compress; olddir {far}", ", olddir = '../../far/away'")
    log.follow()
    with weir.killed():
        for _ in range(2):
            log.write(2)
            log.rotate()
    write_last_lines(weir, [log])


@pytest.mark.parametrize("is_down", [False, True])
def test_lines_that_are_out_of_reach_are_reported(weir, tmp_path, is_down):
    (tmp_path / "outside").mkdir()
    ways = [f"copytruncate; olddir {tmp_path / 'outside'}"]
    if is_down:
        ways += ["create", "copytruncate", f"create; {XZ}", f"copytruncate; {XZ}"]
    logs = follow_all(weir, [("app.json", way) for way in ways])
    for log in logs:
        log.write(2)
    have_each_line_once(weir, logs)
    with weir.killed() if is_down else nullcontext():
        for log in logs * 2:
            log.write(1)
            log.rotate(keep=1)
    weir.awaits(
        "SELECT DISTINCT object FROM weir.rejected WHERE detail LIKE '%may not have been read%' ORDER BY 1",
        *(log.name for log in logs),
    )
