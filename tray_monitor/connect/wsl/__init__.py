"""Connects agents in WSL distributions. They start the Windows hook by interop, and we read their files by a share.

Any access to a distribution's share starts it, and can hang. So only `site`, and the agents that `agents` makes, touch
it, and their callers first know that it runs or that the user has asked for it.
"""
