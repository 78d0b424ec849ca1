"""Run records, the recorder that writes them, and the replay that derives a score from them."""
