-- One database holds one fabric. Times are microseconds since 1970, UTC. A GUID is stored as the
-- signed integer with the same 64 bits: printf('0x%016x', guid) spells it.

CREATE TABLE fabric (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    simulated INTEGER NOT NULL,
    swept_at INTEGER NOT NULL,
    local_guid INTEGER NOT NULL,
    local_port INTEGER NOT NULL,
    kind INTEGER NOT NULL
);

-- Topology as changes over time: a row holds from `since` up to `until`, which is NULL for the
-- present. In settings, 0 means unknown. Codes are those of lib/model/port.h and rate.h.

CREATE TABLE node (
    since INTEGER NOT NULL,
    until INTEGER,
    guid INTEGER NOT NULL,
    description TEXT NOT NULL,
    type INTEGER NOT NULL,
    port_count INTEGER NOT NULL,
    system_guid INTEGER NOT NULL,
    vendor_id INTEGER NOT NULL,
    device_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    enhanced_port0 INTEGER NOT NULL,
    silent INTEGER NOT NULL,
    absent_at INTEGER NOT NULL,
    io_unit_known INTEGER NOT NULL,
    io_unit TEXT NOT NULL -- the JSON that the API gives
);
CREATE UNIQUE INDEX node_present ON node (guid) WHERE until IS NULL;
CREATE INDEX node_ended ON node (until) WHERE until IS NOT NULL;

CREATE TABLE port (
    since INTEGER NOT NULL,
    until INTEGER,
    guid INTEGER NOT NULL,
    number INTEGER NOT NULL,
    -- The far end of its link, or 0. The link is up unless lost_at is set.
    peer_guid INTEGER NOT NULL,
    peer_number INTEGER NOT NULL,
    lost_at INTEGER NOT NULL,
    port_guid INTEGER NOT NULL,
    gid_prefix INTEGER NOT NULL,
    state INTEGER NOT NULL,
    physical_state INTEGER NOT NULL,
    lanes INTEGER NOT NULL,
    speed INTEGER NOT NULL,
    lid INTEGER NOT NULL,
    lmc INTEGER NOT NULL,
    sm_lid INTEGER NOT NULL,
    mtu_bytes INTEGER NOT NULL,
    data_vls INTEGER NOT NULL,
    capabilities INTEGER NOT NULL,
    capabilities2 INTEGER NOT NULL,
    widths_enabled INTEGER NOT NULL,
    widths_supported INTEGER NOT NULL,
    speeds_enabled INTEGER NOT NULL,
    speeds_supported INTEGER NOT NULL,
    mtu_supported_bytes INTEGER NOT NULL,
    vls_supported INTEGER NOT NULL,
    lanes_transmitting INTEGER NOT NULL,
    lanes_receiving INTEGER NOT NULL,
    link_quality INTEGER NOT NULL,
    physical_error_limit INTEGER NOT NULL,
    overrun_error_limit INTEGER NOT NULL,
    error_actions INTEGER NOT NULL,
    enforces_pkey_inbound INTEGER NOT NULL,
    enforces_pkey_outbound INTEGER NOT NULL,
    -- A bit for each setting in which 0 is a value, set if it is known.
    known INTEGER NOT NULL
);
CREATE UNIQUE INDEX port_present ON port (guid, number) WHERE until IS NULL;
CREATE INDEX port_ended ON port (until) WHERE until IS NOT NULL;
CREATE INDEX port_past ON port (guid, number, since);
CREATE INDEX port_lost ON port (until) WHERE lost_at != 0;

-- Counters. Each port that was ever read is a series; series are numbered from 0 with no gaps, and
-- 64 of them make a chunk. lib/store/layout.h gives the ids, and codec.h the blobs.

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    guid INTEGER NOT NULL,
    number INTEGER NOT NULL,
    UNIQUE (guid, number)
);

-- A new node took the place of an absent one, and its series with it.
CREATE TABLE replacement (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    old_guid INTEGER NOT NULL,
    new_guid INTEGER NOT NULL
);

-- Raw values and totals as last read, from which deltas carry on after a restart.
CREATE TABLE last_reading (
    chunk INTEGER PRIMARY KEY,
    data BLOB NOT NULL
);

-- A block is up to 64 sweeps within one five-minute period. Only the newest block is open.
CREATE TABLE sweep (
    at INTEGER PRIMARY KEY,
    block INTEGER NOT NULL,
    position INTEGER NOT NULL,
    follows_gap INTEGER NOT NULL,
    UNIQUE (block, position)
);

-- The open block's deltas, by sweep and chunk, since that is how they arrive.
CREATE TABLE open_sample (
    id INTEGER PRIMARY KEY,
    data BLOB NOT NULL
);

-- Closed blocks' deltas, by block and series, since that is how they are read. A port with no row
-- was not read during the block.
CREATE TABLE sample_block (
    id INTEGER PRIMARY KEY,
    data BLOB NOT NULL
);

-- The sums and peaks of the closed blocks, by resolution, period and chunk.
CREATE TABLE rollup (
    id INTEGER PRIMARY KEY,
    data BLOB NOT NULL
);

-- How far back the history is whole. Kinds: 0 sweeps, 1 five minutes, 2 hours, 3 days, 4 topology.
CREATE TABLE horizon (
    kind INTEGER PRIMARY KEY,
    kept_after INTEGER NOT NULL
);

-- The increases of error counters that the rules count, by the minute. They are rare, so they are
-- kept as plain rows too.
CREATE TABLE error_increase (
    minute_at INTEGER NOT NULL,
    guid INTEGER NOT NULL,
    number INTEGER NOT NULL,
    counter TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (minute_at, guid, number, counter)
) WITHOUT ROWID;

-- In both of these, subjects is the JSON array that the API gives.

CREATE TABLE event (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    type TEXT NOT NULL,
    severity TEXT NOT NULL,
    message TEXT NOT NULL,
    subjects TEXT NOT NULL
);
CREATE INDEX event_time ON event (at);

-- The latest episode of each fault. Earlier ones are in the events.
CREATE TABLE alert (
    id TEXT PRIMARY KEY,
    rule TEXT NOT NULL,
    severity TEXT NOT NULL,
    message TEXT NOT NULL,
    subjects TEXT NOT NULL,
    identifying_subjects INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    resolved_at INTEGER,
    reason TEXT,
    -- JSON arrays, of findings and of host names.
    evidence TEXT NOT NULL,
    hosts TEXT NOT NULL
);
CREATE INDEX alert_resolved ON alert (resolved_at) WHERE resolved_at IS NOT NULL;

-- For people, in the sqlite3 shell.

CREATE VIEW event_log AS
SELECT datetime(at / 1000000, 'unixepoch') AS time, type, severity, message FROM event;

CREATE VIEW error_log AS
SELECT datetime(minute_at / 1000000, 'unixepoch') AS minute,
    printf('0x%016x', error_increase.guid) AS guid, description, number AS port, counter, amount
FROM error_increase LEFT JOIN node ON node.guid = error_increase.guid AND until IS NULL;

CREATE VIEW link_log AS
SELECT datetime(port.since / 1000000, 'unixepoch') AS since,
    datetime(port.until / 1000000, 'unixepoch') AS until,
    printf('0x%016x', port.guid) AS guid, near.description, number AS port,
    printf('0x%016x', peer_guid) AS peer_guid, far.description AS peer_description,
    peer_number AS peer_port, lost_at = 0 AS up, lanes
FROM port
LEFT JOIN node AS near ON near.guid = port.guid AND near.until IS NULL
LEFT JOIN node AS far ON far.guid = peer_guid AND far.until IS NULL
WHERE peer_guid != 0;
