"""What is read of a conversation only when the user asks, and never stored."""


class Recall:
    """Each agent's package says what its files offer. Every method blocks: keep it off the event loop."""
