version: 1
driver: toy
drivers:
  toy:
    command: [python3, driver.py]
