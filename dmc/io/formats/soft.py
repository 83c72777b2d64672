"""GEO's SOFT file of a data set (GDS): subsets of samples, then a table."""

import re
from collections import defaultdict
from dataclasses import replace

from dmc.errors import InputError
from dmc.io.labels import info_table
from dmc.io.options import ReadOptions
from dmc.io.parsing.body import read_body
from dmc.io.parsing.fields import split, trimmed
from dmc.io.parsing.layout import Layout
from dmc.io.parsing.lines import Lines
from dmc.matrix import Matrix

NAME = "GEO SOFT"
ENTITY = re.compile(r"\^(database|dataset|series|platform|sample|annotation)\b", re.IGNORECASE)
BEGIN, END = "!dataset_table_begin", "!dataset_table_end"


def recognises(lines: Lines) -> bool:
    return ENTITY.match(lines.peek(1)[0][1]) is not None


def read(lines: Lines, options: ReadOptions, ragged: bool = False) -> Matrix:
    attributes, in_dataset = [], False
    while (text := lines.take("the table")[1])[0] in "^!#":
        entity = ENTITY.match(text)
        in_dataset = in_dataset or text.lower().startswith("^dataset")
        if entity and not in_dataset and entity[1].lower() != "database":
            raise InputError(
                f"this SOFT file has {entity[1].upper()} records, and is no data set (GDS);"
                " download the series matrix file instead"
            )
        key, _, value = map(str.strip, text.partition("="))
        attributes.append((key, value))
    names = trimmed(split(text, "\t"))
    # The "full" files go on with the platform's annotations, some of them numbers.
    samples = [i for i, name in enumerate(names) if re.fullmatch(r"GSM\d+", name)]
    layout = Layout.of(names, 0, samples, options)
    end = END if (BEGIN, "") in attributes else None  # the oldest files mark neither
    matrix = read_body(lines, "\t", layout, options, ragged=ragged, end=end)
    fields = _sample_fields(attributes).items()
    info = info_table((key, [of.get(name, "") for name in matrix.samples]) for key, of in fields)
    return replace(matrix, sample_info=info)


def _sample_fields(attributes: list[tuple[str, str]]) -> dict[str, dict[str, str]]:
    """Each field's value by sample. A subset's type is the field, and its description the value."""
    fields: dict[str, dict[str, str]] = defaultdict(dict)
    subsets: list[dict[str, str]] = []
    for key, value in attributes:
        if key.lower() == "^subset":
            subsets.append({})
        elif key.startswith("!subset_") and subsets:
            subsets[-1][key.removeprefix("!subset_")] = value
        elif key.startswith("#GSM"):
            title = value.removeprefix(f"Value for {key[1:]}:").partition("; src:")[0]
            fields["title"][key[1:]] = title.strip()
    for subset in subsets:
        field = fields[subset.get("type", "subset")]
        for sample in map(str.strip, subset.get("sample_id", "").split(",")):
            known = [field.get(sample), subset.get("description")]
            field[sample] = "; ".join(filter(None, known))
    return fields
