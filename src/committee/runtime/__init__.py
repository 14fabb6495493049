"""Random streams, threads, progress and memory limits. Nothing here knows of learning."""
