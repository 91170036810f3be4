"""Which encoding a text is in, as chardet ranks them."""

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
LEGACY = [
    "cp1250",
    "cp1251",
    "cp1252",
    "cp1253",
    "cp1254",
    "mac-roman",
    "cp932",
    "cp949",
    "gb18030",
    "big5hkscs",
]
ODDS: dict[str | None, float] = {"cp1252": 2}  # a few names say little, and most such files are Western


def encoding_of(sample: bytes) -> str | None:
    """None if it is not text."""
    import chardet

    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        max_bytes=len(sample),
        compat_names=False,
        include_encodings=UNICODE + LEGACY,
    )
    return max(guesses, key=lambda guess: guess["confidence"] * ODDS.get(guess["encoding"], 1))["encoding"]
