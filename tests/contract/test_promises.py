"""Every name, parameter, command and flag in promised.txt stays."""

from tests.promises import beyond, offered, promised


def test_nothing_that_was_promised_is_gone():
    assert beyond(promised(), offered()) == []


def test_everything_public_is_listed():
    assert beyond(offered(), promised()) == [], "To promise these too, run: python -m tests.promises"
