"""The running app: takes events in, watches the agents' files, and serves the front ends."""
