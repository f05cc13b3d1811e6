"""Jobs over many files, locally or on a Dask cluster."""
