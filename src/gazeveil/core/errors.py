"""The one error that a user's mistake raises."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message gives the value, the reason and the remedy."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names joined for a message, cut short when there are many."""
    texts = [str(name)[:60] for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest if texts else "none"
