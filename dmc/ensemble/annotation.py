"""An ensemble's clusters as annotations of an AnnData."""

from typing import Any

import numpy as np
import pandas as pd

from dmc.biclusters.annotation import name_positions
from dmc.ensemble.data import EnsembleData
from dmc.errors import InputError, option

KEY = "ensemble"


def annotate(result: EnsembleData, adata: Any, key: str, overwrite: bool) -> None:
    table = adata.obs if result.axis == "samples" else adata.var
    names = [key, f"{key}_confidence", f"{key}_group"]
    if not overwrite and (key in adata.uns or table.columns.isin(names).any()):
        raise InputError(
            f"the AnnData has {key!r} already: replace it with {option('overwrite', True)}"
        )
    positions = name_positions(result.names, table.index, result.axis.removesuffix("s"))
    ours = result.to_frame().reset_index(drop=True).reindex(positions)
    clusters = pd.Index(map(str, range(result.n_clusters)), object)
    table[key] = pd.Categorical.from_codes(ours["cluster"].fillna(-1).astype(int), clusters)
    table[f"{key}_confidence"] = ours["confidence"].to_numpy()
    if result.nested:
        groups = pd.Index(list(result.nested), object)
        codes = groups.get_indexer(ours["group"])
        table[f"{key}_group"] = pd.Categorical.from_codes(codes, groups).remove_unused_categories()
    elif f"{key}_group" in table:
        del table[f"{key}_group"]
    markers = result.marker_table()
    texts = {name: object for name, column in markers.items() if column.dtype.kind == "O"}
    adata.uns[key] = {
        "parameters": result.parameters,
        "verdict": result.structure.verdict,
        "markers": markers.astype(texts).set_axis(np.arange(len(markers))),
    }
