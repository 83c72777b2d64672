"""Gene symbols, which people read more easily than ids."""

import re

import numpy as np

from dmc.io.labels import as_texts
from dmc.io.name_rules import NO_GENE
from dmc.matrix import Matrix

# The surest first: on some platforms a "gene name" is a whole description.
SYMBOL_HEADINGS = ("symbol", "gene.?name|^identifier$")


def own_symbols(matrix: Matrix) -> np.ndarray:
    """Each row's symbol in the matrix's own annotations, or else its name."""
    names = matrix.genes.to_numpy(object)
    for form in SYMBOL_HEADINGS:
        for heading, column in () if matrix.gene_info is None else matrix.gene_info.items():
            if re.search(form, str(heading), re.IGNORECASE):
                pairs = zip(as_texts(column), names, strict=True)
                return np.array([name if cell in NO_GENE else cell for cell, name in pairs], object)
    return names
