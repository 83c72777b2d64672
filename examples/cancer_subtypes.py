"""Find tumour subtypes and their subgroups, and compare them with the known classes.

Written for the cancer sets of de Souto et al. (2008), in which each sample is named by its class.
"""

import argparse

import dmc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("matrix")
parser.add_argument("-o", "--output", default="subtypes", help="the result folder to write")
args = parser.parse_args()

matrix = dmc.read_matrix(args.matrix)

# The classes are only compared with the result. The number of clusters comes from the data,
# and each cluster is split again for as long as it has subgroups.
result = dmc.cluster_ensemble(matrix, classes=matrix.columns, nested=True)
print(result)

print("\nThe least certain samples, by their column in the matrix:")
print(result.to_frame().reset_index().nsmallest(5, "confidence").round(2))

result.save(args.output)
print(f"\nOpen {dmc.write_report(args.output)}")
