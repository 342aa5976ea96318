"""The part of migration 2 that tells projects apart."""

TABLES = ""
