"""Models that run in this process. Nothing else imports torch."""
