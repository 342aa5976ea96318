"""Thin wrappers of the operating system that several layers share."""
