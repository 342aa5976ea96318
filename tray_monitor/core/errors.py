class UserError(Exception):
    """A failure whose message says what happened and what to do, fit to show as it is."""
