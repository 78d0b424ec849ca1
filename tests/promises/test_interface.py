from tests.promises import interface


def test_all_that_was_offered_still_is():
    assert sorted(interface.pinned() - interface.lines()) == []


def test_nothing_becomes_public_by_accident():
    """If it is meant to be kept from now on, run `python -m tests.promises.interface`."""
    assert sorted(interface.lines() - interface.pinned()) == []
