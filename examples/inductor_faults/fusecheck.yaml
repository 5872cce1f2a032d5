version: 1
driver: torch
defaults: {golden: false}
