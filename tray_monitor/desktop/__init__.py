"""Tray icon, menu, toasts and the other desktop facilities."""
