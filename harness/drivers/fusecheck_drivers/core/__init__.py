"""What both drivers share: the protocol, and running a program under PyTorch."""
