"""Reach a running scheduler, or say why not."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed import Client, Security

from dmc.errors import DmcError, InputError

CONNECT_SECONDS = 10.0  # in place of Dask's connect timeout, if that is its default of 30 s
PEM_FIELDS = {"ca_file": "tls_ca_file", "cert": "tls_client_cert", "key": "tls_client_key"}
# Dask gives each of these its own level, so silencing a parent would not do.
NOISY_LOGGERS = (
    *("distributed", "distributed.client", "distributed.gc"),
    *("tornado", "tornado.application", "asyncio"),
)


@contextmanager
def connect(client: Any, **tls: Path | None) -> Iterator[Client]:
    """Give a client for a client, a cluster object or an address. Closes only one that it opens.

    `ca_file`, `cert` and `key` override Dask's TLS configuration.
    """
    if getattr(client, "asynchronous", False):  # dmc would block the event loop that it needs
        raise InputError("dmc needs a blocking client or cluster, not one with asynchronous=True")
    if isinstance(client, Client):
        if client.status != "running":
            raise DmcError(f"the Dask client is {client.status}: connect a new one")
        yield client
        return
    address = getattr(client, "scheduler_address", client)
    if not isinstance(address, str) or not address:
        raise InputError(f"client must be a Dask client or a scheduler's address, not {client!r}")
    opened = _open(address, getattr(client, "security", None) or _security(address, tls))
    try:
        yield opened
    finally:
        opened.close()


class _ImpatientClient(Client):
    """Dask's timeout does not cover its handshake with a scheduler that accepts and is silent."""

    def start(self, **options: Any) -> None:
        timeout = options["timeout"]
        try:
            # Dask's own error has the cause, so let that come first.
            super().start(timeout=0.9 * timeout, callback_timeout=timeout)
        except BaseException:
            self.close()
            raise

    def close(self, timeout: Any = 1) -> None:
        with suppress(OSError):  # a frozen scheduler must not hold up Ctrl-C
            super().close(timeout)


def _security(address: str, tls: dict[str, Path | None]) -> Security:
    given: dict[str, Any] = {PEM_FIELDS[name]: str(path) for name, path in tls.items() if path}
    security = Security(**given)
    if given or address.startswith("tls://"):
        security.require_encryption = True  # never fall back to plain text
    if security.require_encryption:
        files = security.get_tls_config_for_role("client")
        if not (files["ca_file"] and files["cert"]):
            # Only the command has options for them.
            advice = "give --tls-ca-file, --tls-cert and --tls-key" if tls else "pass a Client"
            raise InputError(
                "a TLS cluster needs its authority's file, your certificate and your key:"
                f" {advice}, or set Dask's distributed.comm.tls"
            )
        try:
            security.get_connection_args("client")
        except OSError as error:
            # A setting of several lines is the key itself, not a path.
            named = ", ".join(f for name in PEM_FIELDS if (f := files[name]) and "\n" not in f)
            raise InputError(f"cannot load the TLS files {named}: {error}") from error
    return security


def _open(address: str, security: Security) -> Client:
    # The one method that every kind of Security has: Dask Gateway's has none of the attributes.
    encrypted = security.get_connection_args("client")["require_encryption"]
    if encrypted and "://" not in address:
        address = f"tls://{address}"
    timeout = dask.config.get("distributed.comm.timeouts.connect")
    if timeout == "30s":  # Dask's default is a long wait for a mistyped address
        timeout = CONNECT_SECONDS
    try:
        return _ImpatientClient(
            address, security=security, timeout=parse_timedelta(timeout), set_as_default=False
        )
    except (ValueError, RuntimeError) as error:
        raise InputError(f"cannot use the scheduler address {address}: {_gist(error)}") from error
    except OSError as error:
        tls = "accept your certificate" if encrypted else "work without TLS"
        raise DmcError(
            f"cannot reach a scheduler at {address} ({_gist(error)}):"
            f" is it running there, and does it {tls}?"
        ) from error


def _gist(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    return str(error).partition("\n")[0] or "no answer"


def scheduler_address(file: Path) -> str:
    """Read a scheduler's file, waiting a little for one that is just starting.

    Dask's own client would wait for it for ever.
    """
    deadline = time.monotonic() + CONNECT_SECONDS
    while time.monotonic() < deadline and not (file.exists() and file.stat().st_size):
        time.sleep(0.1)
    if not file.exists():
        raise InputError(f"the scheduler file {file} does not exist: is the scheduler running?")
    try:
        return json.loads(file.read_bytes())["address"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file} was not written by `dask scheduler --scheduler-file`") from None


@contextmanager
def quiet_dask() -> Iterator[None]:
    """Silence Dask's logs in this process. What matters reaches the user as one of our errors."""
    loggers = [logging.getLogger(name) for name in NOISY_LOGGERS]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
