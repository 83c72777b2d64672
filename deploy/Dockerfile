# From the top of the checkout:
#   docker build -f deploy/Dockerfile -t dmc .                       scheduler, workers, command
#   docker build -f deploy/Dockerfile -t dmc-lab --target lab .      the same with JupyterLab

FROM python:3.12-slim AS base
COPY pyproject.toml README.md /src/
COPY dmc /src/dmc
COPY deploy/dask.yaml /etc/dask/dmc.yaml
RUN pip install --no-cache-dir "/src[anndata,excel,parquet]" \
    && rm -r /src \
    && useradd --create-home --uid 1000 dmc
USER 1000
# Running each method once leaves the compiled kernels in the user's cache folder. On another kind
# of processor they are compiled again at first use.
RUN dmc simulate -o /tmp/example \
    && dmc mine /tmp/example/matrix.tsv --epsilon 0.062 --min-rows 150 --min-cols 6 -o /tmp/mined \
    && dmc discover /tmp/example/matrix.tsv -o /tmp/found \
    && dmc ensemble /tmp/example/matrix.tsv -o /tmp/groups \
    && rm -r /tmp/example /tmp/mined /tmp/found /tmp/groups
WORKDIR /home/dmc

FROM base AS lab
USER root
RUN pip install --no-cache-dir "jupyterlab>=4,<5"
USER 1000
# JupyterLab makes up a token at each start, and prints it in its log.
CMD ["jupyter", "lab", "--ip=0.0.0.0", "--no-browser"]

FROM base AS engine
USER 1000
CMD ["dmc", "--help"]
