"""One module for each plan, with one function for each item. A function raises when its item is false."""
