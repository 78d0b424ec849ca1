"""The injector sees every way to write, and its disk loses all that a real one may."""

import contextlib
import errno
import os
from pathlib import Path

import pytest

from ledger.core.durable import sync_path
from tests.faults.disk import listing
from tests.faults.injector import Injector, Killed, real

DATA = b"12345678"


def through_stream(mode, data=DATA, **options):
    with open("file", mode, **options) as stream:
        stream.writelines([data])


def through_descriptor():
    descriptor = os.open("file", os.O_WRONLY | os.O_CREAT)
    try:
        os.write(descriptor, DATA)
    finally:
        os.close(descriptor)


WAYS = {
    "buffered": lambda: through_stream("xb"),
    "updating": lambda: through_stream("w+b"),
    "text": lambda: through_stream("w", DATA.decode(), encoding="ascii"),
    "raw": lambda: through_stream("ab", buffering=0),
    "os.write": through_descriptor,
    "write_bytes": lambda: Path("file").write_bytes(DATA),
}


def outcomes(injector):
    return {frozenset(listing(injector.after_power_cut(seed)).items()) for seed in range(1000)}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_every_way_to_write_is_seen_and_can_fail(way):
    with Injector(".").watching() as injector:
        way()
    assert (injector.steps, listing(injector.model)) == (["create", "write"], {"file": DATA})
    for fault, error in (("error", OSError), ("kill", Killed)):
        Path("file").unlink()
        with Injector(".").watching(fault, 1), pytest.raises(error):
            way()
    assert Path("file").read_bytes() == DATA[:4]


def test_a_disk_fills_within_a_write_and_stays_full():
    with Injector(".").watching("full", 1):
        for write in (WAYS["buffered"], Path("folder").mkdir):
            with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
                write()
        assert Path("file").read_bytes() == DATA[:4]
        Path("file").unlink()


def test_a_killed_process_cleans_nothing_up():
    with Injector(".").watching("kill", 1), contextlib.suppress(Killed):
        try:
            WAYS["raw"]()
        finally:
            Path("file").unlink()
    assert Path("file").exists()


def test_a_write_that_goes_around_the_injector_fails_the_trial():
    with pytest.raises(AssertionError, match=r"back.*file"), Injector(".").watching():
        real.stream("file", "wb").close()


def test_unsynced_content_is_dropped_cut_or_zeroed():
    Path("file").write_bytes(b"<")
    with Injector(".").watching() as injector:
        through_stream("ab", b"ab")
    expected = {b"<", b"<a", b"<ab", b"<\0\0", b"<\0b", b"<a\0"}
    assert {dict(state)["file"] for state in outcomes(injector)} == expected
    with injector.watching():
        sync_path(Path("file"))
    assert outcomes(injector) == {frozenset({("file", b"<ab")})}


def test_each_unsynced_change_of_a_name_has_its_own_fate():
    for name in ("old", "doomed", "original"):
        Path(name).touch()
    with Injector(".").watching() as injector:
        os.rename("old", "new")
        os.unlink("doomed")
        os.link("original", "link")
        os.mkdir("folder")
        Path("file").touch()
        sync_path(Path("file"))
        sync_path(Path("folder"))
    states = [dict(state) for state in outcomes(injector)]
    assert len(states) == 2**5
    assert all(("old" in state) != ("new" in state) for state in states)
    with injector.watching():
        sync_path(Path())
    assert [set(dict(state)) for state in outcomes(injector)] == [
        {"new", "original", "link", "folder", "file"}
    ]
