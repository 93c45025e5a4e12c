"""Running our code around a library's functions, without harm to the program."""
