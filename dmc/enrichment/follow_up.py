"""Telling a sheet's columns of follow-up times and events, and reading them."""

import logging
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from dmc.enrichment.columns import as_numbers, has_word, tidied, words_of
from dmc.enrichment.survival import Survival
from dmc.errors import InputError
from dmc.io.labels import listed, shown

log = logging.getLogger(__name__)

SETBACK = r"event|relapsed?|recurred|recurrence|progressed|progression|recurred/progressed"
EVENT = rf"1|true|t|yes|y|dead|deceased|died|death|{SETBACK}"
NO_EVENT = rf"0|false|f|no|n|alive|living|censored|no ({SETBACK})|(disease|{SETBACK})[ -]?free"
# A column so named may have 1 for no event.
REVERSED = re.compile(r".*cens.*|alive|living|survived")
ENDPOINT = re.compile(
    r"os|pfs|pfi|dfs|dfi|dss|rfs|efs|dmfs|drfs|mfs|bcss|ttp|fu|futime|surv(ival)?"
)
OUTCOME = re.compile(r"death|follow(up)?|relapse|recurrence|progression|metastasis|event|contact")
TIME = re.compile(r"t|time|days?|weeks?|months?|mos?|years?|yrs?|duration")
STATUS = re.compile(r"e|event|status|stat|cens.*|dead|death|died|vital")


def is_censored_time(name: str, values: np.ndarray, others: Mapping[str, pd.Categorical]) -> bool:
    """Whether a numeric column is evidently a follow-up time.

    Its name says so, as "OS_MONTHS" and "days_to_death" do, or it is a time beside a two-valued
    column of the same stem, as "time" is beside "status".
    """
    if "age" in words_of(name):
        return False
    if "".join(words_of(name)) == "followup":
        return True
    is_time = has_word(name, TIME)
    if has_word(name, ENDPOINT):
        return is_time or words_of(name)[-1] in ("survival", "futime") or len(words_of(name)) == 1
    if not is_time:
        return False
    if has_word(name, OUTCOME):
        return True
    known = values[np.isfinite(values)]
    if len(np.unique(known)) <= len(known) / 2:  # the few time points of an experiment
        return False
    stem = [word for word in words_of(name) if not TIME.fullmatch(word)]
    return any(
        len(levels.categories) == 2
        and [word for word in words_of(other) if not STATUS.fullmatch(word)] == stem
        for other, levels in others.items()
    )


def read_survival(time: str, time_cells: pd.Series, event: str, event_cells: pd.Series) -> Survival:
    """From two columns of text, each after its name."""
    cells, events = tidied(time_cells), read_events(event, tidied(event_cells))
    times = as_numbers(cells)
    if odd := list(cells[cells.notna() & ~(times >= 0)].unique()):
        raise InputError(
            f"the time column {shown(time)} has {listed(odd, 3)}: times are numbers from 0 up"
        )
    times = times.where(events.notna())
    if times.isna().all():
        raise InputError(f"no sample has both {shown(time)} and {shown(event)}")
    return Survival(times.to_numpy(float), ((events == 1) & times.notna()).to_numpy())


def read_events(name: str, cells: pd.Series) -> pd.Series:
    """1 for an event, 0 for a censored time, and NaN where unknown."""
    cells = cells.mask(cells.str.lower().isin(["not reported", "unknown"]))  # as the GDC has them
    # cBioPortal writes "1:DECEASED", and a column with gaps is often saved as 1.0.
    codes = cells.str.lower().str.replace(r"^(\d)(:.*|[.,]0+)$", r"\1", regex=True)
    found = set(codes.dropna())
    if found == {"1", "2"}:  # as in R's survival package
        log.warning("In %s, 2 is taken as the event and 1 as a censored time.", shown(name))
        codes = codes.map({"1": "0", "2": "1"})
    if has_word(name, REVERSED) and not found & {"censored", "alive", "living"}:
        raise InputError(
            f"{shown(name)} may mark the censored samples or the others: give a column named"
            " otherwise, with 1 for an event and 0 for a censored time"
        )
    happened, censored = (codes.str.fullmatch(words, na=False) for words in (EVENT, NO_EVENT))
    if odd := list(cells[cells.notna() & ~happened & ~censored].unique()):
        raise InputError(
            f"the event column {shown(name)} has {listed(odd, 3)}: use 1 for an event and 0 for a"
            " censored time, or words such as dead and alive"
        )
    return happened.astype(float).where(cells.notna())
