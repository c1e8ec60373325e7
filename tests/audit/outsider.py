"""An auditor's verifier, written from RFC 9162 and the C2SP texts. It imports nothing of ours."""

import base64
import hashlib

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def tree_hash(leaves):
    if len(leaves) <= 1:
        return sha256(b"\0", leaves[0]) if leaves else sha256()
    half = 1
    while half * 2 < len(leaves):
        half *= 2
    return sha256(b"\1", tree_hash(leaves[:half]), tree_hash(leaves[half:]))


def open_note(note, verifier_key):
    """The origin, size and root. Raises unless the key signed them."""
    name, key_id, material = verifier_key.split("+", 2)
    material = base64.b64decode(material, validate=True)
    assert material[0] == 1
    assert sha256(name.encode(), b"\n", material)[:4].hex() == key_id
    origin, size, root, blank, signature_line, end = note.split("\n")
    dash, signer, signature = signature_line.split(" ")
    assert (blank, end, dash, signer) == ("", "", "\u2014", name)
    signature = base64.b64decode(signature, validate=True)
    assert signature[:4].hex() == key_id
    signed = f"{origin}\n{size}\n{root}\n".encode()
    Ed25519PublicKey.from_public_bytes(material[1:]).verify(signature[4:], signed)
    return origin, int(size), base64.b64decode(root, validate=True)


def includes(root, size, index, leaf, proof):
    node, last, running = index, size - 1, sha256(b"\0", leaf)
    for sibling in map(base64.b64decode, proof):
        if last == 0:
            return False
        if node % 2 or node == last:
            running = sha256(b"\1", sibling, running)
            while node and node % 2 == 0:
                node, last = node // 2, last // 2
        else:
            running = sha256(b"\1", running, sibling)
        node, last = node // 2, last // 2
    return index < size and last == 0 and running == root


def extends(old_root, old_size, new_root, new_size, proof):
    if old_size == new_size:
        return not proof and old_root == new_root
    path = [base64.b64decode(each) for each in proof]
    if old_size.bit_count() == 1:
        path.insert(0, old_root)
    node, last = old_size - 1, new_size - 1
    while node % 2:
        node, last = node // 2, last // 2
    old = new = path[0]
    for sibling in path[1:]:
        if last == 0:
            return False
        if node % 2 or node == last:
            old, new = sha256(b"\1", sibling, old), sha256(b"\1", sibling, new)
            while node and node % 2 == 0:
                node, last = node // 2, last // 2
        else:
            new = sha256(b"\1", new, sibling)
        node, last = node // 2, last // 2
    return last == 0 and (old, new) == (old_root, new_root)
