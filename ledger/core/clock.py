"""The time, for records that state when they were made. Verification never asks for it."""

import datetime


def utc_text(moment: datetime.datetime | None = None) -> str:
    return (
        (moment or datetime.datetime.now(datetime.UTC))
        .astimezone(datetime.UTC)
        .strftime("%Y-%m-%dT%H:%M:%SZ")
    )
