"""What `status` says of the next flush."""


def test_status_says_how_to_read_the_logs_that_a_flush_would_skip(aeon):
    aeon.today = "2026-01-02"
    aeon.ok("stamp")
    aeon.commit({"memory/logs/2026-01-03.md": "### mail\n- Sent\n", "memory/logs/2026-01-19.md": "### mail\n- Lost\n"})
    aeon.today = "2026-01-20"
    skips = "it skips 1 older log unless you give it `--since 2026-01-03`"
    assert f": last run 2026-01-02; 1 recent log to read; {skips}" in aeon.ok("status").out
