"""Stories, followed from report to report, the storylines above them, and what only airs routinely."""
