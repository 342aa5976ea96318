"""Raises alerts, decides when each goes where, and records what became of it."""
