"""Events, followed from report to report, and what only airs routinely."""
