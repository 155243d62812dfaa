"""Find a handful of markers among thousands of features."""
