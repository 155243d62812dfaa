"""DataFrames in, Altair charts out. Each public chart passes through `theme.themed`."""
