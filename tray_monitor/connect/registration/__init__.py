"""Safe edits of the agents' configuration files."""
