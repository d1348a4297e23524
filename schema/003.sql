-- Silences, marks, and what has been or is to be sent to receivers.

CREATE TABLE silence (
    id INTEGER PRIMARY KEY,
    is_acknowledgement INTEGER NOT NULL,
    owner TEXT NOT NULL,
    reason TEXT NOT NULL,
    scope TEXT,
    rule TEXT,
    alert TEXT,
    outcome TEXT,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    ended_at INTEGER
);

-- What a silence covers while it lasts; number 0 is the whole node. The rate is as it was before.
CREATE TABLE silenced_port (
    silence INTEGER NOT NULL,
    guid INTEGER NOT NULL,
    number INTEGER NOT NULL,
    lanes INTEGER NOT NULL,
    speed INTEGER NOT NULL,
    PRIMARY KEY (silence, guid, number)
) WITHOUT ROWID;

CREATE TABLE mark (
    name TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    scope TEXT,
    created_at INTEGER NOT NULL,
    minimum_bytes INTEGER NOT NULL
);

-- As struct marked_total in lib/checks/health/mark.h. The counter is NULL for a port not read.
CREATE TABLE marked_total (
    mark TEXT NOT NULL,
    position INTEGER NOT NULL,
    guid INTEGER NOT NULL,
    number INTEGER NOT NULL,
    counter TEXT,
    total INTEGER NOT NULL,
    PRIMARY KEY (mark, position)
) WITHOUT ROWID;

-- Bodies not yet accepted, to be sent in order of id. They hold no secret.
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    receiver TEXT NOT NULL,
    body TEXT NOT NULL
);

-- The alerts that each receiver has been told are firing, and in which summary, if in one.
CREATE TABLE told (
    receiver TEXT NOT NULL,
    alert TEXT NOT NULL,
    severity TEXT NOT NULL,
    summary TEXT,
    PRIMARY KEY (receiver, alert)
) WITHOUT ROWID;
