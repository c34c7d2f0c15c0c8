"""Changes a stored run as if it had been written so."""

from msgspec.json import encode

from nashwire_platform.store import Store
from nashwire_platform.store.database import Connection
from nashwire_platform.store.writing import editing


def restate_scenario(run, **keys):
    """Give a run's scenario these keys, with the right checksum."""
    store = Store()
    run = store.find(run).run_id
    setup = encode(store.scenario(run) | keys), encode(store.header(run))
    with Connection(store.home / "nashwire.db") as db, editing(db, run) as writer:
        db.execute("DELETE FROM setups WHERE run = ?", (run,))
        writer.set_up(*setup)
