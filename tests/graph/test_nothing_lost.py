"""After each mishap the very next read works, and the same command then gives the graph of an undisturbed run."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import local_neo4j
import pictured_notes
import pytest
from engines import ON_NEO4J, clear_neo4j
from graph_contents import contents, facts, faults, image_files
from mishaps import PATIENCE, Command
from notes_app import home, note, row

import tapgraph

KILLS = int(os.environ.get("TAPGRAPH_TEST_KILLS", "50"))
STEPS_AFTER_EACH_BATCH = (0, 4, 8, 11)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return pictured_notes.record(tmp_path_factory.mktemp("recording"))


@pytest.fixture(scope="module")
def undisturbed(recording, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert Command("ingest", recording, "--graph", folder).ended() == 0
    with tapgraph.open(folder) as graph:
        return contents(graph)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("tapgraph.ingest.batches.STEPS_A_BATCH", 4)


def empty(location):
    clear_neo4j(location) if "://" in location else shutil.rmtree(location, ignore_errors=True)


def steps_stored(location):
    with tapgraph.open(location) as graph:
        return graph.stats()["steps"]


def assert_recovers(location, recording, undisturbed):
    with tapgraph.open(location) as graph:
        assert graph.stats()["steps"] in STEPS_AFTER_EACH_BATCH
        graph.ingest(recording)
        assert contents(graph) == undisturbed
        assert all(graph.store.images.is_whole(screen["screenshot"]) for screen in undisturbed["Screen"])


def durations(command):
    return {
        event: later - at for event, at, later in zip(command.events, command.times, command.times[1:], strict=False)
    }


def disturb(location, recording, undisturbed, number, times):
    """Sends a signal to ingests at random moments, and gives how each ended and the last thing that it did.

    The graph is emptied only once it is whole, so most ingests start on what the one before left.
    """
    timed = Command("ingest", recording, "--graph", location)
    assert timed.ended() == 0
    lasts = durations(timed)
    chance, ends, stored = random.Random(6), [], STEPS_AFTER_EACH_BATCH[-1]
    for _ in range(times):
        if stored == STEPS_AFTER_EACH_BATCH[-1]:
            assert_recovers(location, recording, undisturbed)
            empty(location)
            stored = 0
        event = chance.choices(("start", "write", "commit"), (1, 4, 5))[0]
        command = Command("ingest", recording, "--graph", location).until(event)
        time.sleep(chance.uniform(0, 1.2 * lasts[event]))
        command.send(number)
        ends.append((command.ended(), command.events[-1], command.errors.strip()))
        lasts |= durations(command)  # a server gets faster as it warms up
        committed = STEPS_AFTER_EACH_BATCH[STEPS_AFTER_EACH_BATCH.index(stored) + command.events.count("written")]
        stored = steps_stored(location)
        assert stored in STEPS_AFTER_EACH_BATCH and stored >= committed
    assert_recovers(location, recording, undisturbed)
    return ends


def test_kills_at_random_moments_lose_nothing(location, recording, undisturbed):
    ends = disturb(location, recording, undisturbed, signal.SIGKILL, KILLS)
    assert {code for code, _, _ in ends} <= {-signal.SIGKILL, 0}
    assert any(event in ("write", "commit") for _, event, _ in ends)
    print("last events:", sorted(event for _, event, _ in ends))


def test_ctrl_c_ends_in_one_word_and_loses_nothing(location, recording, undisturbed):
    ends = disturb(location, recording, undisturbed, signal.SIGINT, max(KILLS // 8, 1))
    # One that comes after the last write may meet a process that is already on its way out.
    assert {(code, errors) for code, event, errors in ends if event != "written"} == {(130, "Interrupted.")}


def test_ctrl_c_ends_an_ingest_that_waits_for_another(location, recording, undisturbed):
    first = Command("ingest", recording, "--graph", location, hold_at=("commit", 1)).until("commit")
    second = Command("ingest", recording, "--graph", location).until("start")
    time.sleep(1)
    second.send(signal.SIGINT)
    assert (second.ended(), second.errors.strip()) == (130, "Interrupted.")
    first.resume()
    assert first.ended() == 0
    assert_recovers(location, recording, undisturbed)


def processes_in(session):
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, its_session = status.read_text().rpartition(")")[2].split()[:4]
        except OSError:
            continue
        found += [int(status.parent.name)] if int(its_session) == session and state != "Z" else []
    return found


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="processes are listed from /proc")
def test_a_kill_leaves_no_worker_behind(recording, tmp_path):
    command = Command("ingest", recording, "--graph", tmp_path, "--workers", 2, hold_at=("write", 1)).until("write")
    assert len(processes_in(command.pid)) >= 3
    command.send(signal.SIGKILL)
    command.ended()
    deadline = time.monotonic() + 12  # less than a worker's own idle time-out
    while (left := processes_in(command.pid)) and time.monotonic() < deadline:
        time.sleep(0.1)
    command.send(signal.SIGKILL, group=True)
    assert left == []


def test_two_ingests_of_one_recording_store_it_once(location, recording, undisturbed):
    commands = [Command("ingest", recording, "--graph", location) for _ in range(2)]
    assert [(command.ended(), command.errors) for command in commands] == [(0, "")] * 2
    with tapgraph.open(location) as graph:
        assert contents(graph) == undisturbed


def test_two_ingests_of_different_recordings_store_both(graph, recording, tmp_path):
    other = pictured_notes.record(tmp_path / "other", *pictured_notes.TOUR[4:-1], (note("Other"), None))
    commands = [Command("ingest", each, "--graph", graph.location) for each in (recording, other)]
    assert [command.ended() for command in commands] == [0, 0]
    with tapgraph.open(tmp_path / "in turn") as in_turn:
        in_turn.ingest(recording, other)
        assert facts(graph) == facts(in_turn)
    assert faults(graph) == []


def test_a_reader_during_writes_sees_whole_batches(graph, recording, undisturbed):
    command, seen = Command("ingest", recording, "--graph", graph.location), set()
    deadline = time.monotonic() + PATIENCE
    while STEPS_AFTER_EACH_BATCH[-1] not in seen and time.monotonic() < deadline:
        with graph.store.reading() as view:
            counts = view.counts()
            assert faults(graph) == [] and view.counts() == counts
        seen.add(counts["steps"])
        time.sleep(0.01)
    assert command.ended() == 0
    assert seen <= set(STEPS_AFTER_EACH_BATCH)
    assert graph.check(tapgraph.Screen.load(None, home().encode()), row(0)).verdict == "recorded"


def test_a_read_in_hand_keeps_its_revision(graph, recording):
    command = Command("ingest", recording, "--graph", graph.location, hold_at=("write", 2)).until("write", 2)
    with graph.store.reading() as view:
        command.resume()
        time.sleep(1)
        assert view.counts()["steps"] == 4
    assert command.ended() == 0
    assert graph.stats()["steps"] == 11


@ON_NEO4J
def test_neo4j_restarted_in_mid_write(neo4j_server, recording, undisturbed, tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", local_neo4j.PASSWORD)
    monkeypatch.setenv("TAPGRAPH_IMAGES", str(tmp_path))
    clear_neo4j(neo4j_server.uri)
    command = Command("ingest", recording, "--graph", neo4j_server.uri, hold_at=("commit", 2)).until("commit", 2)
    with tapgraph.open(neo4j_server.uri) as reader:
        assert reader.stats()["steps"] == 4
        neo4j_server.stop(kill=True)
        neo4j_server.start()
        command.resume()
        assert command.ended() == 2
        assert command.errors.startswith("Error: cannot reach Neo4j") and command.errors.count("\n") == 1
        assert reader.stats()["steps"] == 4
    assert_recovers(neo4j_server.uri, recording, undisturbed)


class Disk:
    """A small tmpfs where mounting is allowed. Elsewhere a limit on the size of files stands in for it."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.limits = folder, ()
        command = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder]
        allowed = os.geteuid() == 0 and shutil.which("mount")
        self.mounted = bool(allowed) and subprocess.run(command, capture_output=True).returncode == 0

    def leave(self, free):
        if not self.mounted:
            largest = max((file.stat().st_size for file in self.folder.rglob("*.lbug")), default=0)
            self.limits = [(resource.RLIMIT_FSIZE, largest + max(free, 1024))]  # Python probes its temporary folder
            return
        with (self.folder / "filler").open("wb") as filler:
            if size := max(shutil.disk_usage(self.folder).free - free, 0):
                os.posix_fallocate(filler.fileno(), 0, size)

    def clear(self):
        (self.folder / "filler").unlink(missing_ok=True)


