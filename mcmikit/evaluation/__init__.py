"""Scores from samples that no step of selection saw, and the other evidence for a panel."""
