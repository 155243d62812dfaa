"""A whole analysis, from a file to a panel, and everything that a user takes away from it."""
