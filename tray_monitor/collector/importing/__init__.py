"""Takes in the transcripts that no hook has led to: the past, and what ran while hooks were off.

`sources` says which folders may be read, `survey` which of their files have changed, `reading` reads one piece of a
file, in a process of `workers`, and `filing` stores it. `importer` drives them, in passes
(`one_pass`), whenever a `folder` is due.
"""
