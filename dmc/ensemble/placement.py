"""Finding the cluster of each sample of a second cohort."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dmc.ensemble.classifier import Classifier, compare, departures
from dmc.errors import InputError, option
from dmc.io.labels import listed
from dmc.io.matching import pair_genes
from dmc.matrix import Matrix
from dmc.preprocess.cohort import Reference, is_signed, measured, on_first_scale

LEAST_SHARED = 10


class FirstCohort(NamedTuple):
    model: Classifier
    preparation: dict[str, Any]  # as `Preprocessed.to_json`, or as release 0.1.0 stored it
    matrix: Matrix
    sizes: np.ndarray  # of its clusters

    def reference(self) -> Reference:
        model, record = self.model, self.preparation
        return Reference(
            scale=record["scale"],
            transform=record["transform"],
            pseudocount=record.get("offset", 0),
            # The classifier's centre is another thing: there, all clusters count alike.
            means=model.centre + np.average(model.centroids, 0, self.sizes),
            spread=float(model.centroids.std()),
            levelled=bool(model.levelled or record.get("offsets_corrected")),
        )


def place(first: FirstCohort, new: Matrix, recentre: bool) -> pd.DataFrame:
    model, reference = first.model, first.reference()
    rows = pair_genes(first.matrix, new)[model.genes]
    values, scale = measured(new, rows, reference.transform)
    signature, shared = model.weights > 0, ~np.isnan(values).all(1)
    needed = min(LEAST_SHARED, (signature.sum() + 1) // 2)
    overlap = {
        "genes": len(rows),
        "shared_genes": int(shared.sum()),
        "signature_genes": int(signature.sum()),
        "shared_signature_genes": int((shared & signature).sum()),
    }
    if overlap["shared_signature_genes"] < needed:
        raise InputError(
            f"the new matrix has only {overlap['shared_signature_genes']} of the"
            f" {overlap['signature_genes']} genes that tell the clusters apart, not counting"
            f" repeated names: it names {listed(list(new.genes), 3)}, and the clusters"
            f" {listed(list(first.matrix.genes[model.genes]), 3)}"
        )
    if not recentre and _needs_centring(model, values):
        raise InputError(
            "the clusters were found in centred values, such as z-scores or log ratios, and the new"
            " values are not centred: prepare them in the same way, or give"
            f" {option('recentre', True)}"
        )
    logs = on_first_scale(reference, values, scale, recentre).T
    distances, fits = compare(model, departures(logs, model.centre, bool(model.levelled)))
    nearest = distances.argmin(1)
    distance, fit = (table[np.arange(len(nearest)), nearest] for table in (distances, fits))
    good = (fit >= model.least_fit[nearest]) & (distance <= model.most_distance[nearest])
    good &= (~np.isnan(values[signature])).sum(0) >= needed
    columns = {"cluster": np.where(good, nearest, -1), "nearest": nearest}
    table = pd.DataFrame(columns | {"fit": fit, "distance": distance}, new.samples.rename("name"))
    table.attrs["overlap"] = overlap
    return table


def _needs_centring(model: Classifier, values: np.ndarray) -> bool:
    """Whether the new genes have levels of their own, which the first cohort's had lost."""
    was_centred = is_signed(model.centre) and np.abs(model.centre).mean() < 0.5
    return bool(model.levelled and was_centred and np.nanmedian(values) > 2)
