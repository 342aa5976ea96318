"""The tables, as numbered migrations. Once released, a migration never changes: add the next one."""

from tray_monitor.store import ledger_schema, usage_schema

# On a PC, each write to one of these takes the next sequence number as its `seq`. The server's numbers mean nothing.
SEQUENCED_TABLES = (
    *("conversations", "timelines", "responses", "old_sums"),
    *("alerts", "plan_limits", "tombstones", "answers"),
)

_ADD_RESPONSE = """
    INSERT INTO usage_days VALUES
        (new.conversation, new.day, new.model, new.band, 1, new.input, new.cache_write, new.cache_read, new.output)
    ON CONFLICT DO UPDATE SET
        responses = responses + 1,
        input = coalesce(input + new.input, input, new.input),
        cache_write = coalesce(cache_write + new.cache_write, cache_write, new.cache_write),
        cache_read = coalesce(cache_read + new.cache_read, cache_read, new.cache_read),
        output = coalesce(output + new.output, output, new.output);
"""

MIGRATIONS = (
    f"""
    CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

    -- The envelopes lately stored, so that a retry counts once. `pending` is what one said, until that is applied.
    CREATE TABLE envelopes (at_us INTEGER, id TEXT, pending BLOB, PRIMARY KEY (at_us, id)) WITHOUT ROWID;

    CREATE TABLE conversations (
        key TEXT NOT NULL UNIQUE,
        seq INTEGER NOT NULL,
        agent TEXT NOT NULL,
        machine TEXT NOT NULL,
        project TEXT,
        started_us INTEGER NOT NULL,
        since_us INTEGER NOT NULL,
        ended INTEGER NOT NULL,
        hidden INTEGER NOT NULL,   -- another conversation's subagent, or kept only for its daily totals
        watched INTEGER NOT NULL,  -- the collector loads it at start
        words TEXT NOT NULL,       -- what a search looks through
        record BLOB,
        tracking BLOB
    );
    CREATE INDEX conversation_names ON conversations (key, agent, project);
    CREATE INDEX conversations_by_seq ON conversations (seq);
    CREATE INDEX conversations_by_time ON conversations (since_us, key) WHERE record IS NOT NULL;
    CREATE INDEX open_conversations ON conversations (started_us) WHERE NOT ended;
    CREATE INDEX watched_conversations ON conversations (key) WHERE watched;

    CREATE TABLE signals (
        conversation TEXT, at_us INTEGER, digest INTEGER, signal BLOB NOT NULL,
        PRIMARY KEY (conversation, at_us, digest)
    ) WITHOUT ROWID;

    CREATE TABLE changes (conversation TEXT NOT NULL, at_us INTEGER NOT NULL, state TEXT NOT NULL);
    CREATE INDEX changes_by_conversation ON changes (conversation, at_us);
    CREATE INDEX waits ON changes (at_us, conversation) WHERE state = 'needs_you';

    -- When a conversation's `changes` were last written.
    CREATE TABLE timelines (seq INTEGER PRIMARY KEY, conversation TEXT NOT NULL UNIQUE);

    -- Nothing of a conversation from before this time is taken in again.
    CREATE TABLE tombstones (
        seq INTEGER PRIMARY KEY,
        conversation TEXT NOT NULL UNIQUE,
        at_us INTEGER NOT NULL,
        deleted_us INTEGER  -- when the user deleted it; null if it only grew old
    );
    CREATE INDEX tombstones_by_time ON tombstones (at_us);

    CREATE TABLE machines (id TEXT PRIMARY KEY, record BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE invites (code_hash TEXT PRIMARY KEY, role TEXT NOT NULL, expires_us INTEGER NOT NULL);
    CREATE TABLE devices (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL,
        role TEXT NOT NULL,
        paired_us INTEGER NOT NULL,
        token_hash TEXT NOT NULL UNIQUE
    );

    CREATE TABLE push_subscriptions (device TEXT PRIMARY KEY, endpoint TEXT NOT NULL UNIQUE, record BLOB NOT NULL);
    CREATE TRIGGER device_revoked AFTER DELETE ON devices BEGIN
        DELETE FROM push_subscriptions WHERE device = old.id;
    END;

    CREATE TABLE alerts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,  -- the same on the server
        seq INTEGER,
        conversation TEXT,
        agent TEXT NOT NULL,
        kind TEXT NOT NULL,
        at_us INTEGER NOT NULL,
        channels TEXT NOT NULL,
        plan_limit BLOB,
        phone_us INTEGER,
        runs INTEGER NOT NULL DEFAULT 1
    );
    CREATE INDEX alerts_by_seq ON alerts (seq);
    CREATE INDEX alerts_by_conversation ON alerts (conversation);

    CREATE TABLE answers (
        seq INTEGER PRIMARY KEY, conversation TEXT, id TEXT, at_us INTEGER NOT NULL, record BLOB NOT NULL,
        UNIQUE (conversation, id)
    );

    CREATE TABLE transcripts (
        conversation TEXT, path TEXT, position BLOB NOT NULL, PRIMARY KEY (conversation, path)
    ) WITHOUT ROWID;

    CREATE TABLE responses (
        seq INTEGER PRIMARY KEY,
        machine_id TEXT, agent TEXT, id TEXT,
        conversation TEXT NOT NULL,
        copied INTEGER NOT NULL,
        at_us INTEGER NOT NULL,
        day TEXT NOT NULL,    -- local
        model TEXT NOT NULL,  -- '' if unknown
        band INTEGER NOT NULL,
        input INTEGER, cache_write INTEGER, cache_read INTEGER, output INTEGER,
        UNIQUE (machine_id, agent, id)
    );
    CREATE INDEX responses_by_conversation ON responses (conversation);

    -- The sums of `responses`, which outlive them. A sum is null while no response has reported that figure.
    CREATE TABLE usage_days (
        conversation TEXT, day TEXT, model TEXT, band INTEGER,
        responses INTEGER NOT NULL,
        input INTEGER, cache_write INTEGER, cache_read INTEGER, output INTEGER,
        PRIMARY KEY (conversation, day, model, band)
    ) WITHOUT ROWID;

    CREATE TRIGGER response_added AFTER INSERT ON responses BEGIN {_ADD_RESPONSE} END;

    CREATE TRIGGER response_corrected AFTER UPDATE ON responses BEGIN
        UPDATE usage_days SET
            responses = responses - 1,
            input = input - coalesce(old.input, 0),
            cache_write = cache_write - coalesce(old.cache_write, 0),
            cache_read = cache_read - coalesce(old.cache_read, 0),
            output = output - coalesce(old.output, 0)
        WHERE (conversation, day, model, band) = (old.conversation, old.day, old.model, old.band);
        DELETE FROM usage_days WHERE conversation = old.conversation AND responses = 0;
        {_ADD_RESPONSE}
    END;

    CREATE TABLE plan_limits (
        seq INTEGER PRIMARY KEY,
        machine_id TEXT, agent TEXT, window_minutes INTEGER, record BLOB NOT NULL, alerted_percent INTEGER NOT NULL,
        UNIQUE (machine_id, agent, window_minutes)
    );
    """,
    f"""
    -- Digests of the texts that were recorded under `status_only`.
    CREATE TABLE withheld (conversation TEXT, digest INTEGER, PRIMARY KEY (conversation, digest)) WITHOUT ROWID;
    INSERT INTO meta SELECT 'format_1_status_only', json_extract(value, '$.status_only') FROM meta
        WHERE name = 'forwarding' AND json_valid(value);

    -- A conversation's progress after its signals up to `at_us`, from which a late signal is folded in.
    CREATE TABLE snapshots (
        conversation TEXT, at_us INTEGER, progress BLOB NOT NULL,
        is_origin INTEGER NOT NULL,  -- the signals before it have expired, so it cannot be made again
        PRIMARY KEY (conversation, at_us)
    ) WITHOUT ROWID;

    -- The conversations whose rows up to `until_us` are still to be deleted.
    CREATE TABLE purges (
        conversation TEXT PRIMARY KEY, until_us INTEGER NOT NULL,
        extent TEXT NOT NULL  -- 'text', 'details' or 'all'
    ) WITHOUT ROWID;

    -- Digests of the prompts that a deleted conversation's own timers will send. Those do not bring it back.
    CREATE TABLE timer_prompts (conversation TEXT, digest INTEGER, PRIMARY KEY (conversation, digest)) WITHOUT ROWID;

    -- Each account has limits of its own. The usual one's name is ''.
    ALTER TABLE plan_limits RENAME TO old_limits;
    CREATE TABLE plan_limits (
        seq INTEGER PRIMARY KEY,
        machine_id TEXT, agent TEXT, account TEXT, window_minutes INTEGER,
        record BLOB NOT NULL, alerted_percent INTEGER NOT NULL,
        UNIQUE (machine_id, agent, account, window_minutes)
    );
    INSERT INTO plan_limits SELECT seq, machine_id, agent, '', window_minutes, record, alerted_percent FROM old_limits;
    DROP TABLE old_limits;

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

    -- Excerpts of the user's prompts: see `Prompt` in core/timeline.py. store/upgrading.py adds those of format 1.
    CREATE TABLE prompts (
        conversation TEXT, at_us INTEGER, turn_us INTEGER, queue_us INTEGER, by_timer INTEGER NOT NULL,
        words TEXT NOT NULL,  -- what a search looks through
        text TEXT NOT NULL,
        PRIMARY KEY (conversation, at_us)
    ) WITHOUT ROWID;

    -- For the newest entries of the whole history.
    CREATE INDEX changes_by_time ON changes (at_us);
    CREATE INDEX alerts_by_time ON alerts (at_us);

    -- What is due, showing or being withdrawn on each channel. Format 1 noted only what the server's phones showed.
    CREATE TABLE notifications (channel TEXT, tag TEXT, record BLOB NOT NULL, PRIMARY KEY (channel, tag)) WITHOUT ROWID;
    INSERT INTO notifications
    SELECT 'push ' || device, key, CAST(json_object(
        'channel', 'push ' || device, 'stage', 'shown', 'key', iif(kind IS NULL, NULL, subject),
        'alert', json_object('id', 0, 'kind', coalesce(kind, 'quiet'), 'at_us', 0, 'group', key)) AS BLOB)
    FROM push_subscriptions, (
        SELECT key, json_extract(shown.value, '$.kind') AS kind, json_extract(shown.value, '$.subject') AS subject
        FROM meta, json_each(iif(json_valid(meta.value), meta.value, '[]')) AS shown
        WHERE name = 'phones_showing' AND shown.type = 'object');
    DELETE FROM meta WHERE name = 'phones_showing';
    {ledger_schema.LEDGER}

    -- One row for each root folder. `conversations.project` follows `name`, a few rows at a time. A server has none.
    CREATE TABLE projects (
        id TEXT PRIMARY KEY,  -- a digest of the whole path
        name TEXT NOT NULL,
        path TEXT NOT NULL,   -- only its end, once the project has nothing but totals
        folded_path TEXT NOT NULL,
        is_certain INTEGER NOT NULL,
        is_repository INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX uncertain_projects ON projects (folded_path) WHERE NOT is_certain;

    -- Each name that a project could go by. It takes the first that no other project has here.
    CREATE TABLE project_endings (
        folded TEXT, project TEXT,
        exact TEXT,  -- null where case does not matter
        PRIMARY KEY (folded, project)
    ) WITHOUT ROWID;

    CREATE TABLE project_members (
        conversation TEXT PRIMARY KEY,
        project TEXT  -- null if its folder does not tell its root
    ) WITHOUT ROWID;
    CREATE INDEX members_by_project ON project_members (project);
    CREATE TRIGGER member_deleted AFTER DELETE ON conversations BEGIN
        DELETE FROM project_members WHERE conversation = old.key;
    END;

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
    {usage_schema.SUMS}
    """,
)
