"""Enrichment and reports on large results."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import dmc
from benchmarks.common import SHARED, print_table, run_in_scratch, timed
from dmc.biclusters.ragged import Ragged
from dmc.ensemble.api import cluster_ensemble
from dmc.io.convert import as_matrix
from dmc.report.api import write_report

SLIM = SHARED / "data/go/yeast_goslim.gmt"


def elutriation() -> dmc.Biclusters:
    matrix = dmc.read_matrix(SHARED / "data/expression/elutriation.tsv")
    return dmc.mine(matrix, pattern="shifting", epsilon=0.3, min_rows=20, min_cols=5, n_jobs=1)


def enrichment(_: Path) -> None:
    """Against one vectorised SciPy call for each bicluster, timed on every hundredth."""
    result = elutriation()
    sets = [line.split("\t")[2:] for line in SLIM.read_text().splitlines()]
    members = np.array([result.matrix.genes.isin(genes) for genes in sets])
    members = members[members.sum(axis=1) >= 2]
    sizes, some = members.sum(axis=1), result[::100]

    def one_by_one() -> None:
        for each in some:
            shared = members[:, each.rows].sum(axis=1)
            p = stats.hypergeom.sf(shared - 1, members.shape[1], sizes, len(each.rows))
            stats.false_discovery_control(p)

    loop = timed(one_by_one)[0] * len(result) / len(some)
    seconds, found = timed(partial(dmc.enrich, result, SLIM), repeats=2)
    print_table(
        [
            "Biclusters",
            "Terms",
            "Rows found",
            "dmc.enrich, s",
            "SciPy loop, s (estimated)",
            "Ratio",
        ],
        [[f"{len(result):,}", len(members), f"{len(found):,}", seconds, loop, loop / seconds]],
    )


def random_biclusters(count: int, shape: tuple[int, int], size: tuple[int, int]) -> dmc.Biclusters:
    rng = np.random.default_rng(0)
    sides = []
    for limit, members in zip(shape, size, strict=True):
        items = np.sort(rng.integers(limit - members, size=(count, members))) + np.arange(members)
        sides.append(Ragged.from_sizes(np.full(count, members), items.ravel()))
    matrix = as_matrix(pd.DataFrame(rng.normal(size=shape)).rename(index="G{}".format))
    return dmc.Biclusters(matrix, *sides, method="mine", parameters={"pattern": "shifting"})


def ontology(scratch: Path) -> None:
    """Simulated files the size of the Gene Ontology and of its human annotations."""
    rng, terms, genes, lines = np.random.default_rng(0), 40_000, 20_000, 600_000
    with (scratch / "go.obo").open("w") as file:
        for term in range(1, terms):
            parents = rng.integers(term // 4, term // 2 + 1, 1 + term % 2)
            file.write(f'\n[Term]\nid: GO:9{term:06}\nname: term {term}\ndef: "{"text " * 30}"\n')
            file.writelines(f"is_a: GO:9{parent:06} ! term\n" for parent in parents)
    pairs = zip(rng.integers(genes, size=lines), terms ** rng.random(lines), strict=True)
    (scratch / "a.gaf").write_text(
        "".join(f"D\tP{g}\tG{g}\t\tGO:9{int(t):06}\tR\tIDA\t\tP\t\t\tprotein\n" for g, t in pairs)
    )

    def row(count: int) -> list[object]:
        result = random_biclusters(count, (genes, 20), (60, 5))
        seconds, found = timed(partial(dmc.enrich, result, scratch / "a.gaf", scratch / "go.obo"))
        return [f"{count:,}", f"{found.summary['terms_tested']:,}", seconds]

    print_table(["Biclusters", "Terms", "dmc.enrich with reading, s"], map(row, [50, 26_000]))


def report_row(name: str, result: object, scratch: Path, **options: object) -> list[object]:
    seconds, path = timed(partial(write_report, result, scratch / "report.html", **options))
    return [name, seconds, path.stat().st_size / 1e6]


def sheet(samples: pd.Index) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    columns = {"site": rng.choice(list("abcd"), len(samples)), "age": rng.random(len(samples))}
    return pd.DataFrame(columns, samples)


def clinical_sheet(samples: pd.Index) -> pd.DataFrame:
    rng, shape = np.random.default_rng(0), (len(samples), 50)
    columns = np.hstack([rng.normal(50, 9, shape).round(1), rng.integers(4, size=shape)])
    return pd.DataFrame(columns, samples).add_prefix("field").mask(rng.random(columns.shape) < 0.1)


def biclusters(scratch: Path) -> None:
    mined, made = elutriation(), random_biclusters(100_000, (20_000, 200), (60, 10))
    cohort = random_biclusters(300, (20_000, 1100), (200, 100))
    found = dmc.discover(dmc.read_matrix(SHARED / "data/compendia/ecoli.tsv.gz"))
    regulons = dmc.enrich(found, SHARED / "data/compendia/ecoli_regulons.gmt")
    cases = [
        (
            f"{len(found):,} discovered in ecoli, enriched, with its sheet",
            found,
            {"enrichment": regulons, "samples": SHARED / "data/compendia/ecoli_samples.tsv"},
        ),
        (
            f"{len(mined):,} from elutriation, enriched",
            mined,
            {"enrichment": dmc.enrich(mined, SLIM)},
        ),
        (
            "100,000 random, 20,000 x 200, with a sheet",
            made,
            {"samples": sheet(made.matrix.samples)},
        ),
        (
            "300 random, 20,000 x 1,100, with 100 annotations that have gaps",
            cohort,
            {"samples": clinical_sheet(cohort.matrix.samples)},
        ),
    ]
    rows = (report_row(name, result, scratch, **options) for name, result, options in cases)
    print_table(["Biclusters", "write_report, s", "MB"], rows)


def ensemble(scratch: Path) -> None:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 20_000)) + np.tile(rng.normal(0, 0.4, (200, 5)), 4000)
    result = cluster_ensemble(values, 5, pool="paper")
    row = report_row("20,000 samples, with a sheet", result, scratch, samples=sheet(result.names))
    print_table(["Ensemble", "write_report, s", "MB"], [row])


if __name__ == "__main__":
    run_in_scratch([enrichment, ontology, biclusters, ensemble], __doc__)
