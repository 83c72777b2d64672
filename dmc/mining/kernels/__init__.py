"""The compiled search. It takes arrays, and knows nothing of Dask, pandas or files."""
