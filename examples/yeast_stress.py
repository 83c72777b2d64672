"""From a matrix to biclusters, what their genes do, and a report.

Written for the yeast stress data of Gasch et al. (2000) and SGD's go_slim_mapping.tab. Any matrix
will do, with gene sets that use its gene names.
"""

import argparse

import dmc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("matrix")
parser.add_argument("gene_sets")
parser.add_argument("-o", "--output", default="yeast", help="the result folder to write")
args = parser.parse_args()

result = dmc.discover(dmc.read_matrix(args.matrix))
result.save(args.output)

enrichment = dmc.enrich(result, args.gene_sets)
enrichment.save(args.output)

print(enrichment.headline())
best_terms = enrichment.to_frame().drop_duplicates("bicluster").head(10)
for term in best_terms.itertuples():
    module = result[term.bicluster]
    scores = result[[term.bicluster]].sample_scores().iloc[0]
    print(f"\n{term.bicluster}: {term.name} ({term.overlap} of its {term.list_size} genes)")
    print(f"  strongest genes: {', '.join(module.up_genes[:5])}")
    print(f"  highest in: {', '.join(scores.nlargest(3).index)}")
    print(f"  lowest in: {', '.join(scores.nsmallest(3).index)}")

print(f"\nOpen {dmc.write_report(args.output)}")
