"""The program that agents run on each event, and the protocol it speaks (docs/hook.md)."""
