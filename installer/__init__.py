"""Builds the Windows installer. docs/installer.md describes it."""
