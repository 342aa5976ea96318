"""The running app: its supervisor, the wiring of its parts, the change signal, and the operations."""
