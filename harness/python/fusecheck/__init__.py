"""The programs `fusecheck` and `fusec` as a wheel installs them, and the pytest plugin."""
