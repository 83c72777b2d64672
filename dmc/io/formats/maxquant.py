"""MaxQuant's proteinGroups.txt, which has several measures of each sample."""

import logging
import re
from dataclasses import replace

import numpy as np

from dmc.errors import InputError
from dmc.io.labels import counted, listed
from dmc.io.options import ReadOptions
from dmc.io.parsing.body import read_body
from dmc.io.parsing.fields import find_separator, split
from dmc.io.parsing.layout import Layout, given_aside
from dmc.io.parsing.lines import Lines
from dmc.matrix import Matrix

log = logging.getLogger(__name__)

NAME = "MaxQuant protein groups"
IDS = re.compile(r"(Majority.p|P)rotein.IDs")  # a point stands for a space or, from R, itself
OWN_COLUMN = re.compile(rf"{IDS.pattern}|Peptide.counts|Number.of.proteins")
SILAC = r"Intensity.[LMH][ .]."
# The first of these that the file has is read. Where there are several experiments, a channel
# that names none is their total.
MEASURES = (
    r"LFQ.intensity[ .].",
    r"Reporter.intensity.corrected.\d+[ .].",
    r"Reporter.intensity.corrected.\d",
    r"Reporter.intensity.\d+[ .].",
    r"Reporter.intensity.\d",
    SILAC,
    r"Intensity[ .].",
    r"iBAQ[ .](?!peptides).",
)
NOT_OF_THE_SAMPLE = re.compile(r"Reverse|(Potential.c|C)ontaminant")


def recognises(lines: Lines) -> bool:
    header = lines.peek(1)[0][1]
    is_own = IDS.search(header) and len(OWN_COLUMN.findall(header)) > 1
    return bool(is_own and re.search("|".join(MEASURES), header))


def read(lines: Lines, options: ReadOptions, ragged: bool = False) -> Matrix:
    separator = options.separator or find_separator(lines.head())
    names = split(lines.take("the header")[1], separator)
    aside = given_aside(names, options)
    is_silac = any(re.fullmatch("Intensity.H", name) for name in names)
    for measure in MEASURES:
        named = [at for at, name in enumerate(names) if re.match(measure, name)]
        if (samples := [at for at in named if at not in aside]) and (is_silac or measure != SILAC):
            break
    else:
        raise InputError(f"no column of intensities is left among {listed(names)}")
    ids = next((at for at, name in enumerate(names) if IDS.fullmatch(name)), 0)
    matrix = read_body(
        lines, separator, Layout.of(names, ids, samples, options), options, ragged=ragged
    )
    if (zeros := matrix.values == 0).any():
        matrix.values[zeros] = np.nan
        log.warning("Zeros are missing: MaxQuant writes 0 where it could not measure a protein")
    if matrix.gene_info is None:
        return matrix
    flags = [name for name in matrix.gene_info if NOT_OF_THE_SAMPLE.fullmatch(name)]
    kept = ~(matrix.gene_info[flags] == "+").to_numpy().any(axis=1)
    if not kept.all():
        log.warning("Left out %s marked as decoy or contaminant", counted((~kept).sum(), "row"))
    info = matrix.gene_info[kept].reset_index(drop=True)
    return replace(matrix, data=matrix.values[kept], genes=matrix.genes[kept], gene_info=info)
