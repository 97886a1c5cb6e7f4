"""The models behind `targeted`. They are imported on first use, which spares a cold start."""
