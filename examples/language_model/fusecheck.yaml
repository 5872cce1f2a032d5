version: 1
driver: torch
