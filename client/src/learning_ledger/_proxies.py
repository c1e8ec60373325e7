"""The proxies that the environment names."""

import ipaddress
from urllib.request import getproxies

import httpx

VARIABLES = "ALL_PROXY, HTTPS_PROXY or HTTP_PROXY"


def is_local(url: str) -> bool:
    """A proxy would look for such a service on its own machine, and hand the token to that."""
    host = httpx.URL(url).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def may_be_proxied(url: str) -> bool:
    return not is_local(url) and bool(getproxies().keys() & {"all", httpx.URL(url).scheme})
