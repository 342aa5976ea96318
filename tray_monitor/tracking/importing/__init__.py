"""Imports the transcripts that no hook has led to: the past, and what ran while hooks were off.

`sources` lists the folders that may be read. When a `folder` is due, `importer` has `survey` find its changed files,
and runs `one_pass` over them: `workers` parse them, and `storing` gives the results to `history_writer` in short steps.
"""
