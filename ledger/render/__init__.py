"""Reports and listings as text, JSON and JUnit XML."""
