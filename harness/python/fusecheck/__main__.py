"""`python -m fusecheck`, for an environment whose commands are not on the PATH."""

from fusecheck.launch import fusecheck

fusecheck()
