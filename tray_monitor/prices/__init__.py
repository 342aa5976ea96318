"""List prices, from the genai-prices library and from the user. docs/prices.md explains the rules.

The library takes 15 MiB, which Python never gives back, and half a second to load. So only a short-lived process
imports `table` and `lookup`; `worker` starts that process, and `lists` keeps its answers in the data folder.
"""
