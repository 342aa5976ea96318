"""Connects agents, on Windows and in WSL, and checks that their events arrive."""
