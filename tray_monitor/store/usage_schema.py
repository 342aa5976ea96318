"""The sums that reports read, and the triggers that keep them equal to their sources. Part of migration 2.

    responses → usage_days → usage_totals        changes → wait_spans

Each table is fed from the one to its left, so deleting a conversation's `usage_days` takes them out of the totals too.
"""

# A rescue leaves these behind, and the triggers fill them again.
DERIVED_TABLES = ("usage_days", "usage_totals", "wait_spans")

_FIGURES = ("responses", "input", "cache_write", "cache_read", "output", "cache_write_1h", "web_searches")
_FIGURE_COLUMNS = ", ".join(f"{figure} INTEGER" for figure in _FIGURES)
_SUMMED_COLUMNS = (
    *("conversation", "at_us", "day", "agent", "model", "provider", "tier", "region", "partial", "band"),
    *("count", *_FIGURES[1:]),
)


def kind_of(response: str) -> str:
    """SQL for a response's `core.usage.Kind`, as JSON."""
    terms = (f"{response}.{column}" for column in ("agent", "model", "provider", "tier", "region", "partial", "band"))
    tokens = enumerate(("input", "output", "cache_write", "cache_read"))
    unreported = " + ".join(f"(({response}.{column} IS NULL) << {bit})" for bit, column in tokens)
    return f"json_array({', '.join(terms)}, {unreported})"


def figures_of(response: str) -> tuple[str, ...]:
    """SQL for what a response adds to each figure of a sum."""
    counts = (f"{response}.{column}" for column in ("count", "input", "cache_write", "cache_read", "output"))
    return (*counts, f"min({response}.cache_write_1h, coalesce({response}.cache_write, 0))", f"{response}.web_searches")


def machine_of(key: str) -> str:
    """SQL for `sync.machine_of`."""
    return f"substr({key}, 1, length({key}) / 2)"


def _each(template: str) -> str:
    return ", ".join(template.format(figure) for figure in _FIGURES)


def _columns(row: str) -> str:
    return ", ".join(f"{row}.{column}" for column in _SUMMED_COLUMNS)


def _total_of(row: str) -> str:
    return f"(kind, day, machine_id) = ({row}.kind, {row}.day, {machine_of(f'{row}.conversation')})"


def _mend_waits(change: str) -> str:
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


_ADD_RESPONSE = f"""
    INSERT INTO usage_days
    SELECT {kind_of("new")}, new.day, new.conversation, new.at_us, new.at_us, {", ".join(figures_of("new"))}
    WHERE new.count
    ON CONFLICT DO UPDATE SET {_each("{0} = {0} + excluded.{0}")},
        first_us = min(first_us, excluded.first_us), last_us = max(last_us, excluded.last_us);
"""

_OLD_SUM = f"(kind, day, conversation) = ({kind_of('old')}, old.day, old.conversation)"
_LESS_OLD = ", ".join(f"{name} = {name} - {old}" for name, old in zip(_FIGURES, figures_of("old"), strict=True))
_SUBTRACT_RESPONSE = f"""
    DELETE FROM usage_days WHERE {_OLD_SUM} AND responses <= old.count;
    UPDATE usage_days SET {_LESS_OLD} WHERE {_OLD_SUM} AND old.count;
"""

SUMS = f"""
    DROP TABLE usage_days;

    -- Responses of one `kind` have the same rates at any one time, and report the same figures. The others are null.
    -- The responses lie between `first_us` and `last_us`, which do not move back when one is taken away.
    CREATE TABLE usage_days (
        kind TEXT, day TEXT, conversation TEXT, first_us INTEGER, last_us INTEGER, {_FIGURE_COLUMNS},
        PRIMARY KEY (kind, day, conversation)
    ) WITHOUT ROWID;

    CREATE TABLE usage_totals (
        kind TEXT, day TEXT, machine_id TEXT, {_FIGURE_COLUMNS}, PRIMARY KEY (kind, day, machine_id)
    ) WITHOUT ROWID;

    -- Each stay in `needs_you`. `until_us` is null while no later change is known.
    CREATE TABLE wait_spans (
        at_us INTEGER, conversation TEXT, until_us INTEGER, PRIMARY KEY (at_us, conversation)
    ) WITHOUT ROWID;

    INSERT INTO usage_days
    SELECT {kind_of("responses")}, day, conversation, min(at_us), max(at_us),
        {", ".join(f"sum({figure})" for figure in figures_of("responses"))}
    FROM responses WHERE count GROUP BY 1, 2, 3;
    CREATE INDEX usage_by_conversation ON usage_days (conversation);

    INSERT INTO usage_totals
    SELECT kind, day, {machine_of("conversation")}, {_each("sum({})")} FROM usage_days GROUP BY 1, 2, 3;

    INSERT INTO wait_spans
    SELECT at_us, conversation, until_us FROM (
        SELECT *, lead(at_us) OVER (PARTITION BY conversation ORDER BY at_us, rowid) AS until_us FROM changes)
    WHERE state = 'needs_you' AND until_us IS NOT at_us;
    DROP INDEX waits;

    CREATE TRIGGER response_added AFTER INSERT ON responses BEGIN {_ADD_RESPONSE} END;
    CREATE TRIGGER response_deleted AFTER DELETE ON responses BEGIN {_SUBTRACT_RESPONSE} END;
    CREATE TRIGGER response_corrected AFTER UPDATE ON responses WHEN ({_columns("old")}) IS NOT ({_columns("new")})
    BEGIN {_SUBTRACT_RESPONSE} {_ADD_RESPONSE} END;

    CREATE TRIGGER sum_added AFTER INSERT ON usage_days BEGIN
        INSERT INTO usage_totals VALUES (new.kind, new.day, {machine_of("new.conversation")}, {_each("new.{}")})
        ON CONFLICT DO UPDATE SET {_each("{0} = {0} + excluded.{0}")};
    END;
    CREATE TRIGGER sum_changed AFTER UPDATE ON usage_days BEGIN
        UPDATE usage_totals SET {_each("{0} = {0} + new.{0} - old.{0}")} WHERE {_total_of("new")};
    END;
    CREATE TRIGGER sum_deleted AFTER DELETE ON usage_days BEGIN
        DELETE FROM usage_totals WHERE {_total_of("old")} AND responses <= old.responses;
        UPDATE usage_totals SET {_each("{0} = {0} - old.{0}")} WHERE {_total_of("old")};
    END;

    CREATE TRIGGER change_added AFTER INSERT ON changes BEGIN {_mend_waits("new")} END;
    CREATE TRIGGER change_deleted AFTER DELETE ON changes BEGIN {_mend_waits("old")} END;
    CREATE TRIGGER change_moved AFTER UPDATE ON changes BEGIN {_mend_waits("old")} {_mend_waits("new")} END;
"""
