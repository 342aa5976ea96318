"""The part of migration 2 that turns `responses` into a ledger which is kept for good."""

LAST_SEQ = """SELECT coalesce(max(seq), 0) FROM (
    SELECT max(seq) AS seq FROM conversations UNION ALL SELECT max(seq) FROM timelines
    UNION ALL SELECT max(seq) FROM responses UNION ALL SELECT max(seq) FROM alerts
    UNION ALL SELECT max(seq) FROM plan_limits UNION ALL SELECT max(seq) FROM tombstones
    UNION ALL SELECT max(seq) FROM answers UNION ALL SELECT max(seq) FROM old_sums
    UNION ALL SELECT CAST(value AS INTEGER) FROM meta WHERE name = 'seq_floor')"""

LEDGER = f"""
    DROP TRIGGER response_added;
    DROP TRIGGER response_corrected;

    ALTER TABLE responses ADD cache_write_1h INTEGER NOT NULL DEFAULT 0;  -- part of cache_write
    ALTER TABLE responses ADD web_searches INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE responses ADD provider TEXT NOT NULL DEFAULT '';
    ALTER TABLE responses ADD tier TEXT NOT NULL DEFAULT '';
    ALTER TABLE responses ADD region TEXT NOT NULL DEFAULT '';
    -- Format 1 noted none of the above, so what it stored may have cost more.
    ALTER TABLE responses ADD partial INTEGER NOT NULL DEFAULT 1;
    -- How many responses the row stands for: 0 once it is counted under another id, and more for a remainder.
    ALTER TABLE responses ADD count INTEGER NOT NULL DEFAULT 1;

    -- Format 1 kept only daily sums of old responses. These are all the sums of a conversation that has lost some,
    -- up to `until_us`. See old_sums.py.
    CREATE TABLE old_sums (
        seq INTEGER PRIMARY KEY,
        conversation TEXT NOT NULL, agent TEXT NOT NULL, until_us INTEGER NOT NULL,
        day TEXT NOT NULL, model TEXT NOT NULL, band INTEGER NOT NULL,
        count INTEGER NOT NULL, input INTEGER, cache_write INTEGER, cache_read INTEGER, output INTEGER,
        UNIQUE (conversation, day, model, band)
    );
    CREATE INDEX old_sums_by_time ON old_sums (until_us);
    WITH thinned AS MATERIALIZED (
        SELECT key, agent, max(
            since_us,
            coalesce((SELECT at_us FROM tombstones WHERE conversation = key), 0),
            coalesce((SELECT max(at_us) FROM responses WHERE conversation = key), 0)) AS until_us
        FROM conversations
        WHERE (SELECT sum(responses) FROM usage_days WHERE conversation = key)
            > (SELECT count(*) FROM responses WHERE conversation = key))
    INSERT INTO old_sums
    SELECT ({LAST_SEQ}) + row_number() OVER (), key, agent, until_us,
        day, model, band, responses, input, cache_write, cache_read, output
    FROM thinned JOIN usage_days ON conversation = key;

    INSERT INTO responses (seq, machine_id, agent, id, conversation, copied, at_us, day, model, band,
                           count, input, cache_write, cache_read, output)
    SELECT ({LAST_SEQ}) + row_number() OVER (),
        substr(conversation, 1, 16), agent, printf('remainder/%s/%s/%s/%d', substr(conversation, 17), day, model, band),
        conversation, 0, strftime('%s', day, '+12 hours') * 1000000, day, model, band,
        count - coalesce(kept, 0), input - coalesce(kept_input, 0), cache_write - coalesce(kept_write, 0),
        cache_read - coalesce(kept_read, 0), output - coalesce(kept_output, 0)
    FROM old_sums LEFT JOIN (
        SELECT conversation, day, model, band, count(*) AS kept, sum(input) AS kept_input,
            sum(cache_write) AS kept_write, sum(cache_read) AS kept_read, sum(output) AS kept_output
        FROM responses WHERE conversation IN (SELECT conversation FROM old_sums) GROUP BY 1, 2, 3, 4
    ) USING (conversation, day, model, band)
    WHERE count > coalesce(kept, 0);

    CREATE INDEX deletions ON tombstones (deleted_us) WHERE deleted_us IS NOT NULL;
    CREATE TABLE deleted_responses (digest INTEGER PRIMARY KEY, copied INTEGER NOT NULL);
    INSERT INTO meta SELECT 'unnoted_deletion_us', deleted_us FROM tombstones
    WHERE deleted_us IS NOT NULL ORDER BY deleted_us DESC LIMIT 1;

    -- Each transcript is read again, for the terms of its responses.
    UPDATE transcripts SET position = CAST('{{}}' AS BLOB);
"""
