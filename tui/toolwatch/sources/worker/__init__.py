"""A function in a worker thread of the viewer's own process: the demo, and `watch()`."""
