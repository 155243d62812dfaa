"""The selectors, one method a file."""
