"""Continuous backups, and restoring them. PostgreSQL's own tools do the work, and rclone carries the files.

A place holds:

    catalog.json    whose backup it is, and which moments each base can be restored to
    base/NAME/      a day's copy of the database, by pg_basebackup
    wal/            every change since the oldest base, by pg_receivewal
    settings/       stack.json with its keys, the certificates, and the files that settings name
    trails/         a mirror of the trails, so what is erased goes from here too
"""
