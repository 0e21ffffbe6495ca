"""The compiler: from a tree to its library, its plan and the disk. The rest only reads what it makes."""
