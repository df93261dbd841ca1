"""What joins our functions to dask, torch and xarray."""
