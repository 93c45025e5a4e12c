"""Text and values from a program, a model or a file, made safe to hold and to show. Standard library only."""
