"""One view of files, over the working tree, the Git index or a commit."""
