"""Reports and listings as text, JSON, JUnit XML and HTML."""
