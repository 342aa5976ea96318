"""Takes in the transcripts that no hook has led to: the past, and what ran while hooks were off.

`sources` says which folders may be read. When a `folder` is due, `importer` has `survey` find its changed files, and
runs `one_pass` over them: `workers` do the `reading`, and `storing` gives the results to `filing` in short steps.
"""
