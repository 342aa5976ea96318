"""The part of migration 2 that the import of past transcripts needs."""

TABLES = ""
