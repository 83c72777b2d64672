"""The matrix in a result folder: its values, its labels and its hash."""

from dmc.io.folder import describe_input, load_matrix, save_matrix

__all__ = ["describe_input", "load_matrix", "save_matrix"]
