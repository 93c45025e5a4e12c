"""Progress bars of other libraries, as the bars of calls."""
