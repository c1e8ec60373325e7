"""Which addresses the service may call when a company names them."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Some or all versions of Python take these for global.
_NOT_PUBLIC = (
    ip_network("168.63.129.16/32"),  # Azure's platform, as each of its machines sees it
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # protocol assignments, with Teredo's tunnels to any IPv4 address
    ip_network("2002::/16"),  # 6to4's tunnels
    ip_network("3fff::/20"),  # documentation
)


def may_connect(address: Address, *, tls: bool, allowed: Sequence[Network]) -> bool:
    """To a public address with TLS, and to the operator's `allowed` networks also without."""
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        address = address.ipv4_mapped
    return any(address in network for network in allowed) or (tls and _is_public(address))


def _is_public(address: Address) -> bool:
    if address in _NAT64:  # A gateway passes the call on to the address in the last 32 bits.
        return _is_public(IPv4Address(address.packed[-4:]))
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    if address.is_multicast or any(address in network for network in _NOT_PUBLIC):
        return False
    return address.is_global
