"""The `offline` setting: the three stages with no model.

Reading a run: `layouts`, `lines` and `voices` tell who said what, and `keeper` makes `events` of it.
Each claim, against the `evidence` before it: `support` and `amounts` for values; `outcomes`, `states` and `diligence`
for the rest.
The answer, in `hindsight`: `scope`, `constraints`, `notices` and `assurances`.
`tracer` follows what had no support to the spans that rest on it, and `stages` joins the whole.
"""

from driftbench_eval.audit.offline.stages import audit_offline

__all__ = ["audit_offline"]
