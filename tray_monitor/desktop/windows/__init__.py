"""The shell on Windows. Nothing here can be imported elsewhere."""
