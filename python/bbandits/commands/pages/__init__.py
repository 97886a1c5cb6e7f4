"""The HTML pages: the pre-analysis plan, and the report of an analysis."""
