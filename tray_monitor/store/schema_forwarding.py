"""The part of format 2 that forwarding needs."""

FORWARDING = """
"""
