"""The kinds of resource that a run may name."""

from typing import Literal, get_args

ResourceKind = Literal["vectors", "clusters", "kb"]
RESOURCE_KINDS: tuple[ResourceKind, ...] = get_args(ResourceKind)
