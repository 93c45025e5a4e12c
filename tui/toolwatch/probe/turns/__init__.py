"""Tracking the calls that a model has asked for, so that they can be seen where no adapter reports them."""
