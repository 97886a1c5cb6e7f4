"""The study file: one plan of the design and the analysis, which every command takes."""
