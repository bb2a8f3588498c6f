"""Which certificate authorities a client trusts."""

import os
import ssl
from typing import Literal

from arc_crm.core.errors import InputError


def authorities_for(url: str) -> ssl.SSLContext | Literal[True]:
    """httpx's `verify` for an address: the authorities of SSL_CERT_FILE and SSL_CERT_DIR, or True for the system's.

    Our clients choose their own proxy, so httpx is told to ignore the environment, and would ignore these two as well.
    Raises InputError if the address needs the file, and it can't be used.
    """
    file, folder = os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None
    if not (url.lower().startswith("https:") and (file or folder)):
        return True
    try:
        return ssl.create_default_context(cafile=file, capath=folder)
    except OSError as error:
        raise InputError(f"Can't read certificates from SSL_CERT_FILE, {file}: {error.strerror}.") from error
