"""From thousands of proposals to findings that are significant, and each reported once."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, filterfalse, islice
from typing import TypeVar

import numpy as np

from dmc.discovery.blocks.candidates import Candidate
from dmc.discovery.blocks.checks import as_block, is_tight
from dmc.discovery.data import Data
from dmc.discovery.finding import LEAST_GENES, Finding
from dmc.discovery.modules import Branch, GeneTree, activity_of, as_finding
from dmc.discovery.null import Null
from dmc.discovery.order import in_turn, new_and_stable_first
from dmc.discovery.programmes import best_programmes
from dmc.discovery.repeats import TakenBlocks, TakenModules
from dmc.discovery.replicates import counted_once
from dmc.discovery.search import Proposals
from dmc.discovery.stability import Resampler
from dmc.preprocess.gene_view import standardised

T = TypeVar("T")

TOP = 300  # so many are always put in order, so that a shorter list is the start of this one
FIRST_PROGRAMMES = 10  # are settled before any module
PATIENCE = 100  # proposals in a row that fail, after which the rest are not tried
PROGRAMME_PATIENCE = 25  # each costs a pass over the matrix
BEST_GENES = 10  # on which the new part of a split is tested
# Where many genes follow a trend, some fit a block by chance, and as many again nearly do.
LEAST_BLOCK_STABILITY = 0.55
# Genes that agree by chance in replicated samples seldom reach both. Evidence is in nats.
HIGH_STABILITY, HIGH_EVIDENCE = 0.8, 20


def select(data: Data, proposals: Proposals, top: int, alpha: float, seed: int) -> list[Finding]:
    """Programmes, modules and blocks in turn, the best of each first."""
    selection, tree = Selection(data, alpha, seed), proposals.tree
    if tree is None:
        return []
    # Blocks are settled first, since their genes also look like a module, with the wrong samples.
    blocks = list(_passing(proposals.blocks, selection.try_block))
    splits = best_programmes(data, proposals.splits)
    programmes = _passing(splits, selection.try_programme, PROGRAMME_PATIENCE)
    # So are the first programmes, or a branch with half the genes of one could take its place.
    programmes = chain(list(islice(programmes, FIRST_PROGRAMMES)), programmes)
    programmes = filterfalse(selection.modules.is_mixture, programmes)
    modules = _passing(tree.branches(), lambda branch: selection.try_module(branch, tree))
    # A block that is simply on or off is a module too, and the clearest kind.
    modules = chain((block for block in blocks if block.direction != "both"), modules)
    turns = in_turn(programmes, modules, (block for block in blocks if block.direction == "both"))
    findings = new_and_stable_first(list(islice(turns, max(top, TOP))), data.shape[1])
    return [_with_copies(finding, data.originals) for finding in findings[:top]]


def _with_copies(finding: Finding, originals: np.ndarray) -> Finding:
    genes = np.flatnonzero(np.isin(originals, finding.genes))
    weights = finding.weights[finding.genes.searchsorted(originals[genes])]
    return finding._replace(genes=genes, weights=weights)


def _passing(
    proposals: Iterable[T], test: Callable[[T], Finding | None], patience: int = PATIENCE
) -> Iterator[Finding]:
    failures = 0
    for proposal in proposals:
        if finding := test(proposal):
            failures = 0
            yield finding
        elif (failures := failures + 1) == patience:
            return


class Selection:
    """Each `try_` method gives a finding if the proposal is new and significant, and notes it."""

    def __init__(self, data: Data, alpha: float, seed: int) -> None:
        self._data, self._needed = data, -math.log(alpha)
        self._null, self._resampler = Null(data), Resampler(data, seed)
        self.modules, self._blocks = TakenModules(data.values), TakenBlocks(data.values)

    def try_programme(self, programme: Finding) -> Finding | None:
        # The genes of an earlier finding would make any split near its own significant.
        is_new = self._has_own_genes(programme) or self._divides_further(programme)
        return self._confirm(programme, self._resampler.of_programme) if is_new else None

    def _has_own_genes(self, programme: Finding) -> bool:
        own = self.modules.own_genes(programme)
        return bool(own.all() or self._evidence(programme.genes[own], programme.weights[own]))

    def _divides_further(self, programme: Finding) -> bool:
        """Whether some genes follow what is new in its split, as a subtype's do within its type."""
        data, (new, known) = self._data, self.modules.new_part(programme)
        if new is None:
            return False
        products = data.values @ np.vstack([new, known]).T
        left = data.lengths**2 - np.square(products[:, 1:]).sum(axis=1)
        fits = products[:, 0] / np.sqrt(np.maximum(left, 1e-30))
        best = np.argsort(-np.abs(fits), kind="stable")[:BEST_GENES]
        genes, signs = self._null.tested_part(best, fits[best])
        rows = data.rows(genes)
        rows -= np.nan_to_num(rows) @ known.T @ known
        return self._null.test_rows(genes, signs, rows) >= self._needed

    def try_module(self, branch: Branch, tree: GeneTree) -> Finding | None:
        values, (genes, signs) = self._data.values, branch
        if self.modules.has_same_genes(genes):
            return None
        module = as_finding(values, genes, activity_of(values[genes], signs))
        if not module or self.modules.is_variant(module):
            return None
        return self._confirm(module, partial(self._resampler.of_module, tree=tree))

    def _confirm(self, module: Finding, resample: Callable[[Finding], float]) -> Finding | None:
        if not (evidence := self._evidence(module.genes, module.weights)):
            return None
        module = module._replace(evidence=evidence, stability=resample(module))
        if self._rests_on_replicates(module):
            return None
        self.modules.add(module)
        return module

    def _rests_on_replicates(self, finding: Finding) -> bool:
        """Whether it may be genes that agree by chance, which replicates then seem to confirm.

        The markers of one condition also need its replicates, but their list is stable.
        """
        sets = self._data.replicates
        is_clear = finding.stability >= HIGH_STABILITY and finding.evidence > HIGH_EVIDENCE
        if sets is None or is_clear:
            return False
        genes, signs = self._null.tested_part(finding.genes, finding.weights)
        rows = counted_once(self._data.rows(genes), sets)
        # Evidence of 0 just pays for the search.
        return self._null.test_rows(genes, signs, rows) < 0

    def _evidence(self, genes: np.ndarray, weights: np.ndarray) -> float | None:
        """None unless the genes are significant, also without the cells of any block."""
        genes, signs = self._null.tested_part(genes, weights)
        rows = self._data.rows(genes)
        if (evidence := self._null.test_module(genes, signs, rows)) < self._needed:
            return None
        if (covered := self._blocks.covered(genes, np.arange(rows.shape[1]))).any():
            rows[covered] = np.nan
            if self._null.test_module(genes, signs, rows) < self._needed:
                return None
        return evidence

    def try_block(self, candidate: Candidate) -> Finding | None:
        data, (genes, samples, _) = self._data, candidate
        if self._blocks.overlap(genes, samples) or not is_tight(data, genes, samples):
            return None
        evidence, helps = self._null.test_block(genes, samples)
        if not helps.all():
            genes = genes[helps]
            evidence, _ = self._null.test_block(genes, samples)
        if evidence < self._needed or len(genes) < LEAST_GENES:
            return None
        # Scraps of several better blocks can look like one more.
        covered = self._blocks.covered(genes, samples)
        if covered.any() and self._null.test_block(genes, samples, covered)[0] < self._needed:
            return None
        block = as_block(data.values, genes, samples)._replace(evidence=evidence)
        block = block._replace(stability=self._resampler.of_block(block))
        if block.stability < LEAST_BLOCK_STABILITY or self._rests_on_replicates(block):
            return None
        if self._blocks.overlap(genes, samples):  # it may have lost genes since the first check
            return None
        self._blocks.add(block)
        if block.direction != "both":  # it is a module as well, which must not come again
            activity = standardised(data.values[genes].mean(axis=0))
            self.modules.add(block._replace(activity=activity))
        return block
