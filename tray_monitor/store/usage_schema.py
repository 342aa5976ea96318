"""The sums that reports read, and the triggers that keep them equal to the ledger. Part of migration 2.

                             ┌→ usage_days_any_size     without the band
    responses → usage_days ──┼→ usage_totals            for each machine, not each conversation
                             └→ usage_totals_any_size   both

So deleting a conversation's `usage_days` takes them out of the other three too.
"""

from tray_monitor.store import wait_schema

_FIGURES = ("responses", "input", "cache_write", "cache_read", "output", "cache_write_1h", "web_searches")
_FIGURE_COLUMNS = ", ".join(f"{figure} INTEGER" for figure in _FIGURES)
_TERMS = ("agent", "model", "provider", "tier", "region", "partial")
_KEY_TYPES = {"kind": "TEXT", "band": "INTEGER", "day": "TEXT", "conversation": "TEXT", "machine_id": "TEXT"}
_ROLLUPS = {
    "usage_days_any_size": ("kind", "day", "conversation"),
    "usage_totals": ("kind", "band", "day", "machine_id"),
    "usage_totals_any_size": ("kind", "day", "machine_id"),
}

# A rescue leaves these behind, and the triggers fill them again.
DERIVED_TABLES = ("usage_days", *_ROLLUPS, "unsummed", "wait_spans")


def kind_of(response: str) -> str:
    """SQL for a response's `core.usage.Kind`, as JSON."""
    return f"json_array({', '.join(_kind_parts(response))})"


def figures_of(response: str) -> tuple[str, ...]:
    """SQL for what a response adds to each figure of a sum."""
    counts = (f"{response}.{column}" for column in ("count", "input", "cache_write", "cache_read", "output"))
    return (*counts, f"min({response}.cache_write_1h, ifnull({response}.cache_write, 0))", f"{response}.web_searches")


def machine_of(key: str) -> str:
    """SQL for `sync.machine_of`."""
    return f"substr({key}, 1, length({key}) / 2)"


def sums_of(condition: str, finer: str = "") -> str:
    """SQL for the rows of `usage_days` that these responses make. `finer` splits them further."""
    return f"""
        SELECT {kind_of("responses")}, band, day, conversation, min(at_us), max(at_us),
            {", ".join(f"sum({figure})" for figure in figures_of("responses"))}
        FROM responses WHERE {condition} AND count
        GROUP BY band, {", ".join(_kind_parts("responses"))}, day, conversation {finer}
    """


def _kind_parts(response: str) -> tuple[str, ...]:
    tokens = enumerate(("input", "output", "cache_write", "cache_read"))
    unreported = " + ".join(f"(({response}.{column} IS NULL) << {bit})" for bit, column in tokens)
    return (*(f"{response}.{column}" for column in _TERMS), unreported)


def _each(template: str) -> str:
    return ", ".join(template.format(figure) for figure in _FIGURES)


def _is_summed(response: str) -> str:
    return f"{response}.count AND NOT EXISTS (SELECT 1 FROM unsummed WHERE {response}.seq > after_seq)"


def _rollup(table: str, keys: tuple[str, ...]) -> str:
    def key_of(row: str) -> str:
        return ", ".join(machine_of(f"{row}.conversation") if key == "machine_id" else f"{row}.{key}" for key in keys)

    key = ", ".join(keys)
    return f"""
    CREATE TABLE {table} (
        {", ".join(f"{name} {_KEY_TYPES[name]}" for name in keys)}, {_FIGURE_COLUMNS}, PRIMARY KEY ({key})
    ) WITHOUT ROWID;
    INSERT INTO {table} SELECT {key_of("usage_days")}, {_each("sum({})")}
    FROM usage_days GROUP BY {key_of("usage_days")};
    CREATE TRIGGER {table}_added AFTER INSERT ON usage_days BEGIN
        INSERT INTO {table} VALUES ({key_of("new")}, {_each("new.{}")}) {_ON_CONFLICT_ADD};
    END;
    CREATE TRIGGER {table}_changed AFTER UPDATE ON usage_days BEGIN
        UPDATE {table} SET {_each("{0} = {0} + new.{0} - old.{0}")} WHERE ({key}) = ({key_of("new")});
    END;
    CREATE TRIGGER {table}_deleted AFTER DELETE ON usage_days BEGIN
        DELETE FROM {table} WHERE ({key}) = ({key_of("old")}) AND responses <= old.responses;
        UPDATE {table} SET {_each("{0} = {0} - old.{0}")} WHERE ({key}) = ({key_of("old")});
    END;
    """


_ON_CONFLICT_ADD = f"ON CONFLICT DO UPDATE SET {_each('{0} = {0} + excluded.{0}')}"
_WIDEN = "first_us = min(first_us, excluded.first_us), last_us = max(last_us, excluded.last_us)"
_ADD_RESPONSE = f"""
    INSERT INTO usage_days VALUES (
        {kind_of("new")}, new.band, new.day, new.conversation, new.at_us, new.at_us, {", ".join(figures_of("new"))})
    {_ON_CONFLICT_ADD}, {_WIDEN};
"""
_OLD_SUM = f"(kind, band, day, conversation) = ({kind_of('old')}, old.band, old.day, old.conversation)"
_LESS_OLD = ", ".join(f"{name} = {name} - {old}" for name, old in zip(_FIGURES, figures_of("old"), strict=True))
_SUBTRACT_RESPONSE = f"""
    DELETE FROM usage_days WHERE {_OLD_SUM} AND responses <= old.count;
    UPDATE usage_days SET {_LESS_OLD} WHERE {_OLD_SUM};
"""

ADD_UNSUMMED = f"""
    INSERT INTO usage_days {sums_of("seq > (SELECT after_seq FROM unsummed)")} {_ON_CONFLICT_ADD}, {_WIDEN}
"""

SUMS = f"""
    DROP TABLE usage_days;

    -- Responses of one `kind` and `band` have the same rates at any one time. They report the same figures, and the
    -- others are null. They lie between `first_us` and `last_us`, which do not move back when one is taken away.
    CREATE TABLE usage_days (
        kind TEXT, band INTEGER, day TEXT, conversation TEXT, first_us INTEGER, last_us INTEGER, {_FIGURE_COLUMNS},
        PRIMARY KEY (kind, band, day, conversation)
    ) WITHOUT ROWID;
    INSERT INTO usage_days {sums_of("1")};
    CREATE INDEX usage_by_conversation ON usage_days (conversation);
    {"".join(_rollup(table, keys) for table, keys in _ROLLUPS.items())}

    -- Has a row only inside `usage.summed_together`. The later responses are not in the sums yet.
    CREATE TABLE unsummed (after_seq INTEGER NOT NULL);

    CREATE TRIGGER response_added AFTER INSERT ON responses WHEN {_is_summed("new")} BEGIN {_ADD_RESPONSE} END;
    CREATE TRIGGER response_deleted AFTER DELETE ON responses WHEN {_is_summed("old")} BEGIN {_SUBTRACT_RESPONSE} END;
    -- These two may run in either order.
    CREATE TRIGGER response_was AFTER UPDATE ON responses WHEN {_is_summed("old")} BEGIN {_SUBTRACT_RESPONSE} END;
    CREATE TRIGGER response_is AFTER UPDATE ON responses WHEN {_is_summed("new")} BEGIN {_ADD_RESPONSE} END;
    {wait_schema.WAITS}
"""
