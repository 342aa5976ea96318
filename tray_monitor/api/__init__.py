"""The PC's loopback listener and all of its routes."""
