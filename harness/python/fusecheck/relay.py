"""Stands in for a driver: hands its descriptors to the real one, and ends as that does."""

import os
import signal
import socket
import sys


def main(address: str) -> int:
    with socket.socket(socket.AF_UNIX) as driver:
        driver.connect(address)
        socket.send_fds(driver, [b"."], [1, 2, 3, 4])
        os.closerange(3, 5)
        status = int(driver.recv(16) or 1)
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
