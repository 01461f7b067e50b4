"""Errors whose message is written for the user."""


class CrackSegError(Exception):
    """Bad input or set-up. Commands and nodes show the message without a traceback."""


class BadFrameError(CrackSegError):
    """One image cannot be used. The next one may be fine."""
