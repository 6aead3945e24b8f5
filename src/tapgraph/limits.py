"""Limits on what tapgraph reads. Each is well above what real recordings hold."""

MAX_FILE_BYTES = 64 * 2**20
MAX_HIERARCHY_BYTES = 16 * 2**20
MAX_IMAGE_PIXELS = 40_000_000
MAX_ELEMENTS = 20_000
MAX_TREE_DEPTH = 200
MAX_TYPED_CHARACTERS = 20_000
MAX_ZIP_INDEX_BYTES = 32 * 2**20  # about 250,000 entries
MAX_UNPACKED_BYTES = 20 * 2**30
MAX_PACKING_RATIO = 200  # unpacked size over packed size
MAX_RECORD_BYTES = 256 * 2**20  # one TFRecord episode, with its screenshots
MAX_LINE_BYTES = 8 * 2**20
MAX_FOLDER_DEPTH = 40
MAX_JSON_VALUES = 2_000_000  # in one file or line of a recording
MAX_EPISODE_STEPS = 200_000
MAX_SKIPS_A_FILE = 100_000
