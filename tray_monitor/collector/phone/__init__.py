"""Decides what reaches the phone, and sends it by ntfy. The server does Web Push."""
