"""The part of migration 2 that derives sums from `responses`."""

_FIGURES = ("input", "cache_write", "cache_read", "output")

_ADD = f"""
    INSERT INTO usage_days
    SELECT new.conversation, new.day, new.model, new.band, new.count, {", ".join(f"new.{each}" for each in _FIGURES)}
    WHERE new.count
    ON CONFLICT DO UPDATE SET responses = responses + new.count,
        {", ".join(f"{each} = coalesce({each} + new.{each}, {each}, new.{each})" for each in _FIGURES)};
"""
_SUBTRACT = f"""
    UPDATE usage_days SET responses = responses - old.count,
        {", ".join(f"{each} = {each} - coalesce(old.{each}, 0)" for each in _FIGURES)}
    WHERE (conversation, day, model, band) = (old.conversation, old.day, old.model, old.band);
    DELETE FROM usage_days WHERE conversation = old.conversation AND responses = 0;
"""

SUMS = f"""
    CREATE TRIGGER response_added AFTER INSERT ON responses BEGIN {_ADD} END;
    CREATE TRIGGER response_corrected AFTER UPDATE ON responses BEGIN {_SUBTRACT} {_ADD} END;
    CREATE TRIGGER response_deleted AFTER DELETE ON responses BEGIN {_SUBTRACT} END;
"""
