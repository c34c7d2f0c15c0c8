CREATE TABLE IF NOT EXISTS runs (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL UNIQUE,
    info TEXT NOT NULL,  -- JSON
    checksum INTEGER,  -- of the other columns
    marked INTEGER NOT NULL DEFAULT 0,
    contents TEXT  -- JSON: what the other tables hold of this run
);

CREATE TABLE IF NOT EXISTS setups (
    run TEXT PRIMARY KEY REFERENCES runs (run) ON DELETE CASCADE,
    scenario TEXT NOT NULL,  -- JSON, with every default filled in
    header TEXT  -- JSON
);

CREATE TABLE IF NOT EXISTS agents (
    run TEXT PRIMARY KEY REFERENCES runs (run) ON DELETE CASCADE,
    states TEXT NOT NULL  -- JSON
);

CREATE TABLE IF NOT EXISTS chunks (
    run TEXT NOT NULL REFERENCES runs (run) ON DELETE CASCADE,
    first INTEGER NOT NULL,
    count INTEGER NOT NULL,
    digest TEXT NOT NULL,  -- of the record up to the end of this chunk
    rows BLOB NOT NULL,  -- little-endian float64
    PRIMARY KEY (run, first)
);

CREATE TABLE IF NOT EXISTS events (
    run TEXT NOT NULL REFERENCES runs (run) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    event TEXT NOT NULL,  -- JSON
    PRIMARY KEY (run, number)
);

CREATE TABLE IF NOT EXISTS decisions (
    run TEXT NOT NULL REFERENCES runs (run) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    version INTEGER,
    decision TEXT NOT NULL,  -- JSON
    policy BLOB,  -- arrays
    PRIMARY KEY (run, number)
);

-- The newest point from which a run can go on, and how many events and decisions it had by then.
CREATE TABLE IF NOT EXISTS checkpoints (
    run TEXT PRIMARY KEY REFERENCES runs (run) ON DELETE CASCADE,
    events INTEGER NOT NULL,
    decisions INTEGER NOT NULL,
    notes TEXT NOT NULL,  -- JSON
    arrays BLOB NOT NULL
);

-- One for each event, decision and policy.
CREATE TABLE IF NOT EXISTS checksums (
    run TEXT NOT NULL REFERENCES runs (run) ON DELETE CASCADE,
    part TEXT NOT NULL,
    number INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (run, part, number)
) WITHOUT ROWID;

-- Runs that another program has changed, or in which a reader has found damage.
CREATE TABLE IF NOT EXISTS suspects (
    run TEXT PRIMARY KEY,
    serial INTEGER,  -- if its row in `runs` is gone
    damage TEXT  -- what was found; NULL until it is checked
) WITHOUT ROWID;

CREATE TRIGGER IF NOT EXISTS runs_deleted AFTER DELETE ON runs BEGIN
    REPLACE INTO suspects (run, serial) VALUES (old.run, old.serial);
END;

-- A process of an older release may have had the store open since before its upgrade.
CREATE TRIGGER IF NOT EXISTS older_release BEFORE INSERT ON runs WHEN new.contents IS NULL BEGIN
    SELECT raise(ABORT, 'a newer release has upgraded it');
END;

-- Each write of this release changes `contents`, which an older one does not know.
CREATE TRIGGER IF NOT EXISTS older_release_update BEFORE UPDATE OF checksum, marked ON runs
WHEN new.contents IS old.contents BEGIN
    SELECT raise(ABORT, 'a newer release has upgraded it');
END;