@pytest.fixture
def disk(tmp_path):
    made = Disk(tmp_path / "disk")
    yield made
    if made.mounted:
        subprocess.run(["umount", "-l", made.folder], check=True)


FREE_KB = [int(size) for size in os.environ.get("TAPGRAPH_TEST_FREE_KB", "0 900 2600").split()]


@pytest.mark.parametrize("free_kb", FREE_KB)
@pytest.mark.parametrize("write", [1, 2])
def test_a_full_disk_is_named_and_loses_nothing(disk, recording, undisturbed, write, free_kb):
    location = str(disk.folder / "graph")
    if write > 1:
        earlier = Command("ingest", recording, "--graph", location, hold_at=("write", write)).until("write", write)
        earlier.send(signal.SIGKILL)
        earlier.ended()
    disk.leave(free_kb * 1024)
    command = Command("ingest", recording, "--graph", location, limits=disk.limits)
    if (code := command.ended()) or not free_kb:
        assert code == 2 and command.errors.count("\n") == 1
        assert "is full" in command.errors
    assert steps_stored(location) in STEPS_AFTER_EACH_BATCH[write - 1 :]  # while the disk is still full
    disk.clear()
    assert_recovers(location, recording, undisturbed)


@ON_NEO4J
def test_a_full_image_folder_loses_nothing_on_neo4j(disk, neo4j_location, recording, undisturbed, monkeypatch):
    monkeypatch.setenv("TAPGRAPH_IMAGES", str(disk.folder))
    disk.leave(2048)
    command = Command("ingest", recording, "--graph", neo4j_location, limits=disk.limits)
    assert command.ended() == 2 and str(disk.folder) in command.errors
    disk.clear()
    assert_recovers(neo4j_location, recording, undisturbed)


@pytest.mark.parametrize("moment", [("commit", 1), ("written", 1), ("write", 2)])
def test_a_forget_that_is_killed_is_finished_by_the_next(graph, recording, moment):
    graph.ingest(recording)
    arguments = "forget", "--app", "org.example.notes", "--graph", graph.location
    command = Command(*arguments, hold_at=moment).until(*moment)
    command.send(signal.SIGKILL)
    command.ended()
    assert bool(faults(graph)) == (graph.stats()["steps"] == 0)
    assert Command(*arguments).ended() == 0
    assert (contents(graph), image_files(graph), faults(graph)) == ({}, [], [])


def test_a_restore_that_is_killed_stores_nothing(graph, recording, undisturbed, tmp_path):
    with tapgraph.open(tmp_path / "source") as source:
        source.ingest(recording)
        source.backup(tmp_path / "backup.tar")
    command = Command("restore", tmp_path / "backup.tar", "--graph", graph.location, hold_at=("commit", 1))
    command.until("commit").send(signal.SIGKILL)
    command.ended()
    assert contents(graph) == {}
    graph.restore(tmp_path / "backup.tar")
    assert (contents(graph), faults(graph)) == (undisturbed, [])
