"""What stands around the tabs: the header, the upper panels and the line of hints."""
