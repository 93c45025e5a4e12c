"""One parser for each model API. `../apis.py` lists them."""
