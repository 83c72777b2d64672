"""Known classes, from a sheet, GSEA's CLS format, or a plain list."""

from dmc.io.samples import read_classes

__all__ = ["read_classes"]
