"""Stored runs: one SQLite database that any number of processes share."""

from nashwire_platform.store.failures import Damaged, UnknownRun
from nashwire_platform.store.runs import Store
from nashwire_platform.store.writing import Batch

__all__ = ["Batch", "Damaged", "Store", "UnknownRun"]
