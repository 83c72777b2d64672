"""Telling a sheet's columns of follow-up times and events, and reading the events."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from dmc.errors import InputError
from dmc.io.labels import listed, shown

SETBACK = r"event|relapsed?|recurred|recurrence|progressed|progression|recurred/progressed"
EVENT = rf"1|true|t|yes|y|dead|deceased|died|death|{SETBACK}"
NO_EVENT = rf"0|false|f|no|n|alive|living|censored|no ({SETBACK})|(disease|{SETBACK})[ -]?free"
SPARED = re.compile(r".*cens.*|alive|living|survived")  # a column so named may have 1 for no event
ENDPOINT = re.compile(
    r"os|pfs|pfi|dfs|dfi|dss|rfs|efs|dmfs|drfs|mfs|bcss|ttp|fu|futime|surv(ival)?"
)
OUTCOME = re.compile(r"death|follow(up)?|relapse|recurrence|progression|metastasis|event|contact")
TIME = re.compile(r"t|time|days?|weeks?|months?|mos?|years?|yrs?|duration")
STATUS = re.compile(r"e|event|status|stat|cens.*|dead|death|died|vital")


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _has(pattern: re.Pattern[str], name: str) -> bool:
    return any(map(pattern.fullmatch, _words(name)))


def is_censored_time(name: str, values: np.ndarray, others: Mapping[str, pd.Categorical]) -> bool:
    """Whether a numeric column is evidently a follow-up time.

    Its name says so, as "OS_MONTHS" and "days_to_death" do, or it is a time beside a two-valued
    column of the same stem, as "time" is beside "status".
    """
    if "age" in _words(name):
        return False
    if "".join(_words(name)) == "followup":
        return True
    is_time = _has(TIME, name)
    if _has(ENDPOINT, name):
        return is_time or _words(name)[-1] in ("survival", "futime") or len(_words(name)) == 1
    if not is_time:
        return False
    if _has(OUTCOME, name):
        return True
    known = values[np.isfinite(values)]
    if len(np.unique(known)) <= len(known) / 2:  # the few time points of an experiment
        return False
    stem = [word for word in _words(name) if not TIME.fullmatch(word)]
    return any(
        len(levels.categories) == 2
        and [word for word in _words(other) if not STATUS.fullmatch(word)] == stem
        for other, levels in others.items()
    )


def read_events(name: str, cells: pd.Series) -> pd.Series:
    """1 for an event, 0 for a censored time, and NaN where unknown."""
    # cBioPortal writes "1:DECEASED", and a column with gaps is often saved as 1.0.
    cells = cells.mask(cells.str.lower() == "not reported")  # as the GDC writes it
    codes = cells.str.lower().str.replace(r"^(\d)(:.*|[.,]0+)$", r"\1", regex=True)
    found = set(codes.dropna())
    if found == {"1", "2"}:  # as in R's survival package
        codes = codes.map({"1": "0", "2": "1"})
    if _has(SPARED, name) and not found & {"censored", "alive", "living"}:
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
