"""Edits the agents' configuration files safely."""
