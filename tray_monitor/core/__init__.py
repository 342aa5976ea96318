"""Conversation state, alert policy and usage. Pure: no clock, file, socket or OS call."""
