"""What the lists of calls share: their order, the selection and the search."""
