"""Limits on input, each far above what real libraries hold. docs/sources.md states them."""

MIB = 1 << 20

MARKDOWN_BYTES = 8 * MIB  # a SKILL.md, a template or its result; a larger companion is copied unread
YAML_BYTES = 8 * MIB
FRONTMATTER_BYTES = 256 * 1024
FILE_BYTES = 2048 * MIB
YAML_DEPTH = 64
YAML_VALUES = 300_000
YAML_ALIAS_NODES = 100_000  # values that aliases may add to one file
MARKDOWN_LINKS = 50_000  # relative links in one file
FOLDER_DEPTH = 48
SOURCE_ENTRIES = 500_000
TEMPLATE_STEPS = 200_000  # loop passes, calls and includes in one template
TEMPLATE_VALUES = 2_000_000  # items that its filters and operators handle; 16 characters count as one
SCANNED_BYTES = 64 * MIB  # a larger file is not searched for secrets or risks, and is reported
DESCRIPTION_CHARACTERS = 1024  # the specification's
