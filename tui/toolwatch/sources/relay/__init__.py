"""The small process that reads every pty and pipe that the watched program writes to.

It forwards what is meant for a redirected output, and passes a copy of everything to the viewer. So the program's
output never depends on the viewer, which may be stopped or killed, and the viewer never writes to a pipe that is full.
The relay ends when the viewer has left and the last writer has gone.
"""
