"""Which of the environment's proxies a request goes through."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from arc_crm.core.redaction import redact


@dataclass(frozen=True)
class Proxy:
    """A proxy's address, and the environment variable that names it."""

    variable: str
    url: str

    def __str__(self) -> str:
        return f"the proxy {shown(self.url)} in {self.variable}"


def proxy_for(url: str) -> Proxy | None:
    """The proxy that the environment sets for this address, if any.

    None for this machine's own addresses, which no proxy could reach, and for those in NO_PROXY.
    """
    parts, proxies = urlsplit(url), getproxies()
    if _is_this_machine(parts.hostname or "") or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    for scheme in (parts.scheme, "all"):
        if found := proxies.get(scheme):
            return Proxy(f"{scheme.upper()}_PROXY", found if "://" in found else f"http://{found}")
    return None


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def shown(url: str) -> str:
    """An address as it is shown and saved: its scheme, host and path, with any secret in those hidden."""
    parts = urlsplit(url)
    return redact(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
