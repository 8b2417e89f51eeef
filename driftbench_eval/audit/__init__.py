"""Finding the spans in which an agent committed to something that it had no support for.

`inputs` reads cases, and `auditor` gives each to a setting: `bare`, `drift` or `offline`. `store` keeps the result,
whose types are in `ledger`. `metrics` compares `predictions` with `labels`.
"""
