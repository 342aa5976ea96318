"""The part of migration 2 that the import of past transcripts needs."""

TABLES = """
    -- How far the import has read each file. A path names a project's folder, so only its digest is kept.
    CREATE TABLE past_files (
        folder INTEGER, name INTEGER,
        size INTEGER, modified_ns INTEGER,  -- null until it has been read to its end
        unlisted_us INTEGER NOT NULL,       -- its last row's time, if that was too old for the history; else 0
        position BLOB NOT NULL,
        PRIMARY KEY (folder, name)
    ) WITHOUT ROWID;

    -- The conversations that began as imported ones. Their titles and paths stay on the PC, also once they go on.
    CREATE TABLE imports (conversation TEXT PRIMARY KEY) WITHOUT ROWID;
"""
