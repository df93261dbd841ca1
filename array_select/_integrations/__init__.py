"""What joins our functions to dask, torch and xarray. Each part is imported only when it is used."""
