"""What the service takes and keeps. Past a limit it refuses at once, or drops what a client can make again."""

MAX_JSON_BYTES = 2**20
MAX_UPLOAD_BYTES = 16 * 2**20
BODY_SECONDS = 30
MAX_REQUESTS = 256  # running or waiting
MAX_UPLOADS_AT_ONCE = 64

KEPT_SCREENS = 512  # of uploads, and as many of predictions
KEPT_UPLOAD_BYTES = 256 * 2**20
KEPT_THUMBNAILS = 4096
KEPT_THUMBNAIL_BYTES = 64 * 2**20
MAX_SESSIONS = 256
SESSION_IDLE_SECONDS = 30 * 60

MAX_CYPHER_ROWS = 10_000
MAX_CYPHER_SECONDS = 30
