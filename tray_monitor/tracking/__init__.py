"""Follows the conversations: takes the hooks' events in, and watches the agents' files and processes."""
