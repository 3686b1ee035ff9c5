"""What Arc, or a repository's setup, put into a tree beyond its commit. None of it is the run's work."""

from dataclasses import dataclass, field


@dataclass
class Manifest:
    """Paths are relative to the tree."""

    # The stamp of each file that was copied in, deleted, or written by the setup.
    stamps: dict[str, str] = field(default_factory=dict)
    # The owner's uncommitted version of each copied file, as the fields of a Blob; None if it was deleted.
    uncommitted: dict[str, list[str | None] | None] = field(default_factory=dict)
    # Links to the owner's files, and folders that were made to hold such links.
    links: list[str] = field(default_factory=list)
    # Each submodule that was checked out, and the repository that it came from.
    submodules: dict[str, str] = field(default_factory=dict)
    # What the setup left that git ignores, such as node_modules.
    installed: list[str] = field(default_factory=list)
    # For each of those, a digest of the names in it.
    listings: dict[str, str] = field(default_factory=dict)
    # When the run got the tree. 0: it never did.
    ready_ns: int = 0
