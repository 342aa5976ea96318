"""The part of format 2 that forwarding needs."""

FORWARDING = """
    -- A conversation's `changes` are forwarded in stretches. Each lasts until the next begins, and the first is from 0.
    ALTER TABLE timelines RENAME TO whole_timelines;
    CREATE TABLE timelines (
        seq INTEGER PRIMARY KEY, conversation TEXT NOT NULL, from_us INTEGER NOT NULL, UNIQUE (conversation, from_us)
    );
    -- A server, which has machines, forwards nothing.
    INSERT INTO timelines SELECT seq, conversation, 0 FROM whole_timelines WHERE NOT EXISTS (SELECT 1 FROM machines);
    DROP TABLE whole_timelines;
    INSERT INTO timelines
    SELECT row_number() OVER (ORDER BY conversation, at_us) + (
            SELECT max(seq) FROM (
                SELECT max(seq) AS seq FROM conversations UNION ALL SELECT max(seq) FROM timelines
                UNION ALL SELECT max(seq) FROM responses UNION ALL SELECT max(seq) FROM alerts
                UNION ALL SELECT max(seq) FROM plan_limits UNION ALL SELECT max(seq) FROM tombstones
                UNION ALL SELECT max(seq) FROM answers
                UNION ALL SELECT CAST(value AS INTEGER) FROM meta WHERE name = 'seq_floor')),
        conversation, at_us
    FROM (
        SELECT conversation, at_us, row_number() OVER (PARTITION BY conversation ORDER BY at_us) AS place
        FROM changes WHERE at_us > 0 AND conversation IN (SELECT conversation FROM timelines) GROUP BY 1, 2)
    WHERE place > 1 AND place % 8 = 1;
"""
