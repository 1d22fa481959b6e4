"""A learnt policy as a log holds it: deflated against the header's, which it mostly repeats."""

import zlib

from ..policy.file import MAX_POLICY_BYTES
from ..policy.policy import Policy


def pack_learnt(policy: Policy, first: Policy) -> bytes:
    packer = zlib.compressobj(zdict=first.data)
    return packer.compress(policy.data) + packer.flush()


def unpack_learnt(packed: bytes, first: Policy, source: str) -> Policy:
    try:
        data = zlib.decompressobj(zdict=first.data).decompress(packed, MAX_POLICY_BYTES + 1)
    except (zlib.error, TypeError):
        data = b""  # Refused below, as any damaged policy is.
    return Policy(data, source)
