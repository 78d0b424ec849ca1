import errno
import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import ledger
from ledger.registry.folder_store import FolderStore
from tests.native.helpers import codes, plan, python
from tests.registry.helpers import admit, audit, bundle, submit


def test_processes_that_admit_the_same_requests_admit_each_once():
    for path in [bundle() for _ in range(9)]:
        for system in ("one", "two"):
            ledger.submit(path, "outbox", to="board", key="me.key", claim=ledger.Claim(system=system))
    line = ["-m", "ledger", "registry", "admit", "board", "outbox", "--key", "operator.key"]
    assert [p.wait() for p in [python(*line, stdout=subprocess.DEVNULL) for _ in range(3)]] == [1, 1, 1]
    with python("-m", "ledger", "verify", "board", stdout=subprocess.PIPE) as auditor:
        assert auditor.stdout.readline().startswith("INTACT board: 10 entries, 9 results")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("fault", ["killed", "error"])
def test_a_fault_at_any_step_leaves_a_sound_registry_and_the_next_admission_repairs_it(fault):
    request, other = submit(bundle()), submit(bundle())
    shutil.copytree("board", "fresh")
    for step in itertools.count():
        shutil.rmtree("board")
        shutil.copytree("fresh", "board")
        if (child := os.fork()) == 0:
            admit_with_fault(request, step, fault)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert audit(), step
        for path in (other, request):
            assert ledger.Registry("board").admit(path, key="operator.key")[0], step
        report = audit()
        assert (report.verdict, report.facts["details"]["results"]) == ("verified", 2), step
        assert ("registry-pending" in codes(report, "note"), os.listdir("board/.cache")) == (
            False,
            ["index.sqlite"],
        )
        if status == 0:
            break
        assert status == 9, step
    assert step > 15


def admit_with_fault(request, step, fault):
    """Exits with 0 if there were too few steps for the fault to happen."""
    calls, status = itertools.count(), 1

    def faulty(call):
        def wrapped(*arguments, **options):
            if next(calls) != step:
                return call(*arguments, **options)
            if fault == "killed":
                os._exit(9)
            raise OSError(errno.EIO, "I/O error")

        return wrapped

    os.fsync, os.replace = faulty(lambda descriptor: None), faulty(os.replace)
    try:
        ledger.Registry("board").admit(request, key="operator.key")
        status = 9 if next(calls) > step else 0
    except OSError:
        status = 9
    finally:
        os._exit(status)


def test_a_lost_or_garbled_index_is_made_again():
    admit(path := bundle())
    for damage in (Path.unlink, lambda index: index.write_bytes(b"junk" * 999)):
        damage(Path("board/.cache/index.sqlite"))
        assert codes(admit(path, system="renamed")) == ["run-repeated"]


def test_admitting_reads_no_more_in_a_long_history_and_full_tiles_replace_partial_ones(board, monkeypatch):
    def reads_of_an_admission():
        request, seen, read = submit(bundle()), [], FolderStore.read
        with monkeypatch.context() as patch:
            patch.setattr(FolderStore, "read", lambda store, name: (seen.append(name), read(store, name))[1])
            assert board.admit(request, key="operator.key")[0]
        return len(seen)

    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    early, identity = reads_of_an_admission(), board.identity
    for number in range(258):
        ledger.register(plan(), "asked", to=identity, key="me.key", label=str(number))
    assert all(board.admit("asked", key="operator.key"))
    assert reads_of_an_admission() <= early + 4
    assert (Path("board/tile/entries/000").is_file(), Path("board/tile/entries/000.p").exists()) == (
        True,
        False,
    )
    assert audit()
