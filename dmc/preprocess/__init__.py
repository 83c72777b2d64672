"""From a matrix as it was read to values that the methods can compare."""
