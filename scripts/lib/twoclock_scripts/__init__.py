"""The Python behind scripts/sweep and scripts/report. Login nodes may have only Python 3.6."""

from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2]


class UsageError(Exception):
    """Ends a script with one message and status 2."""
