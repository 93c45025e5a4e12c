"""What a model has asked for and the program has yet to run, so that calls are seen where no adapter reports them."""
