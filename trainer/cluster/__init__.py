"""Work on a Dask cluster. `parallel.py` imports these modules only when there is one."""
