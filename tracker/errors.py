"""The one exception that users are meant to see."""


class TrackerError(Exception):
    """Bad input or an unusable environment. The message is one line: the cause, then the remedy."""
