"""The spans of waiting, and the triggers that keep them in line with `changes`. Part of migration 2."""


def _mend(change: str) -> str:
    """Work out again the wait that begins at this change's time, and the end of the wait before it."""
    own = f"conversation = {change}.conversation"
    later_us = f"(SELECT min(at_us) FROM changes WHERE {own} AND at_us > {{}}.at_us)"
    return f"""
        DELETE FROM wait_spans WHERE {own} AND at_us = {change}.at_us;
        INSERT INTO wait_spans SELECT {change}.at_us, {change}.conversation, {later_us.format(change)}
        WHERE 'needs_you' = (SELECT state FROM changes WHERE {own} AND at_us = {change}.at_us ORDER BY rowid DESC);
        UPDATE wait_spans SET until_us = {later_us.format("wait_spans")}
        WHERE {own} AND at_us = (SELECT max(at_us) FROM changes WHERE {own} AND at_us < {change}.at_us);
    """


WAITS = f"""
    -- Each stay in `needs_you`. `until_us` is null while no later change is known.
    CREATE TABLE wait_spans (
        at_us INTEGER, conversation TEXT, until_us INTEGER, PRIMARY KEY (at_us, conversation)
    ) WITHOUT ROWID;
    INSERT INTO wait_spans
    SELECT at_us, conversation, until_us FROM (
        SELECT *, lead(at_us) OVER (PARTITION BY conversation ORDER BY at_us, rowid) AS until_us FROM changes)
    WHERE state = 'needs_you' AND until_us IS NOT at_us;
    DROP INDEX waits;

    CREATE TRIGGER change_added AFTER INSERT ON changes BEGIN {_mend("new")} END;
    CREATE TRIGGER change_deleted AFTER DELETE ON changes BEGIN {_mend("old")} END;
    CREATE TRIGGER change_moved AFTER UPDATE ON changes BEGIN {_mend("old")} {_mend("new")} END;
"""
