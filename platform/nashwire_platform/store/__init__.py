"""Stored runs: one SQLite database that any number of processes share."""

from nashwire_platform.store.database import Batch, Store, UnknownRun

__all__ = ["Batch", "Store", "UnknownRun"]
