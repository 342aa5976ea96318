"""Holds permission requests while their hooks wait, and takes the user's answers."""
