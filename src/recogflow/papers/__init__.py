"""Everything that is particular to one of the reproduced papers."""
