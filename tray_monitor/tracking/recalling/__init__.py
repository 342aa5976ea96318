"""What a conversation's page reads on demand from the agent's own files. Nothing of it is stored, logged or sent.

The app imports these modules only when a page first asks.
"""
