"""Finding the function behind a tool by its name, where no adapter reports its calls. It needs Python 3.12."""
