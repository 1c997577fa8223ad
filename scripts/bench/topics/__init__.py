"""One module per topic; the first line of its docstring is the heading."""
