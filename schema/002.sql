-- At most one row: the snapshot that the fabric is compared with, as the JSON of `fabwatch sweep`.
CREATE TABLE baseline (
    length INTEGER NOT NULL, -- of the JSON, in bytes
    deflated BLOB NOT NULL   -- by zlib
);
