"""What an auditor calls: recognise evidence, check it, and report."""
