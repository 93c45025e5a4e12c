"""The program's output, its keyboard input and its subprocesses."""
